// The layers of models, which the backend fuses into kernels of many stages.

#include <algorithm>

#include "debugging/fuzzing/recipes.h"

namespace tilewright::fuzzing {
namespace {

using enum Opcode;
using ElementType::kF32, ElementType::kPred, ElementType::kS32;

// The reduction of `x`, repeated to its shape.
Instruction& ReducedAndBroadcast(Builder& b, Instruction& x, DimSpan dims, Opcode combiner) {
  return b.Broadcast(b.Reduce(x, IdentityFor(b, combiner, x.type()), dims, combiner),
                     x.shape().dims(), OtherDims(x.shape().rank(), dims));
}

Instruction& Mean(Builder& b, Instruction& x, DimSpan dims) {
  const auto count = static_cast<double>(Product(Pick(x.shape().dims(), dims)));
  return b.Binary(kDivide, ReducedAndBroadcast(b, x, dims, kAdd), b.Full(x.shape(), count));
}

Instruction& PerhapsInF32(Scope& s, Instruction& x) {
  return s.random().OneIn(3) ? x : s.builder().Convert(x, kF32);
}

Dims RowDims(Random& r, int64_t rank) {
  return r.OneIn(2) ? Dims{rank - 1} : r.Subset(rank, r.Between(1, std::min<int64_t>(rank, 3)));
}

Instruction& Masked(Scope& s, Instruction& x, Instruction& mask) {
  Builder& b = s.builder();
  Instruction& lowest = !s.random().OneIn(4) ? b.Constant(Extreme(x.type(), false))
                                             : b.Full(Shape(x.type(), {}), -16384);
  return b.Select(mask, x, b.Broadcast(lowest, x.shape().dims(), {}));
}

Instruction& Softmax(Builder& b, Instruction& x, DimSpan dims) {
  Instruction& e =
      b.Unary(kExponential, b.Binary(kSubtract, x, ReducedAndBroadcast(b, x, dims, kMaximum)));
  return b.Binary(kDivide, e, ReducedAndBroadcast(b, e, dims, kAdd));
}

Instruction* SoftmaxLayer(Scope& s) {
  Builder& b = s.builder();
  Instruction& input = s.AnyFloat(1);
  Instruction* x = &PerhapsInF32(s, input);
  const Dims dims = RowDims(s.random(), x->shape().rank());
  if (s.random().OneIn(4)) x = &Masked(s, *x, Mask(s, x->shape().dims()));
  if (!s.random().OneIn(4)) return &b.Convert(Softmax(b, *x, dims), input.type());
  Instruction& shifted = b.Binary(kSubtract, *x, ReducedAndBroadcast(b, *x, dims, kMaximum));
  return &b.Binary(
      kSubtract, shifted,
      b.Unary(kLog, ReducedAndBroadcast(b, b.Unary(kExponential, shifted), dims, kAdd)));
}

// A layer, RMS or group norm.
Instruction* Norm(Scope& s) {
  Random& r = s.random();
  Builder& b = s.builder();
  Instruction& input = s.AnyFloat(2);
  Dims sizes = input.shape().dims();
  Dims dims = RowDims(r, std::ssize(sizes));
  if (const int64_t groups = r.Choose({2, 3, 4, 8}); r.OneIn(2) && sizes.back() % groups == 0) {
    sizes.push_back(std::exchange(sizes.back(), groups) / groups);
    dims = OtherDims(std::ssize(sizes), {0, std::ssize(sizes) - 2});
  }
  Instruction* x = &b.Reshape(PerhapsInF32(s, input), sizes);
  if (!r.OneIn(3)) x = &b.Binary(kSubtract, *x, Mean(b, *x, dims));
  Instruction& variance =
      b.Binary(kAdd, Mean(b, b.Binary(kMultiply, *x, *x), dims), b.Full(x->shape(), 0.125));
  x = &b.Reshape(b.Binary(kMultiply, *x, b.Unary(kRsqrt, variance)), input.shape().dims());
  Instruction& scale = b.Broadcast(s.Some(x->type(), {input.shape().dims().back()}),
                                   input.shape().dims(), {input.shape().rank() - 1});
  return &b.Convert(b.Binary(kMultiply, *x, scale), input.type());
}

// Exact, so that one wrong element of a row shows in any type.
Instruction* AgainstItsRow(Scope& s) {
  Instruction& x = s.Any(1);
  const Dims dims = RowDims(s.random(), x.shape().rank());
  Instruction& total = ReducedAndBroadcast(s.builder(), x, dims, AnyCombiner(s.random(), x.type()));
  return &s.builder().Binary(x.type() == kPred ? kXor : kSubtract, x, total);
}

Instruction* BatchNorm(Scope& s) {
  Builder& b = s.builder();
  Instruction& x = s.AnyFloat(2);
  const BatchNormConfig config = {0.125, s.random().Below(x.shape().rank())};
  const auto vector = [&] { return &s.Some(x.type(), {x.shape().dim(config.feature_index)}); };
  const auto variance = [&] { return &b.Unary(kAbs, *vector()); };
  switch (s.random().Below(3)) {
    case 0:
      return &b.Add({kBatchNormTraining, {}, {&x, vector(), vector()}, config});
    case 1:
      return &b.Add(
          {kBatchNormInference, {}, {&x, vector(), vector(), vector(), variance()}, config});
    default:
      return &b.Add({kBatchNormGrad, {}, {&x, vector(), vector(), variance(), &s.Like(x)}, config});
  }
}

// Of scores [heads, queries, keys]: causal, a sliding window, a length, or anything.
Instruction& AttentionMask(Scope& s, DimSpan dims) {
  using enum Comparison::Direction;
  Random& r = s.random();
  Builder& b = s.builder();
  if (r.OneIn(4)) return Mask(s, dims);
  const Shape plane(kS32, dims.subspan(1));
  Instruction& key = b.Iota(plane, 1);
  Instruction& offset = r.OneIn(3) ? b.Broadcast(s.Indices(kS32, {}, dims[2]), plane.dims(), {})
                                   : b.FullInteger(plane, r.Choose({0, 0, 0, 5, 32, -1, 300}));
  Instruction& query = r.OneIn(5) ? offset : b.Binary(kAdd, b.Iota(plane, 0), offset);
  Instruction* mask = &b.Compare(r.Choose({kGe, kGe, kGe, kGt, kLe}), query, key);
  if (r.OneIn(4)) {
    Instruction& end = b.Binary(kAdd, key, b.FullInteger(plane, r.Between(1, 70)));
    mask = &b.Binary(kAnd, *mask, b.Compare(kLt, query, end));
  }
  return b.Broadcast(*mask, dims, {1, 2});
}

Instruction* Attend(Scope& s, int64_t heads, int64_t queries, int64_t keys, int64_t width) {
  Random& r = s.random();
  Builder& b = s.builder();
  const ElementType type = s.FloatType();
  const auto operand = [&](int64_t length) -> Instruction& {
    if (r.OneIn(4)) return s.Some(type, {heads, length, width});
    if (r.OneIn(2)) return s.Fresh(type, {heads, length, width});
    return b.Transpose(b.Reshape(s.Fresh(type, {length, heads * width}), {length, heads, width}),
                       {1, 0, 2});
  };
  Instruction& q = operand(queries);
  Instruction* scores =
      &PerhapsInF32(s, b.Dot(q, operand(keys), {{0}, {2}, {0}, {2}, {}}, r.OneIn(3) ? type : kF32));
  scores = &b.Binary(kMultiply, *scores, b.Full(scores->shape(), r.Choose({0.125, 0.25})));
  if (r.OneIn(5)) scores = &b.Binary(kAdd, *scores, s.Like(*scores));
  if (!r.OneIn(3)) scores = &Masked(s, *scores, AttentionMask(s, scores->shape().dims()));
  Instruction& weights = b.Convert(Softmax(b, *scores, {2}), type);
  return &b.Dot(weights, operand(keys), {{0}, {2}, {0}, {1}, {}}, type);
}

Instruction* Attention(Scope& s) {
  Random& r = s.random();
  const int64_t queries = s.Sizes(1, 200)[0];
  const int64_t keys = r.OneIn(2) ? queries : s.Sizes(1, 300)[0];
  return Attend(s, r.Between(1, 3), queries, keys, r.Choose({4, 16, 17, 32, 40, 64}));
}

// Only a long row of scores is worked through in blocks.
Instruction* LongAttention(Scope& s) {
  Random& r = s.random();
  const int64_t keys = r.Choose({400, 417, 512, 1025, 1120});
  const int64_t most_queries = 4 * s.theme().most_elements / keys;
  if (most_queries < 40) return nullptr;
  const int64_t heads = most_queries > 200 ? r.Between(1, 2) : 1;
  return Attend(s, heads, r.Between(20, std::min<int64_t>(most_queries / heads, 150)), keys,
                r.Choose({16, 17, 32}));
}

Instruction* Dense(Scope& s) {
  Builder& b = s.builder();
  Instruction& x = s.AnyFloat(2);
  const int64_t last = x.shape().rank() - 1;
  const int64_t depth = x.shape().dim(last);
  const int64_t width = s.Sizes(1, 3 * s.theme().most_elements / (depth + 1))[0];
  const auto project = [&]() -> Instruction& {
    return b.Dot(x, s.Fresh(x.type(), {depth, width}), {{}, {last}, {}, {0}, {}}, x.type());
  };
  Instruction* y = &project();
  y = &b.Binary(kAdd, *y, b.Broadcast(s.Some(x.type(), {width}), y->shape().dims(), {last}));
  if (s.random().OneIn(3)) return &b.Binary(kMultiply, b.Unary(kLogistic, *y), project());
  return &b.Binary(kMaximum, *y, b.Full(y->shape(), 0));
}

}  // namespace

absl::Span<const WeightedRecipe> LayerRecipes() {
  static constexpr WeightedRecipe kRecipes[] = {
      {8, SoftmaxLayer}, {10, Norm},          {8, AgainstItsRow}, {2, BatchNorm},
      {12, Attention},   {10, LongAttention}, {8, Dense},
  };
  return kRecipes;
}

}  // namespace tilewright::fuzzing
