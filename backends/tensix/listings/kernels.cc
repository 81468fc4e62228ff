#include "absl/strings/str_cat.h"
#include "backends/tensix/listings/listings.h"
#include "backends/tensix/listings/wording.h"
#include "backends/tensix/nest/printer.h"

namespace tilewright::tensix {

absl::StatusOr<std::string> ListNests(const DeviceProgram& program) {
  return ListEachKernel(program, [](const Step& step) { return ToString(step.kernel->nest()); });
}

std::string ListKernel(const PlannedKernel& kernel) {
  std::string text = "arguments:";
  for (const RuntimeArgument& argument : kernel.emitted.arguments)
    absl::StrAppend(&text, " ", argument.name);
  return absl::StrCat(text, "\n", ToString(kernel.emitted.kernel));
}

absl::StatusOr<std::string> ListKernels(const DeviceProgram& program) {
  return ListEachKernel(program, [](const Step& step) { return ListKernel(*step.kernel); });
}

}  // namespace tilewright::tensix
