#include "passes/rules/reshapes.h"

#include <algorithm>
#include <optional>

#include "passes/rules/queries.h"

namespace tilewright::rules {
namespace {

// The dimensions of `to` along which a broadcast or an iota varies once it is reshaped. A reshape
// falls into groups of dimensions with equal products; nothing if one group both varies and not.
std::optional<Dims> VaryingAfterReshape(const Instruction& value, DimSpan to) {
  const Dims& varying = value.dimensions();
  if (!std::ranges::is_sorted(varying) || Product(to) == 0) return std::nullopt;
  const Dims& from = value.shape().dims();
  const Dims targets = NonUnitDims(to);
  const auto* target = targets.begin();
  Dims result;
  int64_t taken = 1;
  int64_t given = 1;
  bool group_varies = false;
  for (const int64_t source : NonUnitDims(from)) {
    const bool varies = std::ranges::binary_search(varying, source);
    if (taken != given && varies != group_varies) return std::nullopt;
    group_varies = varies;
    taken *= from[source];
    for (; given < taken; given *= to[*target++]) {
      if (varies) result.push_back(*target);
    }
  }
  return result;
}

}  // namespace

bool ReshapesForFree(const Instruction& value, DimSpan sizes) {
  switch (value.opcode()) {
    case Opcode::kConstant:
      return ConstantOf(value) != nullptr;
    case Opcode::kReshape:
      return value.operand(0).shape().is_static();
    case Opcode::kBroadcast:
      return VaryingAfterReshape(value, sizes).has_value();
    case Opcode::kIota:
      return VaryingAfterReshape(value, sizes).value_or(Dims()).size() == 1;
    default:
      return false;
  }
}

Instruction& Reshaped(Builder& builder, Instruction& value, DimSpan sizes) {
  if (DimSpan(value.shape().dims()) == sizes) return value;
  if (!ReshapesForFree(value, sizes)) return builder.Reshape(value, sizes);
  const Shape shape(value.type(), sizes);
  if (const Literal* literal = ConstantOf(value))
    return builder.Constant(literal->WithShape(shape));
  if (value.opcode() == Opcode::kReshape) return builder.Reshape(value.operand(0), sizes);
  const Dims varying = *VaryingAfterReshape(value, sizes);
  if (value.opcode() == Opcode::kIota) return builder.Iota(shape, varying[0]);
  return builder.Broadcast(builder.Reshape(value.operand(0), Pick(sizes, varying)), sizes, varying);
}

Instruction& ApplyReshaped(Builder& builder, const Instruction& operation, DimSpan sizes) {
  const Dims& dims = operation.shape().dims();
  Operands operands;
  for (Instruction* operand : operation.operands()) {
    operands.push_back(&Reshaped(builder, *operand, sizes));
  }
  return builder.Reshape(Reapply(builder, operation, std::move(operands), sizes), dims);
}

}  // namespace tilewright::rules
