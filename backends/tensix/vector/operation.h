#ifndef TILEWRIGHT_BACKENDS_TENSIX_VECTOR_OPERATION_H_
#define TILEWRIGHT_BACKENDS_TENSIX_VECTOR_OPERATION_H_

#include <cstdint>

// What a formula may ask of the vector unit, on 32-bit lanes. Operands are a, b, c.

namespace tilewright::tensix {

// These take a few instructions. Comparisons give the integers 1 and 0.
enum class VectorOp : uint8_t {
  kNone,
  // f32. Sums and products flush subnormals, and may give +0 for -0.
  kAdd,
  kSubtract,
  kMultiply,
  kMultiplyAdd,  // a * b + c, with two more bits of the product than an f32 has.
  kMinimum,      // NaN if either is, and -0 is below +0.
  kMaximum,
  kNegate,
  kAbs,
  kCopySign,  // a with the sign of b.
  kLess,
  kLessEqual,
  kEqual,
  kFloor,
  kCeil,
  kRoundEven,
  kRoundToBf16,  // The nearest such value, as an f32.
  kRoundToF16,
  // Integers, which wrap. Shifts use the low five bits of b.
  kIntAdd,
  kIntSubtract,
  kIntMinimum,  // Signed.
  kIntMaximum,
  kIntLess,
  kUintLess,
  kIntEqual,
  kAnd,
  kOr,
  kXor,
  kNot,
  kShiftLeft,
  kShiftRight,
  kShiftRightSigned,
  kLeadingZeros,
  kSelect,  // b where a is not 0, else c.
  kIntToFloat,
  kUintToFloat,
  kFloatToInt,  // Toward zero and saturating; NaN gives 0.
  kFloatToUint,
};

// These take tens of instructions, and are IEEE in their special values.
enum class VectorFunction : uint8_t {
  // Of one operand.
  kExp,
  kExp2,
  kExpMinusOne,
  kLog,
  kLog2,
  kLogPlusOne,
  kLogistic,
  kReciprocal,
  kSqrt,
  kRsqrt,
  kCbrt,
  kErf,
  kErfc,  // Only with the accuracy of bf16, as are the next two.
  kGelu,  // Its tanh form, nearer than rounding that tanh to bf16 leaves it.
  kExactGelu,
  kSin,
  kCos,
  kTan,
  kAsin,
  kAcos,
  kAtan,
  kSinh,
  kCosh,
  kTanh,
  kAsinh,
  kAcosh,
  kAtanh,
  kF16ToBits,  // An f32 that holds an f16 value, to the f16's 16 bits.
  kBitsToF16,
  // Of two.
  kDivide,
  kRemainder,  // As fmod.
  kPower,
  kAtan2,
  kIntMultiply,
  kUintMultiplyHigh,
  kIntDivide,  // As HLO: x / 0 is all ones, x % 0 is x, and INT_MIN / -1 is INT_MIN.
  kIntRemainder,
  kUintDivide,
  kUintRemainder,
  // Of three.
  kDivideByReciprocal,  // a / -b, given that c is 1 / -b and a normal number.
};

// What a cheaper form of a function may count on.
enum class Leeway : uint8_t {
  kNone,             // It is within 3 units in the last place of f32.
  kLastBit,          // A quotient's last bit may differ, unless the quotient is exact.
  kRough,            // The accuracy of bf16 will do.
  kRoughOfNegative,  // And the operand is not above 0.
};

const char* Name(VectorOp op);
const char* Name(VectorFunction function);

constexpr bool GivesFloat(VectorOp op) {
  using enum VectorOp;
  return (op >= kAdd && op <= kCopySign) || (op >= kFloor && op <= kRoundToF16) ||
         op == kIntToFloat || op == kUintToFloat;
}

constexpr bool TakesFloats(VectorOp op) {
  using enum VectorOp;
  return (op >= kAdd && op <= kRoundToF16) || op == kFloatToInt || op == kFloatToUint;
}

constexpr bool IsOnFloats(VectorFunction function) {
  using enum VectorFunction;
  return function != kF16ToBits && function != kBitsToF16 &&
         (function < kIntMultiply || function > kUintRemainder);
}

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_VECTOR_OPERATION_H_
