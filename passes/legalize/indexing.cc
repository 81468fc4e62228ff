#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "hlo/index/tiling.h"
#include "passes/legalize/expansions.h"
#include "passes/rules/queries.h"
#include "xla/division.h"

namespace tilewright::legalize {
namespace {

using enum Opcode;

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

const Instruction& BeforeReshapes(const Instruction& x) {
  return x.opcode() == kReshape ? BeforeReshapes(x.operand(0)) : x;
}

// Whether `mask` says of each of the indices that it is at least 0 and less than `size`.
bool TestsRange(const Instruction& mask, const Instruction& indices, int64_t size) {
  const auto compares = [&](const Instruction& test, Comparison::Direction direction,
                            int64_t bound) {
    return test.opcode() == kCompare && test.get<Comparison>().direction == direction &&
           &BeforeReshapes(test.operand(0)) == &BeforeReshapes(indices) &&
           rules::SplatNumber(test.operand(1)) == static_cast<double>(bound);
  };
  const Instruction& both = BeforeReshapes(mask);
  return both.opcode() == kAnd && compares(both.operand(0), Comparison::Direction::kGe, 0) &&
         compares(both.operand(1), Comparison::Direction::kLe, size - 1);
}

}  // namespace

Instruction& AsS32(Builder& b, Instruction& index) {
  Instruction* clamped = &index;
  if (!HoldsEveryValue(ElementType::kS32, index.type())) {
    clamped = &With(b, kMinimum, index, std::numeric_limits<int32_t>::max());
    if (IsSignedInteger(index.type())) clamped = &With(b, kMaximum, *clamped, -1);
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
  return b.Add({.opcode = kGather, .operands = {&array, &places}, .attributes = dims});
}

Instruction& TakeFromRows(Builder& b, Instruction& matrix, Instruction& places) {
  // Up to this length, the vector unit tests a whole row sooner than scalar code fetches from it.
  constexpr int64_t kShortRow = 256;
  const int64_t length = matrix.shape().dim(1);
  const int bits = BitWidth(matrix.type());
  if (length > kShortRow || bits < 8 || bits > 32 || matrix.type() == ElementType::kPred ||
      (IsFloat(matrix.type()) && bits == 8)) {
    const GatherDimensions dims{.offset_dims = {},
                                .collapsed_slice_dims = {1},
                                .start_index_map = {1},
                                .operand_batching_dims = {0},
                                .start_indices_batching_dims = {0},
                                .index_vector_dim = 2,
                                .slice_sizes = {1, 1}};
    return b.Add({.opcode = kGather, .operands = {&matrix, &places}, .attributes = dims});
  }
  const Shape pairs(UnsignedOfWidth(bits), Join(places.shape().dims(), {length}));
  Instruction& is_taken =
      b.Compare(Comparison::Direction::kEq, b.Broadcast(places, pairs.dims(), {0, 1}),
                b.Iota(pairs.WithType(ElementType::kS32), 2));
  Instruction& words = b.Broadcast(b.BitcastConvert(matrix, pairs.type()), pairs.dims(), {0, 2});
  return b.BitcastConvert(b.Reduce(b.Select(is_taken, words, b.FullInteger(pairs, 0)),
                                   b.FullInteger(Shape(pairs.type(), {}), 0), {2}, kOr),
                          matrix.type());
}

Instruction* CountByIota(Builder& b, Instruction& broadcast) {
  const Literal* numbers = rules::ConstantOf(broadcast.operand(0));
  if (numbers == nullptr || broadcast.type() != ElementType::kS32) return nullptr;
  const Dims varying = rules::NonUnitDims(numbers->shape().dims());
  const int64_t count = numbers->shape().element_count();
  if (varying.size() != 1 || count <= Tiling::kSide) return nullptr;
  for (int64_t i = 1; i < count; ++i) {
    if (numbers->GetInteger(i) != numbers->GetInteger(0) + i) return nullptr;
  }
  return &With(b, kAdd, b.Iota(broadcast.shape(), broadcast.dimensions()[varying[0]]),
               numbers->GetInteger(0));
}

Instruction* FillByPadding(Builder& b, Instruction& select) {
  const Instruction& spread = select.operand(0);
  Instruction& gather = select.operand(1);
  const Instruction& fill = select.operand(2);
  if (spread.opcode() != kBroadcast || gather.opcode() != kGather || gather.users().size() != 1 ||
      fill.opcode() != kBroadcast || fill.operand(0).opcode() != kConstant ||
      fill.operand(0).shape().rank() != 0)
    return nullptr;
  const auto& dims = gather.get<GatherDimensions>();
  Instruction& table = gather.operand(0);
  Instruction& indices = gather.operand(1);
  if (dims.start_index_map.size() != 1 || dims.slice_sizes[dims.start_index_map[0]] != 1 ||
      indices.type() != ElementType::kS32 || table.opcode() != kParameter ||
      !std::ranges::equal(spread.dimensions(),
                          OtherDims(select.shape().rank(), dims.offset_dims)) ||
      !TestsRange(spread.operand(0), indices, table.shape().dim(dims.start_index_map[0])))
    return nullptr;
  Padding padding;
  padding.dims.resize(table.shape().rank());
  padding.dims[dims.start_index_map[0]] = {.low = 1, .high = 1};
  // The largest index wraps round, and so is clamped to the padding at the other end.
  return &b.Add({.opcode = kGather,
                 .operands = {&b.Pad(table, fill.operand(0), padding), &With(b, kAdd, indices, 1)},
                 .attributes = dims});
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
    Instruction& above = With(b, kMultiply, *source, sizes[d]);
    source = &b.Binary(
        kAdd, above,
        i < std::ssize(dimensions) ? Coordinates(b, *table, i, sizes) : b.Iota(positions, d));
  }
  Instruction& line = b.Reshape(*array, {Product(sizes)});
  return &b.Reshape(Take(b, line, 0, b.Reshape(*source, {Product(sizes)})), sizes);
}

Instruction* NarrowIndices(Builder& b, Instruction& instruction) {
  const Opcode opcode = instruction.opcode();
  const int64_t first = opcode == kScatter              ? instruction.operand_count() / 2
                        : opcode == kDynamicUpdateSlice ? 2
                                                        : 1;
  const int64_t end = opcode == kScatter ? first + 1 : instruction.operand_count();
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
  Instruction& shift = With(b, kMultiply, b.Iota(parts, last), std::min(from_bits, to_bits));
  if (from_bits > to_bits) {
    Instruction& shifted =
        b.Binary(kShiftRightLogical, b.Broadcast(bits, parts.dims(), Sequence(last)), shift);
    return &b.BitcastConvert(b.Convert(shifted, UnsignedOfWidth(to_bits)), convert.type());
  }
  Instruction& shifted = b.Binary(kShiftLeft, b.Convert(bits, parts.type()), shift);
  return &b.BitcastConvert(
      b.Reduce(shifted, b.FullInteger(Shape(parts.type(), {}), 0), {last}, kOr), convert.type());
}

// The gradient of picking one element from each row, as a loss does with its label, is a mask. As
// such it fuses with what reads it, where a scatter would first need all the rows in memory.
Instruction* ScatterAsSelect(Builder& b, Instruction& scatter) {
  const auto& dims = scatter.get<ScatterDimensions>();
  Instruction& rows = scatter.operand(0);
  if (scatter.operand_count() != 3 || rows.opcode() != kBroadcast ||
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
