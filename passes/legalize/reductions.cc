#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "hlo/evaluator/evaluator.h"
#include "hlo/index/tiling.h"
#include "passes/legalize/expansions.h"
#include "passes/rules/queries.h"
#include "xla/division.h"

namespace tilewright::legalize {
namespace {

using enum Opcode;

// A window or an ordered reduction up to these lengths is quickest as it stands.
constexpr int64_t kShortWindow = 16;
constexpr int64_t kShortReduction = 128;
// A longer running total is taken in groups of a tile's side.
constexpr int64_t kShortScan = 4 * Tiling::kSide;

// Running totals along the rows of matrices, from their first columns on.
class Scanner {
 public:
  // Gives the totals of two stretches, the earlier first.
  using Combine = absl::FunctionRef<Values(const Values&, const Values&)>;

  Scanner(Builder& b, Values initial, Combine combine)
      : b_(b), initial_(std::move(initial)), combine_(combine) {}

  Values Scanned(const Values& matrices) {
    const int64_t rows = matrices[0]->shape().dim(0);
    const int64_t length = matrices[0]->shape().dim(1);
    const int64_t size = length <= kShortScan ? length : Tiling::kSide;
    const int64_t groups = CeilDivide(length, size);
    // A shift down a tile's rows moves whole runs, where one along them moves single elements.
    Values totals = DownColumns(Each(matrices, [&](Instruction& x, Instruction& initial) {
      Instruction& grouped =
          b_.Reshape(PaddedTo(b_, x, 1, groups * size, initial), {rows * groups, size});
      return &InPlainOrder(b_, b_.Transpose(grouped, {1, 0}));
    }));
    if (groups > 1) {
      const Values of_groups = Scanned(Each(totals, [&](Instruction& x, Instruction&) {
        return &b_.Reshape(b_.SliceInDim(x, 0, size - 1, size), {rows, groups});
      }));
      const Values before = Each(of_groups, [&](Instruction& x, Instruction& initial) {
        Instruction& shifted = b_.Pad(x, initial, {{{}, {1, -1, 0}}});
        return &b_.Broadcast(InPlainOrder(b_, b_.Reshape(shifted, {rows * groups})),
                             {size, rows * groups}, {1});
      });
      totals = combine_(before, totals);
    }
    return Each(totals, [&](Instruction& x, Instruction&) {
      Instruction& grouped = InPlainOrder(b_, b_.Transpose(x, {1, 0}));
      return &b_.SliceInDim(b_.Reshape(grouped, {rows, groups * size}), 1, 0, length);
    });
  }

 private:
  Values Each(Values arrays, absl::FunctionRef<Instruction*(Instruction&, Instruction&)> change) {
    for (size_t i = 0; i < arrays.size(); ++i) arrays[i] = change(*arrays[i], *initial_[i]);
    return arrays;
  }

  // Doubling takes log n steps.
  Values DownColumns(Values totals) {
    for (int64_t distance = 1; distance < totals[0]->shape().dim(0); distance *= 2) {
      const Values earlier = Each(totals, [&](Instruction& x, Instruction& initial) {
        return &b_.Pad(x, initial, {{{distance, -distance, 0}, {}}});
      });
      totals = combine_(earlier, totals);
    }
    return totals;
  }

  Builder& b_;
  Values initial_;
  Combine combine_;
};

// Whether the reducer keeps the place of the first NaN, or else of the first value that is greatest
// in this direction. One that only compares and selects is known from a few cases.
bool FindsFirstExtreme(const Computation& reducer, bool greatest) {
  const auto only_compares = [](const Instruction* i) {
    constexpr Opcode kLogic[] = {kAnd, kNot, kOr};
    if (const auto* comparison = i->attributes_if<Comparison>())
      return comparison->order != Comparison::Order::kTotal;
    return i->opcode() == kSelect || i->opcode() == kTuple || i->opcode() == kParameter ||
           (i->type() == ElementType::kPred && std::ranges::count(kLogic, i->opcode()) > 0);
  };
  if (!std::ranges::all_of(reducer.PostOrder(), only_compares)) return false;
  const ElementType type = reducer.parameters()[0]->type();
  constexpr std::array kProbes = {1.0, 2.0, std::numeric_limits<double>::quiet_NaN()};
  const auto agrees = [&](double best, double next, int64_t next_place) {
    const absl::StatusOr<Literal> kept = Evaluate(
        reducer,
        {Literal::FromDouble(type, best), Literal::FromInteger(ElementType::kS32, 0),
         Literal::FromDouble(type, next), Literal::FromInteger(ElementType::kS32, next_place)});
    const bool takes_next =
        !std::isnan(best) && (std::isnan(next) || (greatest ? next > best : next < best));
    if (!kept.ok() || kept->Leaves()[1].GetInteger(0) != (takes_next ? next_place : 0))
      return false;
    const double value = kept->Leaves()[0].GetDouble(0);
    const double wanted = takes_next ? next : best;
    return value == wanted || (std::isnan(value) && std::isnan(wanted));
  };
  // The first element has the same place as the initial value.
  for (const double best : kProbes) {
    for (const double next : kProbes) {
      if (!agrees(best, next, 0) || !agrees(best, next, 1)) return false;
    }
  }
  return true;
}

}  // namespace

// JAX writes a running sum as a window as long as the array.
Instruction* ExpandCumulativeWindow(Builder& b, Instruction& reduce) {
  const std::vector<WindowDimension>& window = reduce.get<Window>().dims;
  const auto real =
      std::ranges::find_if(window, [](const WindowDimension& w) { return w != WindowDimension{}; });
  if (real == window.end() ||
      std::ranges::count(window, WindowDimension{}) + 1 != std::ssize(window))
    return nullptr;
  const int64_t along = real - window.begin();
  const Dims& dims = reduce.operand(0).shape().dims();
  const int64_t length = dims[along];
  const bool forward = *real == WindowDimension{.size = length, .padding_low = length - 1};
  if (length <= kShortWindow || Product(dims) == 0 || !IsElementwiseFormula(reduce.callee()) ||
      (!forward && *real != WindowDimension{.size = length, .padding_high = length - 1})) {
    return nullptr;
  }
  // Sums accumulate in f32, so that they are rounded once and not at each doubling.
  const Instruction& root = reduce.callee().root();
  const bool widens = root.opcode() == kAdd && IsFloat(root.type()) && BitWidth(root.type()) < 32 &&
                      std::ranges::is_permutation(root.operands(), reduce.callee().parameters());
  const auto accumulated = [&](Instruction& x) {
    return widens ? &b.Convert(x, ElementType::kF32) : &x;
  };
  const auto in_direction = [&](Instruction& x) -> Instruction& {
    return forward ? x : b.Reverse(x, {1});
  };
  const Dims order = Join(OtherDims(std::ssize(dims), {along}), {along});
  const int64_t inputs = reduce.operand_count() / 2;
  Values totals;
  Values initial;
  for (int64_t i = 0; i < inputs; ++i) {
    totals.push_back(accumulated(in_direction(
        b.Reshape(b.Transpose(reduce.operand(i), order), {Product(dims) / length, length}))));
    initial.push_back(accumulated(reduce.operand(inputs + i)));
  }
  const auto combine = [&](const Values& earlier, const Values& later) {
    Values arguments = forward ? earlier : later;
    std::ranges::copy(forward ? later : earlier, std::back_inserter(arguments));
    return widens ? Values{&b.Binary(kAdd, *arguments[0], *arguments[1])}
                  : ApplyToArrays(b, reduce.callee(), arguments);
  };
  totals = Scanner(b, initial, combine).Scanned(totals);
  for (Instruction*& total : totals) {
    total =
        &b.Transpose(b.Reshape(in_direction(*total), Pick(dims, order)), InversePermutation(order));
  }
  return widens ? &b.Convert(*totals[0], reduce.type()) : &Packed(b, totals);
}

// Where only the place is wanted, it is the least place of the extreme, and both are plain
// reductions.
Instruction* ExpandArgmax(Builder& b, Instruction& reduce) {
  using enum Comparison::Direction;
  Instruction& x = reduce.operand(0);
  const auto reads_place = [](const Instruction* user) {
    return user->opcode() == kGetTupleElement && user->get<TupleIndex>().index == 1;
  };
  if (reduce.operand_count() != 4 || !IsFloat(x.type()) || BitWidth(x.type()) < 16 ||
      x.shape().element_count() == 0 || &reduce == &reduce.parent().root() ||
      !std::ranges::all_of(reduce.users(), reads_place))
    return nullptr;
  Instruction& places = reduce.operand(1);
  const std::optional<double> start = rules::SplatNumber(reduce.operand(2));
  if (places.opcode() != kIota || places.type() != ElementType::kS32 ||
      places.dimensions() != reduce.dimensions() || !start || !std::isinf(*start) ||
      rules::SplatNumber(reduce.operand(3)) != 0 || !FindsFirstExtreme(reduce.callee(), *start < 0))
    return nullptr;
  Instruction& extreme =
      b.Reduce(x, reduce.operand(2), reduce.dimensions(), *start < 0 ? kMaximum : kMinimum);
  Instruction& everywhere =
      b.Broadcast(extreme, x.shape().dims(), OtherDims(x.shape().rank(), reduce.dimensions()));
  Instruction& is_extreme = b.Binary(kOr, b.Compare(kEq, x, everywhere), b.Compare(kNe, x, x));
  Instruction& last =
      b.FullInteger(Shape(ElementType::kS32, {}), std::numeric_limits<int32_t>::max());
  Instruction& first =
      b.Reduce(b.Select(is_extreme, places, b.Broadcast(last, x.shape().dims(), {})), last,
               reduce.dimensions(), kMinimum);
  return &b.Tuple({&extreme, &first});
}

// A reducer such as argmax's takes one element at a time. Folding a long dimension into a matrix
// first lets each lane and core take a column of it.
Instruction* ShortenOrderedReduce(Builder& b, Instruction& reduce) {
  const int64_t inputs = reduce.operand_count() / 2;
  const Dims& dims = reduce.operand(0).shape().dims();
  const Dims kept = OtherDims(std::ssize(dims), reduce.dimensions());
  const int64_t length = Product(Pick(dims, reduce.dimensions()));
  if (inputs == 1 || length <= kShortReduction || !reduce.operand(0).shape().is_static())
    return nullptr;

  const int64_t columns = std::max<int64_t>(RoundUp(CeilDivide(length, kShortReduction), 32), 32);
  const int64_t rows = CeilDivide(length, columns);
  Dims order = kept;
  order.insert(order.end(), reduce.dimensions().begin(), reduce.dimensions().end());
  std::sort(order.begin() + std::ssize(kept), order.end());
  Dims flat = Pick(dims, kept);
  Dims folded = flat;
  flat.push_back(length);
  folded.insert(folded.end(), {rows, columns});
  Padding padding{std::vector<PaddingDimension>(flat.size())};
  padding.dims.back().high = rows * columns - length;

  InstructionSpec spec = reduce.spec();
  spec.attributes = Dimensions{{std::ssize(kept)}};
  for (int64_t i = 0; i < inputs; ++i) {
    Instruction& in_line = b.Reshape(b.Transpose(reduce.operand(i), order), flat);
    spec.operands[i] = &b.Reshape(b.Pad(in_line, reduce.operand(inputs + i), padding), folded);
  }
  Instruction& by_column = b.Add(spec);
  for (int64_t i = 0; i < inputs; ++i) spec.operands[i] = &b.GetTupleElement(by_column, i);
  return &b.Add(std::move(spec));
}

}  // namespace tilewright::legalize
