#include "backends/tensix/listings/wording.h"

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "backends/tensix/pins/choices.h"
#include "backends/tensix/program/pinning.h"

namespace tilewright::tensix {
std::vector<NamedKernel> KernelsOf(const DeviceProgram& program) {
  const std::vector<std::string> names = KernelNames(program);
  absl::flat_hash_map<const PlannedKernel*, size_t> first_steps;
  std::vector<NamedKernel> kernels;
  for (size_t s = 0; s < names.size(); ++s) {
    const Step& step = program.steps[s];
    if (step.kernel == nullptr) continue;
    const size_t first = first_steps.try_emplace(step.kernel.get(), s).first->second;
    kernels.push_back({names[s], &step, first == s ? "" : names[first]});
  }
  return kernels;
}

std::string ListEachKernel(const DeviceProgram& program,
                           absl::FunctionRef<std::string(const Step&)> list) {
  std::string text;
  for (const auto& [name, step, same_as] : KernelsOf(program)) {
    absl::StrAppend(&text, text.empty() ? "" : "\n", "kernel ", name,
                    same_as.empty() ? "\n" + list(*step) : absl::StrCat(" is as ", same_as, "\n"));
  }
  return text;
}

std::string Describe(const Tensor& tensor) {
  return absl::StrCat("%", tensor.name, " ", tensor.shape.ToString());
}

absl::string_view MemoryName(const Tensor& tensor) {
  return tensor.placement.in_l1() ? "L1" : "DRAM";
}

}  // namespace tilewright::tensix
