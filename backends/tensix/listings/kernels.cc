#include "absl/strings/str_cat.h"
#include "backends/tensix/listings/listings.h"
#include "backends/tensix/listings/wording.h"

namespace tilewright::tensix {

std::string ListKernel(const PlannedKernel& kernel) {
  std::string text = "arguments:";
  for (const RuntimeArgument& argument : kernel.emitted.arguments)
    absl::StrAppend(&text, " ", argument.name);
  return absl::StrCat(text, "\n", ToString(kernel.emitted.kernel));
}

absl::StatusOr<std::string> ListKernels(const DeviceProgram& program) {
  std::string text;
  for (const auto& [name, step, same_as] : KernelsOf(program)) {
    absl::StrAppend(&text, text.empty() ? "" : "\n", "kernel ", name);
    if (!same_as.empty()) {
      absl::StrAppend(&text, " is as ", same_as, "\n");
      continue;
    }
    absl::StrAppend(&text, "\n", ListKernel(*step->kernel));
  }
  return text;
}

}  // namespace tilewright::tensix
