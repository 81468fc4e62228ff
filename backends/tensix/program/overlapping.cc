#include <algorithm>

#include "backends/tensix/program/phases.h"
#include "hlo/products.h"
#include "hlo/spmd/devices.h"

namespace tilewright::tensix {

namespace {

bool HasProduct(const Step& step) {
  return step.kind == Step::Kind::kKernel &&
         std::ranges::any_of(step.instruction->callee().PostOrder(),
                             [](const Instruction* inner) { return IsProduct(*inner); });
}

}  // namespace

void MakeRoomForOverlaps(DeviceProgram& program) {
  if (!program.target->options().tensix_overlap_collectives) return;
  const std::vector<Step>& steps = program.steps;
  for (int64_t s = 0; s < std::ssize(steps); ++s) {
    if (steps[s].kind != Step::Kind::kCollective || !CollectiveOf(*steps[s].instruction)) continue;
    const int64_t first = s > 0 && HasProduct(steps[s - 1]) ? s - 1 : s;
    const int64_t last = s + 1 < std::ssize(steps) && HasProduct(steps[s + 1]) ? s + 1 : s;
    for (const int tensor : steps[s].AllTensors()) {
      Lifetime& lifetime = program.tensors[tensor].lifetime;
      lifetime = {std::min(lifetime.first, 2 * first), std::max(lifetime.last, 2 * last + 1)};
    }
  }
}

}  // namespace tilewright::tensix
