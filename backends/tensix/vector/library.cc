#include "backends/tensix/vector/library.h"

#include <algorithm>

#include "backends/tensix/vector/functions.h"

namespace tilewright::tensix::lanes {
namespace {

Vec Logical(VectorOp op, Vec a, Vec b) {
  const std::optional<Condition> first = Code::ConditionOf(a);
  const std::optional<Condition> second = Code::ConditionOf(b);
  if (op == VectorOp::kXor) return first && b.Is(1) ? Code::Boolean(!*first) : a ^ b;
  if (!first || !second) return op == VectorOp::kAnd ? a & b : a | b;
  return Code::Boolean(op == VectorOp::kAnd ? *first && *second : *first || *second);
}

Vec OfOp(VectorOp op, Vec a, Vec b, Vec c) {
  using enum VectorOp;
  switch (op) {
    case kNone:
      return a;
    case kAdd:
      return a + b;
    case kSubtract:
      return a - b;
    case kMultiply:
      return a * b;
    case kMultiplyAdd:
      return MultiplyAdd(a, b, c);
    case kMinimum:
      return Minimum(a, b);
    case kMaximum:
      return Maximum(a, b);
    case kNegate:
      return -a;
    case kAbs:
      return Abs(a);
    case kCopySign:
      return WithSignOf(a, b);
    case kLess:
      return Code::Boolean(Less(a, b));
    case kLessEqual:
      return Code::Boolean(LessEqual(a, b));
    case kEqual:
      return Code::Boolean(Equal(a, b));
    case kFloor:
      return Floor(a);
    case kCeil:
      return Ceil(a);
    case kRoundEven:
      return RoundEven(a);
    case kRoundToBf16:
      return RoundToBf16(a);
    case kRoundToF16:
      return RoundToF16(a);
    case kIntAdd:
      return IntAdd(a, b);
    case kIntSubtract:
      return IntSubtract(a, b);
    case kIntMinimum:
      return Where(IntLess(a, b), a, b);
    case kIntMaximum:
      return Where(IntLess(a, b), b, a);
    case kIntLess:
      return Code::Boolean(IntLess(a, b));
    case kUintLess:
      return Code::Boolean(UintLess(a, b));
    case kIntEqual:
      return Code::Boolean(IsZero(b.constant() ? IntSubtract(a, b) : a ^ b));
    case kAnd:
    case kOr:
    case kXor:
      return Logical(op, a, b);
    case kNot:
      return ~a;
    case kShiftLeft:
      return Shifted(a, b & Int(31));
    case kShiftRight:
      return Shifted(a, IntSubtract(Int(0), b & Int(31)));
    case kShiftRightSigned:
      return ShiftRightSigned(a, b & Int(31));
    case kLeadingZeros:
      return Code::Emit(VectorOpcode::kLeadingZeros, {.c = a});
    case kSelect:
      return Where(!IsZero(a), b, c);
    case kIntToFloat:
      return IntToFloat(a);
    case kUintToFloat:
      return UintToFloat(a);
    case kFloatToInt:
      return FloatToInt(a);
    case kFloatToUint:
      return FloatToUint(a);
  }
  return a;
}

Vec OfFunction(VectorFunction function, Accuracy accuracy, Vec a, Vec b, Vec c) {
  using enum VectorFunction;
  switch (function) {
    case kExp:
      return Exp(a, accuracy);
    case kExp2:
      return Exp2(a, accuracy);
    case kExpMinusOne:
      return ExpMinusOne(a, accuracy);
    case kLog:
      return Log(a, accuracy);
    case kLog2:
      return Log2(a, accuracy);
    case kLogPlusOne:
      return LogPlusOne(a, accuracy);
    case kLogistic:
      return Logistic(a, accuracy);
    case kReciprocal:
      return Reciprocal(a, accuracy);
    case kSqrt:
      return Sqrt(a);
    case kRsqrt:
      return Rsqrt(a);
    case kCbrt:
      return Cbrt(a);
    case kErf:
      return Erf(a, accuracy);
    case kErfc:
      return Erfc(a);
    case kGelu:
      return Gelu(a);
    case kExactGelu:
      return ExactGelu(a);
    case kSin:
      return Sin(a, accuracy);
    case kCos:
      return Cos(a, accuracy);
    case kTan:
      return Tan(a, accuracy);
    case kAsin:
      return Asin(a, accuracy);
    case kAcos:
      return Acos(a, accuracy);
    case kAtan:
      return Atan(a, accuracy);
    case kSinh:
      return Sinh(a, accuracy);
    case kCosh:
      return Cosh(a, accuracy);
    case kTanh:
      return Tanh(a, accuracy);
    case kAsinh:
      return Asinh(a, accuracy);
    case kAcosh:
      return Acosh(a, accuracy);
    case kAtanh:
      return Atanh(a, accuracy);
    case kF16ToBits:
      return F16ToBits(a);
    case kBitsToF16:
      return BitsToF16(a);
    case kDivide:
      return Divide(a, b, accuracy);
    case kRemainder:
      return Remainder(a, b);
    case kPower:
      return Power(a, b);
    case kAtan2:
      return Atan2(a, b, accuracy);
    case kIntMultiply:
      return IntMultiply(a, b);
    case kUintMultiplyHigh:
      return UintMultiplyHigh(a, b);
    case kIntDivide:
      return IntDivision(a, b).quotient;
    case kIntRemainder:
      return IntDivision(a, b).remainder;
    case kUintDivide:
      return UintDivision(a, b).quotient;
    case kUintRemainder:
      return UintDivision(a, b).remainder;
    case kDivideByReciprocal:
      return DivideByReciprocal(a, b, c);
  }
  return a;
}

absl::InlinedVector<Range, 3> RangesOf(absl::Span<const Vec> operands) {
  absl::InlinedVector<Range, 3> ranges;
  for (const Vec& operand : operands) ranges.push_back(operand.range());
  return ranges;
}

}  // namespace

Vec Apply(VectorOp op, absl::Span<const Vec> operands) {
  const bool is_approximate =
      op >= VectorOp::kAdd && op <= VectorOp::kMultiplyAdd &&
      std::ranges::any_of(operands, [](Vec operand) { return operand.facts().is_approximate; });
  return OfOp(op, operands[0], operands[operands.size() / 2], operands.back())
      .Assuming({.range = RangeOf(op, RangesOf(operands)), .is_approximate = is_approximate});
}

Vec Apply(VectorFunction function, Leeway leeway, absl::Span<const Vec> operands) {
  const bool is_rough = leeway >= Leeway::kRough;
  const Vec result = leeway == Leeway::kRoughOfNegative
                         ? RoughExpOfNegative(operands[0], 1)
                         : OfFunction(function, is_rough ? Accuracy::kOfBf16 : Accuracy::kOfF32,
                                      operands[0], operands[operands.size() / 2], operands.back());
  return result.Assuming(
      {.range = RangeOf(function, RangesOf(operands)), .is_approximate = is_rough});
}

}  // namespace tilewright::tensix::lanes
