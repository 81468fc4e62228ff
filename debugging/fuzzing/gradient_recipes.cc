// Reverse differentiation, as JAX writes it. It pairs each operation with its transpose: gathers
// with colliding scatters, slices with pads, and broadcasts with sums.

#include <algorithm>

#include "debugging/fuzzing/recipes.h"

namespace tilewright::fuzzing {
namespace {

using enum Opcode;
using Direction = Comparison::Direction;

Instruction& Zeros(Builder& b, const Instruction& like) { return b.Full(like.shape(), 0); }
Instruction& Zero(Builder& b, const Instruction& like) { return b.Full(Shape(like.type(), {}), 0); }

Instruction& OfSlice(Builder& b, const Instruction& slice, Instruction& cotangent) {
  const auto& [starts, limits, strides] = slice.get<SliceBounds>();
  Padding padding;
  for (int64_t d = 0; d < slice.shape().rank(); ++d) {
    const int64_t span = (slice.shape().dim(d) - 1) * strides[d] + 1;
    padding.dims.push_back(
        {starts[d], slice.operand(0).shape().dim(d) - starts[d] - span, strides[d] - 1});
  }
  return b.Pad(cotangent, Zero(b, cotangent), padding);
}

Instruction& OfPad(Builder& b, const Instruction& pad, Instruction& cotangent) {
  Padding cut;
  SliceBounds every = {Dims(pad.shape().rank(), 0), {}, {}};
  for (const auto& [low, high, interior] : pad.get<Padding>().dims) {
    cut.dims.push_back({-low, -high, 0});
    every.strides.push_back(interior + 1);
  }
  Instruction& inner = b.Pad(cotangent, Zero(b, cotangent), cut);
  every.limits = inner.shape().dims();
  return b.Slice(inner, every);
}

Instruction& OfGather(Scope& s, const Instruction& gather, Instruction& cotangent) {
  const auto& g = gather.get<GatherDimensions>();
  const ScatterDimensions numbers = {
      g.offset_dims,           g.collapsed_slice_dims,        g.start_index_map,
      g.operand_batching_dims, g.start_indices_batching_dims, g.index_vector_dim};
  return s.builder().Add({kScatter,
                          {},
                          {&Zeros(s.builder(), gather.operand(0)), &gather.operand(1), &cotangent},
                          numbers,
                          {&s.Combiner(kAdd, cotangent.type())}});
}

Instruction& OfDot(Builder& b, const Instruction& dot, Instruction& cotangent) {
  const auto& dims = dot.get<DotDimensions>();
  const Instruction& left = dot.operand(0);
  Instruction& right = dot.operand(1);
  const Dims left_free = OtherDims(left.shape().rank(), Join(dims.lhs_batch, dims.lhs_contracting));
  const Dims batch = Sequence(std::ssize(dims.lhs_batch));
  const DotDimensions transposed = {
      batch,
      OtherDims(dot.shape().rank(), Sequence(std::ssize(batch) + std::ssize(left_free))),
      dims.rhs_batch,
      OtherDims(right.shape().rank(), Join(dims.rhs_batch, dims.rhs_contracting)),
      {}};
  Dims order = Sequence(std::ssize(dims.rhs_contracting));
  std::ranges::sort(order, {}, [&](int64_t i) { return dims.rhs_contracting[i]; });
  return b.Transpose(
      b.Dot(b.Convert(cotangent, right.type()), right, transposed, left.type()),
      InversePermutation(Join(dims.lhs_batch, left_free, Pick(dims.lhs_contracting, order))));
}

Instruction& OfReduce(Builder& b, Instruction& reduce, Instruction& cotangent) {
  Instruction& x = reduce.operand(0);
  const Dims kept = OtherDims(x.shape().rank(), reduce.dimensions());
  Instruction& broadcast = b.Broadcast(cotangent, x.shape().dims(), kept);
  if (reduce.callee().root().opcode() == kAdd) return broadcast;
  Instruction& wins = b.Compare(Direction::kEq, x, b.Broadcast(reduce, x.shape().dims(), kept));
  return b.Select(wins, broadcast, Zeros(b, x));
}

// The cotangent of the first operand of `y`, or null if there is no rule.
Instruction* Pulled(Scope& s, Instruction& y, Instruction& cotangent) {
  Builder& b = s.builder();
  Instruction& x = y.operand(0);
  // clang-format off
  switch (y.opcode()) {
    case kAdd: case kSubtract: return &cotangent;
    case kNegate: return &b.Unary(kNegate, cotangent);
    case kConvert: return &b.Convert(cotangent, x.type());
    case kMultiply: case kDivide: return &b.Binary(y.opcode(), cotangent, y.operand(1));
    case kExponential: return &b.Binary(kMultiply, cotangent, y);
    case kTanh:
      return &b.Binary(kMultiply, cotangent,
                       b.Binary(kSubtract, b.Full(y.shape(), 1), b.Binary(kMultiply, y, y)));
    case kMaximum: case kMinimum:
      return &b.Select(b.Compare(Direction::kEq, x, y), cotangent, Zeros(b, x));
    case kBroadcast:
      return &b.Reduce(cotangent, Zero(b, x), OtherDims(y.shape().rank(), y.dimensions()), kAdd);
    case kReshape: return &b.Reshape(cotangent, x.shape().dims());
    case kTranspose: return &b.Transpose(cotangent, InversePermutation(y.dimensions()));
    case kReverse: return &b.Reverse(cotangent, y.dimensions());
    case kConcatenate:
      return &b.SliceInDim(cotangent, y.dimensions()[0], 0, x.shape().dim(y.dimensions()[0]));
    case kSlice: return &OfSlice(b, y, cotangent);
    case kPad: return &OfPad(b, y, cotangent);
    case kGather: return &OfGather(s, y, cotangent);
    case kDot: return &OfDot(b, y, cotangent);
    case kReduce: return &OfReduce(b, y, cotangent);
    // clang-format on
    case kDynamicSlice: {
      Operands operands = y.operands();
      operands[0] = &cotangent;
      operands.insert(operands.begin(), &Zeros(b, x));
      return &b.Add({kDynamicUpdateSlice, {}, operands});
    }
    default:
      return nullptr;
  }
}

// Goes back along first operands, from a recent value or from a gathered bias that is added to one.
Instruction* Gradient(Scope& s) {
  Builder& b = s.builder();
  Instruction* y = &s.AnyFloat();
  if (const Dims dims = y->shape().dims(); !dims.empty() && s.random().OneIn(4)) {
    const int64_t along = s.random().Below(std::ssize(dims));
    const int64_t count = s.random().Between(1, 9);
    Instruction& bias = b.Add(
        {kGather,
         {},
         {&s.Fresh(y->type(), {count}), &s.Indices(ElementType::kS32, {dims[along], 1}, count - 1)},
         GatherDimensions{{}, {0}, {0}, {}, {}, 1, {1}}});
    y = &b.Binary(kMultiply, b.Broadcast(bias, dims, {along}), *y);
  }
  Instruction* seed = &s.Like(*y);
  Instruction* cotangent = seed;
  for (;
       y->operand_count() > 0 && IsFloat(y->operand(0).type()) && y->operand(0).shape().is_static();
       y = &y->operand(0)) {
    Instruction* earlier =
        b.status().ok() && y->shape().element_count() > 0 ? Pulled(s, *y, *cotangent) : nullptr;
    if (earlier == nullptr) break;
    cotangent = earlier;
  }
  return cotangent == seed ? nullptr : cotangent;
}

}  // namespace

absl::Span<const WeightedRecipe> GradientRecipes() {
  static constexpr WeightedRecipe kRecipes[] = {{50, Gradient}};
  return kRecipes;
}

}  // namespace tilewright::fuzzing
