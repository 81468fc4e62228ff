#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "passes/legalize/expansions.h"
#include "xla/division.h"

namespace tilewright::legalize {
namespace {

// Each part of a concatenation needs buffers of its own, and is selected from in every tile.
constexpr int64_t kMostParts = 6;

ElementType UnsignedOfWidth(int bits) {
  using enum ElementType;
  constexpr ElementType kByWidth[] = {kU1, kU2, kU4, kU8, kU16, kU32, kU64};
  return kByWidth[std::countr_zero(static_cast<unsigned>(bits))];
}

Instruction& Rotated(Builder& b, Instruction& x, int64_t d, int64_t shift) {
  const int64_t size = x.shape().dim(d);
  const int64_t first = (shift % size + size) % size;
  if (first == 0) return x;
  return b.Concatenate({&b.SliceInDim(x, d, first, size), &b.SliceInDim(x, d, 0, first)}, d);
}

// Coordinate number `i` of a permutation's table, for each element of an array of `sizes`.
Instruction& Coordinates(Builder& b, const Literal& table, int64_t i, const Dims& sizes) {
  Instruction* own = &AsS32(b, b.Constant(table));
  const int64_t rank = std::ssize(sizes);
  if (table.shape().rank() > rank) own = &b.SliceInDim(*own, rank, i, i + 1);
  Dims spanned;
  for (int64_t d = 0; d < rank; ++d) {
    if (table.shape().dim(d) != 1) spanned.push_back(d);
  }
  return b.Broadcast(b.Reshape(*own, Pick(sizes, spanned)), sizes, spanned);
}

}  // namespace

Instruction& AsS32(Builder& b, Instruction& index) {
  Instruction* clamped = &index;
  if (!HoldsEveryValue(ElementType::kS32, index.type())) {
    clamped = &With(b, Opcode::kMinimum, index, std::numeric_limits<int32_t>::max());
    if (IsSignedInteger(index.type())) clamped = &With(b, Opcode::kMaximum, *clamped, -1);
  }
  return b.Convert(*clamped, ElementType::kS32);
}

Instruction& Take(Builder& b, Instruction& array, int64_t dimension, Instruction& places) {
  GatherDimensions dims;
  dims.offset_dims = OtherDims(array.shape().rank(), {dimension});
  dims.collapsed_slice_dims = dims.start_index_map = {dimension};
  dims.index_vector_dim = 1;
  dims.slice_sizes = array.shape().dims();
  dims.slice_sizes[dimension] = 1;
  return b.Add({.opcode = Opcode::kGather, .operands = {&array, &places}, .attributes = dims});
}

Instruction* ExpandEmptyGather(Builder& b, Instruction& gather) {
  if (Product(gather.get<GatherDimensions>().slice_sizes) != 0) return nullptr;
  return &b.FullInteger(gather.shape(), 0);
}

// With no index, every update goes to one place. An index of 0 into a new dimension says the same.
Instruction* GiveScatterAnIndex(Builder& b, Instruction& scatter) {
  auto dims = scatter.get<ScatterDimensions>();
  if (!dims.scatter_dims_to_operand_dims.empty()) return nullptr;
  const int64_t count = scatter.operand_count() / 2;
  const Dims& sizes = scatter.operand(0).shape().dims();
  InstructionSpec spec = scatter.spec();
  for (int64_t i = 0; i < count; ++i)
    spec.operands[i] = &b.Reshape(scatter.operand(i), Join({1}, sizes));
  Dims index_sizes = scatter.operand(count).shape().dims();
  index_sizes[dims.index_vector_dim] = 1;
  spec.operands[count] = &b.FullInteger(Shape(ElementType::kS32, index_sizes), 0);
  for (Dims* list : {&dims.inserted_window_dims, &dims.input_batching_dims}) {
    for (int64_t& d : *list) ++d;
  }
  dims.inserted_window_dims = Join({0}, dims.inserted_window_dims);
  dims.scatter_dims_to_operand_dims = {0};
  dims.unique_indices = false;
  spec.attributes = dims;
  Instruction& indexed = b.Add(std::move(spec));
  Values results;
  for (int64_t i = 0; i < count; ++i)
    results.push_back(&b.Reshape(count == 1 ? indexed : b.GetTupleElement(indexed, i), sizes));
  return &Packed(b, results);
}

Instruction* ExpandShuffle(Builder& b, Instruction& shuffle) {
  const auto& [dimensions, mode, shifts, table] = shuffle.get<ShuffleConfig>();
  Instruction* array = &shuffle.operand(0);
  const Dims& sizes = shuffle.shape().dims();
  if (Product(sizes) == 0) return array;
  if (mode == ShuffleConfig::Mode::kRotate) {
    for (size_t i = 0; i < dimensions.size(); ++i)
      array = &Rotated(b, *array, dimensions[i], shifts[i]);
    return array;
  }
  const Shape positions(ElementType::kS32, sizes);
  Instruction* source = &b.FullInteger(positions, 0);
  for (int64_t d = 0; d < std::ssize(sizes); ++d) {
    const int64_t i = std::ranges::find(dimensions, d) - dimensions.begin();
    Instruction& above = With(b, Opcode::kMultiply, *source, sizes[d]);
    source = &b.Binary(
        Opcode::kAdd, above,
        i < std::ssize(dimensions) ? Coordinates(b, *table, i, sizes) : b.Iota(positions, d));
  }
  Instruction& line = b.Reshape(*array, {Product(sizes)});
  return &b.Reshape(Take(b, line, 0, b.Reshape(*source, {Product(sizes)})), sizes);
}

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
  if (from_bits == to_bits || convert.type() == ElementType::kPred ||
      convert.operand(0).type() == ElementType::kPred) {
    return nullptr;
  }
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
  auto broadcast = [&](int64_t operand) -> Instruction& {
    return b.Broadcast(b.Reshape(scatter.operand(operand), sizes), shape.dims(), batch);
  };
  Instruction& is_hit = b.Compare(Comparison::Direction::kEq,
                                  b.Iota(shape.WithType(ElementType::kS32), along), broadcast(1));
  return &b.Select(is_hit, *ApplyToArrays(b, scatter.callee(), {&rows, &broadcast(2)})[0], rows);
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
