#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "hlo/index/tiling.h"
#include "passes/legalize/expansions.h"
#include "passes/legalize/sorting_network.h"
#include "passes/rules/queries.h"
#include "xla/division.h"

// Short rows are sorted by counting, for each element, those that come before it. Long ones go
// through a bitonic network. In both, first positions break ties, so every sort is stable.

namespace tilewright::legalize {
namespace {

using enum Opcode;
using enum Comparison::Direction;

constexpr ElementType kS32 = ElementType::kS32;

// Rough cycles on a whole chip, to choose between the two.
constexpr double kCyclesPerCountedPair = 0.02;
constexpr double kCyclesPerLayer = 7000;
constexpr double kCyclesPerExchangedElement = 0.03;

double CyclesOfCounting(int64_t rows, int64_t length) {
  const auto side = static_cast<double>(RoundUp(length, Tiling::kSide));
  return kCyclesPerLayer + static_cast<double>(rows) * side * side * kCyclesPerCountedPair;
}

double CyclesOfNetwork(int64_t rows, int64_t length) {
  const int bits = Log2Ceiling(length);
  const double elements = static_cast<double>(rows) * static_cast<double>(length);
  return 0.5 * bits * (bits + 1) * (kCyclesPerLayer + elements * kCyclesPerExchangedElement);
}

bool CountingIsQuicker(int64_t rows, int64_t length) {
  return CyclesOfCounting(rows, length) <= CyclesOfNetwork(rows, length);
}

// 1 where an element comes before another, by its key and then by its place, and else 0. It is the
// sign of a difference in 33 bits, from which the difference of the places has borrowed.
Instruction& Precedes(Builder& b, Instruction& key, Instruction& place, Instruction& other_key,
                      Instruction& other_place) {
  const auto sign = [&](Instruction& x) -> Instruction& {
    return With(b, kShiftRightLogical, x, 31);
  };
  Instruction& difference = b.Binary(kSubtract, b.Binary(kSubtract, key, other_key),
                                     sign(b.Binary(kSubtract, place, other_place)));
  Instruction& overflows =
      b.Binary(kAnd, b.Binary(kXor, key, other_key), b.Binary(kXor, difference, key));
  return sign(b.Binary(kXor, difference, overflows));
}

Instruction& PlacesByCounting(Builder& b, Instruction& keys, int64_t count) {
  const int64_t rows = keys.shape().dim(0);
  const int64_t length = keys.shape().dim(1);
  Instruction& zero = b.FullInteger(Shape(kS32, {}), 0);
  const Shape pairs(kS32, {rows, length, length});
  Instruction& other = b.Broadcast(keys, pairs.dims(), {0, 1});
  Instruction& own = b.Broadcast(keys, pairs.dims(), {0, 2});
  Instruction& ranks =
      b.Reduce(Precedes(b, other, b.Iota(pairs, 1), own, b.Iota(pairs, 2)), zero, {1}, kAdd);
  const Shape wanted(kS32, {rows, length, count});
  Instruction& has_rank =
      b.Compare(kEq, b.Broadcast(ranks, wanted.dims(), {0, 1}), b.Iota(wanted, 2));
  return b.Reduce(b.Select(has_rank, b.Iota(wanted, 1), b.FullInteger(wanted, 0)), zero, {1}, kOr);
}

// The first positions of the sorted keys, and then the `payloads` in their order.
Values SortedWithPositions(Builder& b, Instruction& keys, const Values& payloads) {
  Values matrices = {&keys, nullptr};
  matrices.insert(matrices.end(), payloads.begin(), payloads.end());
  const auto is_out_of_order = [&](const Values& later, const Values& earlier) -> Instruction& {
    return CompareWith(b, kEq, Precedes(b, *earlier[0], *earlier[1], *later[0], *later[1]), 0);
  };
  matrices = SortedByNetwork(b, matrices, kLastKey, is_out_of_order, /*is_antisymmetric=*/true);
  matrices.erase(matrices.begin());
  return matrices;
}

Values SortedByComparator(Builder& b, const Computation& less, Values matrices) {
  const int64_t length = matrices[0]->shape().dim(1);
  matrices.push_back(nullptr);
  const auto is_less = [&](const Values& x, const Values& y) -> Instruction& {
    Values arguments;
    for (size_t i = 0; i + 1 < x.size(); ++i) arguments.insert(arguments.end(), {x[i], y[i]});
    return *ApplyToArrays(b, less, arguments)[0];
  };
  matrices = SortedByNetwork(
      b, matrices, 0,
      [&](const Values& later, const Values& earlier) -> Instruction& {
        Instruction& came_first = b.Compare(kLt, *later.back(), *earlier.back());
        Instruction& by_value =
            b.Binary(kOr, is_less(later, earlier),
                     b.Binary(kAnd, b.Unary(kNot, is_less(earlier, later)), came_first));
        // What only pads the length comes last.
        Instruction& are_real =
            CompareWith(b, kLt, b.Binary(kMaximum, *later.back(), *earlier.back()), length);
        return b.Select(are_real, by_value, came_first);
      },
      /*is_antisymmetric=*/false);
  matrices.pop_back();
  return matrices;
}

// Whether `second` does to the second element of a comparator's pair what `first` does to the
// first.
bool AreTwins(const Instruction& first, const Instruction& second, int& budget) {
  if (--budget < 0 || first.opcode() != second.opcode() || first.type() != second.type())
    return false;
  if (const auto* parameter = first.attributes_if<ParameterNumber>())
    return parameter->number % 2 == 0 &&
           second.get<ParameterNumber>().number == parameter->number + 1;
  return first.attributes() == second.attributes() &&
         std::ranges::equal(first.operands(), second.operands(),
                            [&](auto* x, auto* y) { return AreTwins(*x, *y, budget); });
}

// The keys that sort as the comparator says, if it compares one function of each element.
Instruction* KeysFor(Builder& b, const Computation& less, const Values& matrices) {
  const Instruction& root = less.root();
  const auto* comparison = root.attributes_if<Comparison>();
  int budget = 256;  // Of steps, which shared operands could make exponential.
  if (comparison == nullptr || (comparison->direction != kLt && comparison->direction != kGt) ||
      !AreTwins(root.operand(0), root.operand(1), budget))
    return nullptr;
  const ElementType type = root.operand(0).type();
  if (BitWidth(type) > 32 || (IsFloat(type) && comparison->order != Comparison::Order::kTotal))
    return nullptr;
  Values arguments;
  for (Instruction* matrix : matrices) arguments.insert(arguments.end(), {matrix, matrix});
  Instruction& keys = SortKey(b, ApplyToArrays(b, less, arguments)[0]->operand(0));
  return comparison->direction == kLt ? &keys : &b.Unary(kNot, keys);
}

// Turns the bits of a float into an integer that orders alike, and back.
Instruction& WithMagnitudeFlipped(Builder& b, Instruction& bits) {
  return b.Binary(kXor, bits,
                  With(b, kShiftRightLogical, With(b, kShiftRightArithmetic, bits, 31), 1));
}

// Whether it is the key by which JAX sorts floats: the element, with one NaN and one zero for all.
bool IsCanonicalFloat(const Instruction& key) {
  if (key.opcode() != kSelect || key.operand(2).opcode() != kSelect) return false;
  const Instruction& inner = key.operand(2);
  const Instruction& element = inner.operand(2);
  const auto tests = [&](const Instruction& test, Comparison::Direction direction) {
    return test.opcode() == kCompare && test.get<Comparison>().direction == direction &&
           test.get<Comparison>().order != Comparison::Order::kTotal &&
           &test.operand(0) == &element;
  };
  const double nan = rules::SplatNumber(key.operand(1)).value_or(0);
  const double zero = rules::SplatNumber(inner.operand(1)).value_or(1);
  return element.opcode() == kParameter && std::isnan(nan) && !std::signbit(nan) && zero == 0 &&
         !std::signbit(zero) && tests(key.operand(0), kNe) &&
         &key.operand(0).operand(1) == &element && tests(inner.operand(0), kEq) &&
         rules::SplatNumber(inner.operand(0).operand(1)) == 0;
}

Instruction& SortedKeysAlone(Builder& b, Instruction& keys) {
  const auto is_less = [&](const Values& later, const Values& earlier) -> Instruction& {
    return b.Compare(kLt, *later[0], *earlier[0]);
  };
  // It does no harm that equal keys may change places.
  return *SortedByNetwork(b, {&keys}, kLastKey, is_less, /*is_antisymmetric=*/true)[0];
}

// A lone array that can be told from its keys needs no positions beside them; else null.
Instruction* SortedWithoutPositions(Builder& b, const Computation& less, Instruction& matrix,
                                    Instruction& keys) {
  constexpr int64_t kFirstNormal = 1 << 23;
  constexpr int64_t kInfinity = 0x7f800000;
  const Instruction& key = less.root().operand(0);
  const int64_t length = matrix.shape().dim(1);
  if (CountingIsQuicker(matrix.shape().dim(0), length)) return nullptr;
  const bool rises = less.root().get<Comparison>().direction == kLt;
  if (key.opcode() == kParameter && IsInteger(matrix.type()) &&
      matrix.type() != ElementType::kU32) {
    Instruction& sorted = SortedKeysAlone(b, keys);
    return &b.Convert(rises ? sorted : b.Unary(kNot, sorted), matrix.type());
  }
  if (!rises || !IsCanonicalFloat(key) || length >= kFirstNormal) return nullptr;
  // Zeros and NaNs tie without being equal, and a subnormal counts as a zero. So
  // their keys can say where each came from.
  Instruction& place = b.Iota(keys.shape(), 1);
  Instruction& is_tiny = b.Binary(kAnd, CompareWith(b, kGe, keys, -kFirstNormal),
                                  CompareWith(b, kLt, keys, kFirstNormal));
  Instruction& sorted =
      SortedKeysAlone(b, b.Select(is_tiny, place,
                                  b.Select(CompareWith(b, kGt, keys, kInfinity),
                                           With(b, kAdd, place, kInfinity + 1), keys)));
  Instruction& is_nan = CompareWith(b, kGt, sorted, kInfinity);
  Instruction& is_tie =
      b.Binary(kOr, is_nan, CompareWith(b, kEq, With(b, kShiftRightLogical, sorted, 23), 0));
  Instruction& origin =
      b.Select(is_nan, With(b, kSubtract, sorted, kInfinity + 1), b.Select(is_tie, sorted, place));
  Instruction& number = b.BitcastConvert(WithMagnitudeFlipped(b, sorted), ElementType::kF32);
  return &b.Select(is_tie, TakeFromRows(b, matrix, origin), b.Convert(number, matrix.type()));
}

// A null matrix stands for the positions along the rows.
Values SortedByKeys(Builder& b, Instruction& keys, const Values& matrices) {
  Values sorted = {nullptr};
  std::ranges::copy_if(matrices, std::back_inserter(sorted), [](auto* m) { return m != nullptr; });
  if (CountingIsQuicker(keys.shape().dim(0), keys.shape().dim(1))) {
    sorted[0] = &PlacesByCounting(b, keys, keys.shape().dim(1));
    for (size_t i = 1; i < sorted.size(); ++i) sorted[i] = &TakeFromRows(b, *sorted[i], *sorted[0]);
  } else {
    sorted = SortedWithPositions(b, keys, Values(sorted.begin() + 1, sorted.end()));
  }
  Values results;
  for (size_t next = 1; const Instruction* matrix : matrices)
    results.push_back(sorted[matrix == nullptr ? 0 : next++]);
  return results;
}

}  // namespace

Instruction& SortKey(Builder& b, Instruction& x) {
  if (x.type() == ElementType::kU32)
    return With(b, kXor, b.BitcastConvert(x, kS32), std::numeric_limits<int32_t>::min());
  if (!IsFloat(x.type())) return b.Convert(x, kS32);
  return WithMagnitudeFlipped(b, b.BitcastConvert(b.Convert(x, ElementType::kF32), kS32));
}

double CyclesToSort(int64_t rows, int64_t length) {
  return std::min(CyclesOfCounting(rows, length), CyclesOfNetwork(rows, length));
}

Instruction& PlacesOfLeast(Builder& b, Instruction& keys, int64_t count) {
  if (CountingIsQuicker(keys.shape().dim(0), keys.shape().dim(1)))
    return PlacesByCounting(b, keys, count);
  return b.SliceInDim(*SortedWithPositions(b, keys, {})[0], 1, 0, count);
}

Instruction* ExpandSort(Builder& b, Instruction& sort) {
  if (!IsElementwiseFormula(sort.callee())) return nullptr;
  Values arrays(sort.operands().begin(), sort.operands().end());
  const Dims dims = arrays[0]->shape().dims();
  const int64_t along = sort.get<SortConfig>().dimension;
  if (dims[along] <= 1 || Product(dims) == 0) return &Packed(b, arrays);
  const Dims order = Join(OtherDims(std::ssize(dims), {along}), {along});
  for (Instruction*& array : arrays)
    array = &b.Reshape(b.Transpose(*array, order), {Product(dims) / dims[along], dims[along]});
  if (Instruction* keys = KeysFor(b, sort.callee(), arrays)) {
    for (int64_t i = 0; i < sort.operand_count(); ++i) {
      const Instruction& given = sort.operand(i);
      if (given.opcode() == kIota && given.type() == kS32 && given.dimensions()[0] == along)
        arrays[i] = nullptr;
    }
    Instruction* alone = arrays.size() == 1 && arrays[0] != nullptr
                             ? SortedWithoutPositions(b, sort.callee(), *arrays[0], *keys)
                             : nullptr;
    arrays = alone != nullptr ? Values{alone} : SortedByKeys(b, *keys, arrays);
  } else {
    arrays = SortedByComparator(b, sort.callee(), arrays);
  }
  for (Instruction*& array : arrays)
    array = &b.Transpose(b.Reshape(*array, Pick(dims, order)), InversePermutation(order));
  return &Packed(b, arrays);
}

}  // namespace tilewright::legalize
