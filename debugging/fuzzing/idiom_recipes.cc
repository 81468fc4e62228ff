// What rules of algebra look for, and other recipes seldom make by chance.

#include "debugging/fuzzing/recipes.h"

namespace tilewright::fuzzing {
namespace {

using enum Opcode;
using ElementType::kPred;

Instruction* WithConstants(Scope& s) {
  Random& r = s.random();
  Instruction* x = &s.Any();
  Opcode opcode = r.Choose({kAnd, kOr, kXor});
  if (IsFloat(x->type())) {
    opcode = r.Choose({kAdd, kMultiply, kDivide, kPower, kPower, kMaximum});
  } else if (x->type() != kPred && !r.OneIn(4)) {
    opcode = r.Choose({kAdd, kMultiply, kRemainder, kPower, kMaximum, kShiftLeft,
                       kShiftRightLogical, kShiftRightArithmetic});
  }
  for (int64_t times = r.Between(1, 2); times > 0; --times)
    x = &s.builder().Binary(opcode, *x, s.Splat(x->type(), x->shape().dims()));
  return x;
}

Instruction* WithNegation(Scope& s) {
  Builder& b = s.builder();
  Instruction& x = s.Any();
  if (x.type() == kPred) return nullptr;
  Instruction& negated = b.Unary(kNegate, x);
  if (s.random().OneIn(2)) return &b.Unary(s.random().Choose({kAbs, kNegate}), negated);
  return &b.Binary(s.random().Choose({kAdd, kSubtract}), s.Like(x), negated);
}

Instruction* SelectAmongPredicates(Scope& s) {
  const Dims dims = s.Any().shape().dims();
  const auto choice = [&] {
    if (s.random().OneIn(3)) return &s.Some(kPred, dims);
    return &s.builder().FullInteger(Shape(kPred, dims), s.random().Below(2));
  };
  return &s.builder().Add({kSelect, {}, {&Mask(s, dims), choice(), choice()}});
}

Instruction* ConvertTwice(Scope& s) {
  Instruction& x = s.Any();
  Instruction& there = s.builder().Convert(x, s.AnyType());
  return &s.builder().Convert(there, s.random().OneIn(2) ? x.type() : s.AnyType());
}

// Any movement of an iota, a splat, or the result of another movement.
Instruction* MoveWhatIsKnown(Scope& s) {
  Random& r = s.random();
  const auto move = [&] { return r.Among(MovementRecipes()).recipe(s); };
  const Shape shape(r.OneIn(2) ? s.FloatType() : s.IndexType(), s.Sizes(r.Between(1, 3)));
  Instruction* source = nullptr;
  if (r.OneIn(3)) {
    source = &s.builder().Iota(shape, r.Below(shape.rank()));
  } else {
    source = r.OneIn(3) ? &s.Splat(shape.type(), shape.dims()) : move();
  }
  if (source == nullptr || !s.builder().status().ok()) return nullptr;
  s.Suggest(*source);
  return r.OneIn(8) ? &s.builder().Convert(s.Any(), s.AnyType()) : move();
}

Instruction* PadTwice(Scope& s) {
  Random& r = s.random();
  Instruction* x = &s.Any(1);
  Instruction& value = s.Some(x->type(), {});
  for (int times = 0; times < 2; ++times) {
    Padding padding{std::vector<PaddingDimension>(x->shape().rank())};
    for (PaddingDimension& d : padding.dims)
      d = {r.Between(-times, 2), r.Between(-times, 2), r.OneIn(6) ? 1 : 0};
    x = &s.builder().Pad(*x, value, padding);
  }
  return x;
}

Instruction* ConcatenateAlike(Scope& s) {
  const Dims dims = s.Sizes(s.random().Between(1, 3));
  Instruction* part = &s.Splat(s.AnyType(), dims);
  const int64_t along = s.random().Below(std::ssize(dims));
  if (s.random().OneIn(2)) part = &s.builder().Concatenate({part, &s.Like(*part)}, along);
  return &s.builder().Concatenate({part, s.random().OneIn(2) ? part : &s.Like(*part)}, along);
}

// As a group norm broadcasts its statistics over the channels.
Instruction* RepeatAndMerge(Scope& s) {
  Builder& b = s.builder();
  const Dims dims = s.Sizes(2);
  Instruction& repeated = b.Broadcast(s.Some(s.FloatType(), {dims[0]}), dims, {0});
  return &b.Unary(s.random().Choose({kAbs, kTanh}), b.Reshape(repeated, {Product(dims)}));
}

Instruction* DotWithAUnitDimension(Scope& s) {
  Builder& b = s.builder();
  const ElementType type = s.FloatType();
  const Dims sizes = s.Sizes(3);
  Instruction& rows = b.Reshape(s.Some(type, {sizes[0], sizes[1]}), {sizes[0], 1, sizes[1]});
  Instruction& product =
      b.Dot(rows, s.Some(type, {sizes[1], sizes[2]}), {{}, {2}, {}, {0}, {}}, type);
  return &b.Reshape(product, {sizes[0], sizes[2]});
}

// As PyTorch makes its masks.
Instruction* CompareWideIotas(Scope& s) {
  Builder& b = s.builder();
  const Shape shape(ElementType::kS64, s.Sizes(2));
  Instruction& rows = b.Iota(shape, 0);
  const auto direction =
      s.random().Choose({Comparison::Direction::kGe, Comparison::Direction::kNe});
  return &b.Compare(direction, rows, b.Iota(shape, 1));
}

}  // namespace

absl::Span<const WeightedRecipe> IdiomRecipes() {
  static constexpr WeightedRecipe kRecipes[] = {
      {14, WithConstants},   {2, WithNegation},     {2, SelectAmongPredicates},
      {2, ConvertTwice},     {16, MoveWhatIsKnown}, {1, PadTwice},
      {2, ConcatenateAlike}, {1, RepeatAndMerge},   {1, DotWithAUnitDimension},
      {1, CompareWideIotas},
  };
  return kRecipes;
}

}  // namespace tilewright::fuzzing
