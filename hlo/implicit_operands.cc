#include "hlo/implicit_operands.h"

#include "hlo/builder.h"
#include "hlo/shape_inference.h"

namespace tilewright {
namespace {

void SplitStarts(Operands& operands) {
  Instruction& starts = *operands.back();
  const int64_t rank = operands[0]->shape().rank();
  if (starts.shape().dims() != Dims{rank}) return;
  operands.pop_back();
  Builder builder(starts);
  for (int64_t i = 0; i < rank; ++i)
    operands.push_back(&builder.Reshape(builder.SliceInDim(starts, 0, i, i + 1), {}));
}

void BroadcastIfScalar(Instruction*& operand, const Shape& like) {
  if (!operand->shape().is_scalar() || like.rank() == 0 || IsUnbounded(like)) return;
  operand = &Builder(*operand).Add(
      {Opcode::kBroadcast, like.WithType(operand->type()), {operand}, Dimensions{}});
}

void ConvertInputsToAccumulators(Operands& operands) {
  const size_t inputs = operands.size() / 2;
  for (size_t i = 0; i < inputs; ++i) {
    const ElementType type = operands[inputs + i]->type();
    if (IsFloat(type) && IsFloat(operands[i]->type()))
      operands[i] = &Builder(*operands[i]).Convert(*operands[i], type);
  }
}

}  // namespace

void ExpandImplicitOperands(InstructionSpec& spec) {
  Operands& operands = spec.operands;
  const auto is = [&](Opcode opcode, size_t count) {
    return spec.opcode == opcode && operands.size() == count;
  };
  if (is(Opcode::kDynamicSlice, 2) || is(Opcode::kDynamicUpdateSlice, 3)) SplitStarts(operands);
  if (is(Opcode::kSelect, 3) || is(Opcode::kClamp, 3))
    BroadcastIfScalar(operands[0], operands[1]->shape());
  if (is(Opcode::kClamp, 3)) BroadcastIfScalar(operands[2], operands[1]->shape());
  if (spec.opcode == Opcode::kReduceWindow) ConvertInputsToAccumulators(operands);
}

}  // namespace tilewright
