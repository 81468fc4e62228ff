#include <algorithm>
#include <limits>
#include <utility>

#include "passes/legalize/expansions.h"
#include "xla/division.h"

namespace tilewright::legalize {
namespace {

// Each part of a concatenation needs buffers of its own, and is selected from in every tile.
constexpr int64_t kMostParts = 6;

ElementType UnsignedOfWidth(int bits) {
  return bits == 8    ? ElementType::kU8
         : bits == 16 ? ElementType::kU16
         : bits == 32 ? ElementType::kU32
                      : ElementType::kU64;
}

// Saturates, so that an index that is out of range stays so.
Instruction& AsS32(Builder& b, Instruction& index) {
  Instruction* clamped = &index;
  if (!HoldsEveryValue(ElementType::kS32, index.type())) {
    clamped = &With(b, Opcode::kMinimum, index, std::numeric_limits<int32_t>::max());
    if (IsSignedInteger(index.type())) clamped = &With(b, Opcode::kMaximum, *clamped, -1);
  }
  return b.Convert(*clamped, ElementType::kS32);
}

}  // namespace

Instruction* NarrowIndices(Builder& b, Instruction& instruction) {
  const Opcode opcode = instruction.opcode();
  const int64_t first = opcode == Opcode::kScatter              ? instruction.operand_count() / 2
                        : opcode == Opcode::kDynamicUpdateSlice ? 2
                                                                : 1;
  const int64_t end = opcode == Opcode::kScatter ? first + 1 : instruction.operand_count();
  if (first == end || instruction.operand(first).type() == ElementType::kS32) return nullptr;
  InstructionSpec spec = instruction.spec();
  for (int64_t i = first; i < end; ++i) spec.operands[i] = &AsS32(b, instruction.operand(i));
  return &b.Add(std::move(spec));
}

// The narrow type has an extra last dimension, with the lowest bits first.
Instruction* ExpandBitcastConvert(Builder& b, Instruction& convert) {
  const int from_bits = BitWidth(convert.operand(0).type());
  const int to_bits = BitWidth(convert.type());
  if (from_bits == to_bits || std::min(from_bits, to_bits) < 8) return nullptr;
  Instruction& bits = b.BitcastConvert(convert.operand(0), UnsignedOfWidth(from_bits));
  const Shape parts(UnsignedOfWidth(std::max(from_bits, to_bits)),
                    (from_bits < to_bits ? bits : convert).shape().dims());
  const int64_t last = parts.rank() - 1;
  Instruction& shift =
      With(b, Opcode::kMultiply, b.Iota(parts, last), std::min(from_bits, to_bits));
  if (from_bits > to_bits) {
    Instruction& shifted = b.Binary(Opcode::kShiftRightLogical,
                                    b.Broadcast(bits, parts.dims(), Sequence(last)), shift);
    return &b.BitcastConvert(b.Convert(shifted, UnsignedOfWidth(to_bits)), convert.type());
  }
  Instruction& shifted = b.Binary(Opcode::kShiftLeft, b.Convert(bits, parts.type()), shift);
  return &b.BitcastConvert(
      b.Reduce(shifted, b.FullInteger(Shape(parts.type(), {}), 0), {last}, Opcode::kOr),
      convert.type());
}

// The gradient of picking one element from each row, as a loss does with its label, is a mask. As
// such it fuses with what reads it, where a scatter would first need all the rows in memory.
Instruction* ScatterAsSelect(Builder& b, Instruction& scatter) {
  const auto& dims = scatter.get<ScatterDimensions>();
  Instruction& rows = scatter.operand(0);
  if (scatter.operand_count() != 3 || rows.opcode() != Opcode::kBroadcast ||
      scatter.operand(1).type() != ElementType::kS32 ||
      dims.scatter_dims_to_operand_dims.size() != 1 || !IsElementwiseFormula(scatter.callee())) {
    return nullptr;
  }
  const Shape& shape = rows.shape();
  const int64_t along = dims.scatter_dims_to_operand_dims[0];
  const Dims batch = OtherDims(shape.rank(), {along});
  const Dims sizes = Pick(shape.dims(), batch);
  if (dims.input_batching_dims != batch ||
      !std::ranges::is_sorted(dims.scatter_indices_batching_dims) ||
      scatter.operand(1).shape().element_count() != Product(sizes) ||
      scatter.operand(2).shape().element_count() != Product(sizes)) {
    return nullptr;
  }
  auto spread = [&](int64_t operand) -> Instruction& {
    return b.Broadcast(b.Reshape(scatter.operand(operand), sizes), shape.dims(), batch);
  };
  Instruction& is_hit = b.Compare(Comparison::Direction::kEq,
                                  b.Iota(shape.WithType(ElementType::kS32), along), spread(1));
  return &b.Select(is_hit, *ApplyToArrays(b, scatter.callee(), {&rows, &spread(2)})[0], rows);
}

Instruction* SplitConcatenate(Builder& b, Instruction& concatenate) {
  const int64_t count = concatenate.operand_count();
  if (count <= kMostParts) return nullptr;
  const int64_t each = CeilDivide(count, kMostParts);
  Values parts;
  for (int64_t first = 0; first < count; first += each) {
    parts.push_back(&b.Concatenate(absl::MakeConstSpan(concatenate.operands()).subspan(first, each),
                                   concatenate.dimensions()[0]));
  }
  return &b.Concatenate(parts, concatenate.dimensions()[0]);
}

}  // namespace tilewright::legalize
