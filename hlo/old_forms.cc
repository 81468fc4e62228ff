#include "hlo/old_forms.h"

#include "hlo/builder.h"

namespace tilewright {

void ModernizeOperands(InstructionSpec& spec) {
  if (spec.opcode != Opcode::kDynamicSlice && spec.opcode != Opcode::kDynamicUpdateSlice) return;
  if (spec.operands.size() != (spec.opcode == Opcode::kDynamicSlice ? 2 : 3)) return;
  Instruction& starts = *spec.operands.back();
  const int64_t rank = spec.operands[0]->shape().rank();
  if (starts.shape().dims() != Dims{rank}) return;
  spec.operands.pop_back();
  Builder builder(starts);
  for (int64_t i = 0; i < rank; ++i) {
    spec.operands.push_back(&builder.Reshape(builder.SliceInDim(starts, 0, i, i + 1), {}));
  }
}

}  // namespace tilewright
