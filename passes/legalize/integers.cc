#include "passes/legalize/expansions.h"

namespace tilewright::legalize {
namespace {

using enum Opcode;
using enum Comparison::Direction;

// Runs `step` `count` times.
Values Repeat(Builder& b, const Instruction& origin, int64_t count, Values state,
              absl::FunctionRef<Values(Builder&, const Values&)> step) {
  state.push_back(&b.FullInteger(Shape(ElementType::kS32, {}), 0));
  return While(
      b, origin, state,
      [&](Builder& inner, const Values& values) -> Instruction& {
        return CompareWith(inner, kLt, *values.back(), count);
      },
      [&](Builder& inner, const Values& values) {
        Values next = step(inner, values);
        next.push_back(&With(inner, kAdd, *values.back(), 1));
        return next;
      });
}

// One bit of the quotient for each step. It moves into the dividend's word as the dividend moves
// out into the remainder.
Values DivideStep(Builder& b, const Values& state) {
  Instruction& bits = *state[0];
  Instruction& remainder = *state[1];
  Instruction& divisor = *state[2];
  Instruction& extended =
      b.Binary(kOr, With(b, kShiftLeft, remainder, 1), With(b, kShiftRightLogical, bits, 63));
  Instruction& overflowed = CompareWith(b, kNe, With(b, kShiftRightLogical, remainder, 63), 0);
  Instruction& goes = b.Binary(kOr, overflowed, b.Compare(kGe, extended, divisor));
  return {&b.Binary(kOr, With(b, kShiftLeft, bits, 1), b.Convert(goes, bits.type())),
          &b.Select(goes, b.Binary(kSubtract, extended, divisor), extended), &divisor};
}

Values PowerStep(Builder& b, const Values& state) {
  Instruction& result = *state[0];
  Instruction& base = *state[1];
  Instruction& exponent = *state[2];
  Instruction& is_odd = CompareWith(b, kNe, With(b, kAnd, exponent, 1), 0);
  return {&b.Select(is_odd, b.Binary(kMultiply, result, base), result),
          &b.Binary(kMultiply, base, base), &With(b, kShiftRightLogical, exponent, 1)};
}

}  // namespace

Instruction* ExpandLongDivision(Builder& b, Instruction& division) {
  const ElementType type = division.type();
  if (!IsInteger(type) || BitWidth(type) != 64) return nullptr;
  Instruction& x = division.operand(0);
  Instruction& y = division.operand(1);
  auto magnitude = [&](Instruction& value) {
    return &b.Convert(IsSignedInteger(type) ? b.Unary(kAbs, value) : value, ElementType::kU64);
  };
  const Values done =
      Repeat(b, division, 64,
             {magnitude(x), &b.FullInteger(x.shape().WithType(ElementType::kU64), 0), magnitude(y)},
             DivideStep);
  const bool is_quotient = division.opcode() == kDivide;
  Instruction& size = b.Convert(*done[is_quotient ? 0 : 1], type);
  if (!IsSignedInteger(type)) return &size;
  Instruction& is_negative = CompareWith(b, kLt, is_quotient ? b.Binary(kXor, x, y) : x, 0);
  // Dividing by 0 leaves all ones, whatever the sign.
  Instruction& flips =
      is_quotient ? b.Binary(kAnd, is_negative, CompareWith(b, kNe, y, 0)) : is_negative;
  return &b.Select(flips, b.Unary(kNegate, size), size);
}

Instruction* ExpandIntegerPower(Builder& b, Instruction& power) {
  const ElementType type = power.type();
  if (!IsInteger(type)) return nullptr;
  Instruction& base = power.operand(0);
  Instruction& exponent = power.operand(1);
  Instruction& result = *Repeat(b, power, BitWidth(type),
                                {&b.FullInteger(power.shape(), 1), &base, &exponent}, PowerStep)[0];
  if (!IsSignedInteger(type)) return &result;
  // A negative power is a fraction, and so 0, unless the base is 1 or -1.
  Instruction& vanishes =
      b.Binary(kAnd, CompareWith(b, kLt, exponent, 0), CompareWith(b, kNe, b.Unary(kAbs, base), 1));
  return &b.Select(vanishes, b.FullInteger(power.shape(), 0), result);
}

}  // namespace tilewright::legalize
