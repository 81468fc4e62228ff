#include <bit>
#include <cmath>
#include <limits>

#include "hlo/index/tiling.h"
#include "hlo/module.h"
#include "passes/legalize/expansions.h"
#include "xla/division.h"

namespace tilewright::legalize {
namespace {

using enum Opcode;
using enum Comparison::Direction;

constexpr ElementType kS32 = ElementType::kS32;

// Rough cycles on a whole chip, to choose a method.
constexpr double kCyclesPerRound = 3500;  // For each reduction in it.
constexpr double kCyclesPerElementOfRound = 0.008;
constexpr double kCyclesPerElementOfDistinctRound = 0.004;
constexpr double kCyclesPerGrouping = 20000;
constexpr double kCyclesPerGroupedElement = 0.02;
constexpr double kCyclesPerGatheredGroup = 5;
// Each round adds instructions, which take time to compile.
constexpr int64_t kMostRounds = 32;

// About as many groups as there will be candidates.
int BitsOfGroup(int64_t length, int64_t count) {
  return static_cast<int>(
      std::lround(std::log2(static_cast<double>(length) / static_cast<double>(count)) / 2));
}

double CyclesOfRounds(int64_t rows, int64_t length, int64_t count, bool are_distinct) {
  if (count > kMostRounds) return std::numeric_limits<double>::infinity();
  const auto elements = static_cast<double>(RoundUp(rows, Tiling::kSide) * length);
  return static_cast<double>(count) *
         (are_distinct ? kCyclesPerRound + elements * kCyclesPerElementOfDistinctRound
                       : 2 * (kCyclesPerRound + elements * kCyclesPerElementOfRound));
}

enum class Method : uint8_t { kRounds, kSorting, kGroups };

// The quickest, after its cycles.
std::pair<double, Method> MethodFor(int64_t rows, int64_t length, int64_t count) {
  const std::pair direct =
      std::min(std::pair(CyclesOfRounds(rows, length, count, false), Method::kRounds),
               std::pair(CyclesToSort(rows, length), Method::kSorting));
  const int bits = BitsOfGroup(length, count);
  if (bits < 2) return direct;
  const double grouped =
      kCyclesPerGrouping + CyclesToSort(rows, count) +
      static_cast<double>(rows) * (static_cast<double>(length) * kCyclesPerGroupedElement +
                                   static_cast<double>(count) * kCyclesPerGatheredGroup) +
      MethodFor(rows, CeilDivide(length, int64_t{1} << bits), count).first +
      MethodFor(rows, count << bits, count).first;
  return std::min(direct, std::pair(grouped, Method::kGroups));
}

Instruction& LeastOfLast(Builder& b, Instruction& x) {
  return b.Reduce(x, b.FullInteger(Shape(kS32, {}), kLastKey), {x.shape().rank() - 1}, kMinimum);
}

// Each round finds the first of the elements that come after the last round's.
Instruction& PlacesByRounds(Builder& b, Instruction& keys, int64_t count) {
  const Dims& dims = keys.shape().dims();
  Instruction& position = b.Iota(keys.shape(), 1);
  Instruction& last = b.FullInteger(keys.shape(), kLastKey);
  Values places;
  Instruction* is_left = &b.FullInteger(Shape(ElementType::kPred, dims), 1);
  for (int64_t round = 0; round < count; ++round) {
    Instruction& least = b.Broadcast(LeastOfLast(b, b.Select(*is_left, keys, last)), dims, {0});
    Instruction& ties = b.Compare(kEq, keys, least);
    Instruction& first = LeastOfLast(b, b.Select(b.Binary(kAnd, *is_left, ties), position, last));
    is_left = &b.Select(ties, b.Compare(kGt, position, b.Broadcast(first, dims, {0})),
                        b.Compare(kGt, keys, least));
    places.push_back(&b.Reshape(first, {dims[0], 1}));
  }
  return b.Concatenate(places, 1);
}

// The same for keys whose lowest `spare_bits` decide nothing, and so can hold their places. All
// then differ, and counting from just past a round's least key makes all that were taken the
// largest.
Instruction& PlacesByDistinctRounds(Builder& b, Instruction& keys, int64_t count, int spare_bits) {
  const Dims& dims = keys.shape().dims();
  const int64_t spare = (int64_t{1} << spare_bits) - 1;
  Instruction& distinct = b.Binary(kOr, With(b, kAnd, keys, ~spare), b.Iota(keys.shape(), 1));
  Instruction* least = &LeastOfLast(b, distinct);
  Values places;
  for (int64_t round = 0; round < count; ++round) {
    if (round > 0) {
      Instruction& origin = With(b, kSubtract, *least, kLastKey);
      least =
          &b.Binary(kAdd, origin,
                    LeastOfLast(b, b.Binary(kSubtract, distinct, b.Broadcast(origin, dims, {0}))));
    }
    places.push_back(&b.Reshape(With(b, kAnd, *least, spare), {dims[0], 1}));
  }
  return b.Concatenate(places, 1);
}

// As PlacesOfLeast(), with less work where few are wanted. The least keys lie in the groups of
// neighbours whose own least keys are least. Those groups keep their order, and so ties keep
// theirs.
Instruction& PlacesOfFewLeast(Builder& b, Instruction& keys, int64_t count) {
  const int64_t rows = keys.shape().dim(0);
  const int64_t length = keys.shape().dim(1);
  const Method method = MethodFor(rows, length, count).second;
  if (method == Method::kRounds) return PlacesByRounds(b, keys, count);
  if (method == Method::kSorting) return PlacesOfLeast(b, keys, count);
  const int bits = BitsOfGroup(length, count);
  const int64_t size = int64_t{1} << bits;
  const int64_t groups = CeilDivide(length, size);
  Instruction& grouped =
      b.Reshape(PaddedTo(b, keys, 1, groups * size, kLastKey), {rows, groups, size});
  Instruction& best = PlacesOfFewLeast(b, LeastOfLast(b, grouped), count);
  Instruction& chosen = TakeFromRows(b, best, PlacesOfLeast(b, best, count));
  const GatherDimensions whole_groups{.offset_dims = {2},
                                      .collapsed_slice_dims = {1},
                                      .start_index_map = {1},
                                      .operand_batching_dims = {0},
                                      .start_indices_batching_dims = {0},
                                      .index_vector_dim = 2,
                                      .slice_sizes = {1, 1, size}};
  Instruction& candidates =
      b.Add({.opcode = kGather, .operands = {&grouped, &chosen}, .attributes = whole_groups});
  Instruction& places = PlacesOfFewLeast(b, b.Reshape(candidates, {rows, count * size}), count);
  Instruction& group = TakeFromRows(b, chosen, With(b, kShiftRightLogical, places, bits));
  return b.Binary(kOr, With(b, kShiftLeft, group, bits), With(b, kAnd, places, size - 1));
}

Instruction& BySorting(Builder& b, Instruction& topk) {
  const auto [k, largest] = topk.get<TopkConfig>();
  Instruction& x = topk.operand(0);
  const int64_t last = x.shape().rank() - 1;
  Instruction& sorted =
      b.Add({.opcode = kSort,
             .operands = {&x, &b.Iota(x.shape().WithType(kS32), last)},
             .attributes = SortConfig{last, true},
             .callees = {&TopKOrder(b.computation().parent(), x.type(), largest)}});
  return b.Tuple({&b.SliceInDim(b.GetTupleElement(sorted, 0), last, 0, k),
                  &b.SliceInDim(b.GetTupleElement(sorted, 1), last, 0, k)});
}

}  // namespace

Instruction* ExpandTopK(Builder& b, Instruction& topk) {
  const auto [k, largest] = topk.get<TopkConfig>();
  Instruction& x = topk.operand(0);
  Dims dims = x.shape().dims();
  if (BitWidth(x.type()) > 32 || k == 0 || Product(dims) == 0) return &BySorting(b, topk);
  Instruction& matrix = b.Reshape(x, {Product(dims) / dims.back(), dims.back()});
  Instruction& keys = largest ? b.Unary(kNot, SortKey(b, matrix)) : SortKey(b, matrix);
  const int64_t rows = matrix.shape().dim(0);
  // The bits that f32 has beyond those of the type.
  const int spare_bits = x.type() == ElementType::kBf16  ? 16
                         : x.type() == ElementType::kF16 ? 13
                                                         : 0;
  const bool by_distinct_rounds =
      spare_bits > 0 && dims.back() <= int64_t{1} << spare_bits &&
      CyclesOfRounds(rows, dims.back(), k, true) < MethodFor(rows, dims.back(), k).first;
  Instruction& places = by_distinct_rounds ? PlacesByDistinctRounds(b, keys, k, spare_bits)
                                           : PlacesOfFewLeast(b, keys, k);
  dims.back() = k;
  return &b.Tuple({&b.Reshape(TakeFromRows(b, matrix, places), dims), &b.Reshape(places, dims)});
}

Computation& TopKOrder(Module& module, ElementType type, bool largest) {
  Builder order(module.AddComputation("topk_order"));
  Instruction& first = order.Parameter(0, Shape(type, {}));
  Instruction& second = order.Parameter(1, first.shape());
  for (const int64_t number : {2, 3}) order.Parameter(number, Shape(kS32, {}));
  const Comparison comparison{
      largest ? kGt : kLt, IsFloat(type) ? Comparison::Order::kTotal : Comparison::Order::kDefault};
  order.computation().set_root(
      order.Add({.opcode = kCompare, .operands = {&first, &second}, .attributes = comparison}));
  return order.computation();
}

}  // namespace tilewright::legalize
