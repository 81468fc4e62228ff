#include <algorithm>
#include <bit>
#include <optional>

#include "hlo/index/tiling.h"
#include "passes/legalize/expansions.h"
#include "passes/rules/queries.h"

// Updates that may collide take turns on one core, each waiting for the last to be written. These
// rewrites settle the collisions first, so that all cores can then move whole rows at once.

namespace tilewright::legalize {
namespace {

using enum Opcode;
using enum Comparison::Direction;

constexpr ElementType kS32 = ElementType::kS32;

// So few updates are quickest in turns.
constexpr int64_t kFewUpdates = 64;
// Sorting pays only from this many on, for its launches.
constexpr int64_t kFewestSorted = 384;
// Up to this many updates, each can be compared with all the others.
constexpr int64_t kMostCompared = 8192;
// Rough cycles on a whole chip: for each pair of an update and an element of its column, for each
// update that takes turns or is sorted, and for each element that is moved once it is sorted.
constexpr double kCyclesPerPair = 0.005;
constexpr double kCyclesPerTurn = 900;
constexpr double kCyclesPerSortedUpdate = 40;
constexpr double kCyclesPerSortedElement = 0.1;

// A scatter of whole rows of a matrix. `targets` has the number of rows for what is dropped.
struct RowScatter {
  int64_t rows() const { return matrix->shape().dim(0); }
  int64_t count() const { return updates->shape().dim(0); }
  int64_t width() const { return updates->shape().dim(1); }

  Instruction* matrix;
  Instruction* targets;
  Instruction* updates;
};

// The dimensions of the operand that the indices or the batch choose along.
Dims ChosenDimensions(const ScatterDimensions& dims) {
  Dims chosen = Join(dims.scatter_dims_to_operand_dims, dims.input_batching_dims);
  std::ranges::sort(chosen);
  return chosen;
}

// Whether each update covers one step of those dimensions, and the whole of all others.
bool UpdatesWholeRows(const Instruction& scatter) {
  const auto& dims = scatter.get<ScatterDimensions>();
  const Shape& operand = scatter.operand(0).shape();
  const Dims chosen = ChosenDimensions(dims);
  const Dims windowed =
      OtherDims(operand.rank(), Join(dims.inserted_window_dims, dims.input_batching_dims));
  Dims window(operand.rank(), 1);
  for (size_t i = 0; i < windowed.size(); ++i)
    window[windowed[i]] = scatter.operand(2).shape().dim(dims.update_window_dims[i]);
  Dims wanted = operand.dims();
  for (const int64_t d : chosen) wanted[d] = 1;
  return window == wanted && Product(Pick(operand.dims(), chosen)) < INT32_MAX;
}

Instruction& TargetsOf(Builder& b, const Instruction& scatter, int64_t count) {
  const auto& dims = scatter.get<ScatterDimensions>();
  const Shape& operand = scatter.operand(0).shape();
  Instruction& indices = scatter.operand(1);
  const Shape list(kS32, {count});
  Instruction* row = &b.FullInteger(list, 0);
  Instruction* is_inside = &b.FullInteger(list.WithType(ElementType::kPred), 1);
  Dims one_each = indices.shape().dims();
  const bool has_vectors = dims.index_vector_dim < indices.shape().rank();
  if (has_vectors) one_each[dims.index_vector_dim] = 1;
  const Dims chosen = ChosenDimensions(dims);
  for (const int64_t d : chosen) {
    const auto position = [&](const Dims& list) {
      return std::ranges::find(list, d) - list.begin();
    };
    Instruction* own = &indices;
    if (const int64_t i = position(dims.input_batching_dims);
        i < std::ssize(dims.input_batching_dims)) {
      own = &b.Iota(Shape(kS32, one_each), dims.scatter_indices_batching_dims[i]);
    } else if (has_vectors) {
      const int64_t j = position(dims.scatter_dims_to_operand_dims);
      own = &b.SliceInDim(indices, dims.index_vector_dim, j, j + 1);
    }
    own = &b.Reshape(*own, {count});
    is_inside =
        &b.Binary(kAnd, *is_inside,
                  CompareWith(b, kLt, b.BitcastConvert(*own, ElementType::kU32), operand.dim(d)));
    row = d == chosen[0] ? own : &b.Binary(kAdd, With(b, kMultiply, *row, operand.dim(d)), *own);
  }
  return b.Select(*is_inside, *row, b.FullInteger(list, Product(Pick(operand.dims(), chosen))));
}

class Separator {
 public:
  Separator(Builder& b, const Instruction& scatter) : b_(b), combiner_(scatter.callee()) {}

  // Only the last update of each row counts.
  Instruction& Overwritten(RowScatter s) {
    if (s.count() > kMostCompared) {
      Instruction& order = Order(*s.targets);
      Instruction& sorted = Take(b_, *s.targets, 0, order);
      Instruction& next = PaddedTo(b_, b_.SliceInDim(sorted, 0, 1, s.count()), 0, s.count(), -1);
      return Scatter({s.matrix, &Unless(b_.Compare(kEq, sorted, next), sorted, s),
                      &Take(b_, *s.updates, 0, order)},
                     /*are_distinct=*/true);
    }
    const Shape pairs(kS32, {s.count(), s.count()});
    Instruction& collide = b_.Compare(kEq, b_.Broadcast(*s.targets, pairs.dims(), {0}),
                                      b_.Broadcast(*s.targets, pairs.dims(), {1}));
    Instruction& is_overwritten =
        b_.Reduce(b_.Binary(kAnd, collide, b_.Compare(kGt, b_.Iota(pairs, 0), b_.Iota(pairs, 1))),
                  b_.FullInteger(Shape(ElementType::kPred, {}), 0), {0}, kOr);
    s.targets = &Unless(is_overwritten, *s.targets, s);
    return Scatter(s, /*are_distinct=*/true);
  }

  // Each row sums, under a mask, all the updates that there are.
  Instruction& SummedUnderMask(const RowScatter& s) {
    const Shape pairs(kS32, {s.count(), s.rows()});
    const Shape terms(s.matrix->type(), {s.count(), s.rows(), s.width()});
    Instruction& is_own =
        b_.Compare(kEq, b_.Broadcast(*s.targets, pairs.dims(), {0}), b_.Iota(pairs, 1));
    Instruction& nothing = b_.Full(Shape(terms.type(), {}), -0.0);
    Instruction& own = b_.Select(b_.Broadcast(is_own, terms.dims(), {0, 1}),
                                 b_.Broadcast(*s.updates, terms.dims(), {0, 2}),
                                 b_.Broadcast(nothing, terms.dims(), {}));
    return b_.Binary(kAdd, *s.matrix, b_.Reduce(own, nothing, {0}, kAdd));
  }

  // Once sorted, the updates of a row are neighbours. Of each pair, the first is then either the
  // last of its row, and no other pair's first goes there, or it can join the second. That halves
  // the list.
  Instruction& CombinedInPairs(RowScatter s) {
    const int bits = std::bit_width(static_cast<uint64_t>(s.count() - 1));
    const int64_t padded = int64_t{1} << bits;
    // With the bits of their places reversed, the two halves of the list hold the pairs.
    Instruction& places = ReversedBits(b_, b_.Iota(Shape(kS32, {padded}), 0), bits);
    Instruction& all = PaddedTo(b_, *s.targets, 0, padded, s.rows());
    Instruction& order = Take(b_, Order(all), 0, places);
    s.targets = &Take(b_, all, 0, order);
    std::array<Instruction*, 2> pair;
    for (const int i : {0, 1}) pair[i] = &Take(b_, *s.updates, 0, Half(order, i));
    for (;;) {
      Instruction& firsts = Half(*s.targets, 0);
      s.targets = &Half(*s.targets, 1);
      Instruction& join = b_.Compare(kEq, firsts, *s.targets);
      s.matrix = &Scatter({s.matrix, &Unless(join, firsts, s), pair[0]}, /*are_distinct=*/true);
      s.updates = &b_.Select(b_.Broadcast(join, pair[0]->shape().dims(), {0}),
                             *ApplyToArrays(b_, combiner_, pair)[0], *pair[1]);
      if (s.count() <= Tiling::kSide) return Scatter(s, /*are_distinct=*/false);
      pair = {&Half(*s.updates, 0), &Half(*s.updates, 1)};
    }
  }

 private:
  Instruction& Order(Instruction& targets) {
    const int64_t count = targets.shape().dim(0);
    return b_.Reshape(PlacesOfLeast(b_, b_.Reshape(targets, {1, count}), count), {count});
  }

  Instruction& Half(Instruction& x, int which) {
    const int64_t half = x.shape().dim(0) / 2;
    return b_.SliceInDim(x, 0, which * half, (which + 1) * half);
  }

  Instruction& Unless(Instruction& is_dropped, Instruction& targets, const RowScatter& s) {
    return b_.Select(is_dropped, b_.FullInteger(targets.shape(), s.rows()), targets);
  }

  Instruction& Scatter(const RowScatter& s, bool are_distinct) {
    const ScatterDimensions dims{.update_window_dims = {1},
                                 .inserted_window_dims = {0},
                                 .scatter_dims_to_operand_dims = {0},
                                 .input_batching_dims = {},
                                 .scatter_indices_batching_dims = {},
                                 .index_vector_dim = 1,
                                 .unique_indices = are_distinct};
    return b_.Add({.opcode = kScatter,
                   .operands = {s.matrix, s.targets, s.updates},
                   .attributes = dims,
                   .callees = {&combiner_}});
  }

  Builder& b_;
  Computation& combiner_;
};

bool Overwrites(const Computation& combiner) {
  return &combiner.root() == combiner.parameters()[1];
}

}  // namespace

Instruction* SeparateCollisions(Builder& b, Instruction& scatter) {
  const auto& dims = scatter.get<ScatterDimensions>();
  const Shape& shape = scatter.operand(0).shape();
  if (dims.unique_indices || scatter.operand_count() != 3 || scatter.operand(1).type() != kS32 ||
      shape.element_count() == 0 || scatter.operand(2).type() != shape.type() ||
      !UpdatesWholeRows(scatter))
    return nullptr;
  const Dims chosen = ChosenDimensions(dims);
  const int64_t rows = Product(Pick(shape.dims(), chosen));
  const int64_t width = shape.element_count() / rows;
  const int64_t count = scatter.operand(2).shape().element_count() / width;
  const std::optional<Opcode> combiner = rules::CombinerOf(scatter.callee());
  const auto elements = static_cast<double>(count * width);
  const double otherwise = count < kFewestSorted
                               ? kCyclesPerTurn * static_cast<double>(count)
                               : kCyclesPerTurn * kFewestSorted +
                                     kCyclesPerSortedUpdate * static_cast<double>(count) +
                                     kCyclesPerSortedElement * elements;
  const bool masks = combiner == kAdd && shape.type() != ElementType::kPred &&
                     BitWidth(shape.type()) <= 32 &&
                     kCyclesPerPair * elements * static_cast<double>(rows) < otherwise;
  const bool pairs = combiner.has_value() && combiner != kCompare && count >= kFewestSorted;
  if (count <= kFewUpdates || !(masks || pairs || Overwrites(scatter.callee()))) return nullptr;

  const Dims order = Join(chosen, OtherDims(shape.rank(), chosen));
  Instruction& updates = scatter.operand(2);
  const Dims by_update =
      Join(OtherDims(updates.shape().rank(), dims.update_window_dims), dims.update_window_dims);
  const RowScatter flat{&b.Reshape(b.Transpose(scatter.operand(0), order), {rows, width}),
                        &TargetsOf(b, scatter, count),
                        &b.Reshape(b.Transpose(updates, by_update), {count, width})};
  Separator separator(b, scatter);
  Instruction& result = masks   ? separator.SummedUnderMask(flat)
                        : pairs ? separator.CombinedInPairs(flat)
                                : separator.Overwritten(flat);
  return &b.Transpose(b.Reshape(result, Pick(shape.dims(), order)), InversePermutation(order));
}

}  // namespace tilewright::legalize
