#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "backends/tensix/listings/listings.h"

namespace tilewright::tensix {

absl::StatusOr<std::string> ListKernels(const DeviceProgram& program) {
  std::string text;
  absl::flat_hash_map<const PlannedKernel*, const Instruction*> listed;
  for (const Step& step : program.steps) {
    if (step.kernel == nullptr) continue;
    absl::StrAppend(&text, text.empty() ? "" : "\n", "kernel ", step.instruction->name());
    if (const auto [it, is_new] = listed.try_emplace(step.kernel.get(), step.instruction);
        !is_new) {
      absl::StrAppend(&text, " is as ", it->second->name(), "\n");
      continue;
    }
    absl::StrAppend(&text, "\narguments:");
    for (const RuntimeArgument& argument : step.kernel->emitted.arguments)
      absl::StrAppend(&text, " ", argument.name);
    absl::StrAppend(&text, "\n", ToString(step.kernel->emitted.kernel));
  }
  return text;
}

}  // namespace tilewright::tensix
