#ifndef TILEWRIGHT_BACKENDS_TENSIX_VECTOR_FUNCTIONS_H_
#define TILEWRIGHT_BACKENDS_TENSIX_VECTOR_FUNCTIONS_H_

#include "backends/tensix/vector/primitives.h"

// What the files of this folder offer each other. operation.h says what each function gives.
// Polynomials are minimax fits for the relative error of the result, unless a comment says more.

namespace tilewright::tensix::lanes {

enum class Accuracy : uint8_t { kOfF32, kOfBf16 };

// comparisons.cc
Condition Less(Vec a, Vec b);
Condition LessEqual(Vec a, Vec b);
Condition Equal(Vec a, Vec b);
Condition IntLess(Vec a, Vec b);
Condition UintLess(Vec a, Vec b);
Vec Minimum(Vec a, Vec b);
Vec Maximum(Vec a, Vec b);

// conversions.cc
Vec RoundEven(Vec x);
Vec Floor(Vec x);
Vec Ceil(Vec x);
Vec RoundToBf16(Vec x);
Vec RoundToF16(Vec x);
Vec F16ToBits(Vec x);
Vec BitsToF16(Vec bits);
Vec IntToFloat(Vec x);
Vec UintToFloat(Vec x);
Vec FloatToInt(Vec x);
Vec FloatToUint(Vec x);
Vec Truncated(Vec x);  // To an integer. x is from 0 to just below 2^32.

// integers.cc
Vec ShiftRightSigned(Vec x, Vec places);
Vec IntMultiply(Vec a, Vec b);
Vec UintMultiplyHigh(Vec a, Vec b);
struct Division {
  Vec quotient;
  Vec remainder;
};
Division UintDivision(Vec a, Vec b);
Division IntDivision(Vec a, Vec b);

// quotients.cc
Vec Reciprocal(Vec x, Accuracy accuracy);
Vec ReciprocalOfModerate(Vec x, Accuracy accuracy);  // x is from 2^-100 to 2^100.
Vec QuotientOfModerate(Vec a, Vec b);                // And so is b.
Vec Divide(Vec a, Vec b, Accuracy accuracy);
Vec DivideByReciprocal(Vec a, Vec negated_divisor, Vec reciprocal);
Vec Remainder(Vec a, Vec b);

// roots.cc
Vec Sqrt(Vec x);
Vec SqrtOfFinite(Vec x);  // x is +0, or positive and finite.
Vec Rsqrt(Vec x);
Vec Cbrt(Vec x);

// exponentials.cc
Vec Exp(Vec x, Accuracy accuracy);
Vec Exp2(Vec x, Accuracy accuracy);
Vec ExpMinusOne(Vec x, Accuracy accuracy);
Vec Logistic(Vec x, Accuracy accuracy);
Vec Sinh(Vec x, Accuracy accuracy);
Vec Cosh(Vec x, Accuracy accuracy);
Vec Tanh(Vec x, Accuracy accuracy);
Vec Erf(Vec x, Accuracy accuracy);
Vec Erfc(Vec x);
Vec Gelu(Vec x);
Vec ExactGelu(Vec x);
// x * 2^n, where `rounded` is kWideRounder + n and n is within 250 of zero.
inline constexpr float kWideRounder = kRounder + 2 * kExponentBias;
Vec TimesPowerOfTwo(Vec x, Vec rounded);

// logarithms.cc
Vec Log(Vec x, Accuracy accuracy);
Vec Log2(Vec x, Accuracy accuracy);
Vec LogPlusOne(Vec x, Accuracy accuracy);
Vec Asinh(Vec x, Accuracy accuracy);
Vec Acosh(Vec x, Accuracy accuracy);
Vec Atanh(Vec x, Accuracy accuracy);

// power.cc
Vec Power(Vec x, Vec y);

// trigonometry.cc
Vec Sin(Vec x, Accuracy accuracy);
Vec Cos(Vec x, Accuracy accuracy);
Vec Tan(Vec x, Accuracy accuracy);

// angles.cc
Vec Asin(Vec x, Accuracy accuracy);
Vec Acos(Vec x, Accuracy accuracy);
Vec Atan(Vec x, Accuracy accuracy);
Vec Atan2(Vec y, Vec x, Accuracy accuracy);

}  // namespace tilewright::tensix::lanes

#endif  // TILEWRIGHT_BACKENDS_TENSIX_VECTOR_FUNCTIONS_H_
