#include "absl/strings/str_cat.h"
#include "backends/tensix/listings/listings.h"
#include "backends/tensix/listings/wording.h"

namespace tilewright::tensix {

absl::StatusOr<std::string> ListKernels(const DeviceProgram& program) {
  std::string text;
  for (const auto& [name, step, same_as] : KernelsOf(program)) {
    absl::StrAppend(&text, text.empty() ? "" : "\n", "kernel ", name);
    if (!same_as.empty()) {
      absl::StrAppend(&text, " is as ", same_as, "\n");
      continue;
    }
    absl::StrAppend(&text, "\narguments:");
    for (const RuntimeArgument& argument : step->kernel->emitted.arguments)
      absl::StrAppend(&text, " ", argument.name);
    absl::StrAppend(&text, "\n", ToString(step->kernel->emitted.kernel));
  }
  return text;
}

}  // namespace tilewright::tensix
