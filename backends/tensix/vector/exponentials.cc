// The exponential, and the functions that are made of it.

#include <numbers>

#include "backends/tensix/vector/functions.h"
#include "backends/tensix/vector/library.h"

namespace tilewright::tensix::lanes {
namespace {

constexpr float kLog2OfE = std::numbers::log2e_v<float>;
// ln 2 in two parts, of which the first has an exact product with any exponent.
constexpr float kLn2High = 0.693359375F;
constexpr float kLn2Low = -2.12194440e-4F;
// Beyond this, every exponential here has overflowed or underflowed.
constexpr float kFarOut = 96;

// x is n ln 2 + rest, and `rounded` is n plus a rounder.
struct Reduced {
  Vec rounded;
  Vec rest;
};

Reduced Reduce(Vec x, float rounder) {
  const Vec rounded = MultiplyAdd(x, kLog2OfE, rounder);
  const Vec n = rounded + -rounder;
  return {rounded, MultiplyAdd(n, -kLn2Low, MultiplyAdd(n, -kLn2High, x))};
}

Vec ExpOfRest(Vec rest) {
  return Polynomial(rest,
                    {0.0013828278F, 0.008369446F, 0.041668274F, 0.16666521F, 0.49999994F, 1, 1});
}

Vec ExpOfRestLessOne(Vec rest, Accuracy accuracy) {
  const Vec curve = accuracy == Accuracy::kOfBf16
                        ? Polynomial(rest, {0.041748047F, 0.16748047F, 0.5F})
                        : Polynomial(rest, {1.97649e-04F, 0.0013933182F, 0.008333544F, 0.041666493F,
                                            0.16666666F, 0.5F});
  return MultiplyAdd(curve * rest, rest, rest);
}

// For x from -87 to 88.
Vec ExpInRange(Vec x) {
  const Reduced reduced = Reduce(x, kRounder);
  return IntAdd(ExpOfRest(reduced.rest), reduced.rounded << kMantissaBits);
}

// e^x * 2^shift. It gives a number for a NaN.
Vec ExpOfAny(Vec x, float shift = 0) {
  const Reduced reduced = Reduce(AtLeast(AtMost(x, kFarOut), -kFarOut), kWideRounder + shift);
  return TimesPowerOfTwo(ExpOfRest(reduced.rest), reduced.rounded);
}

// 2^(x * slope) within 1.1e-4, where that is from 2^-127 to 1.
Vec RoughPowerInRange(Vec x, float slope) {
  constexpr float kOffset = 0x1p23F + kExponentBias;
  const Vec whole = MultiplyAdd(x, slope, kOffset);
  const Vec fraction = MultiplyAdd(x, slope, kOffset - whole);
  return Polynomial(fraction, {0.054656982F, 0.2421875F, 0.6933594F, 1}) * (whole << kMantissaBits);
}

// 2^(x * slope + shift) within 1.1e-4, for a biased exponent of at most `largest`. It gives a
// number for a NaN.
Vec RoughPower(Vec x, float slope, float shift = 0, float largest = 255) {
  // Half below the biased exponent, so that rounding it to nearest takes its floor.
  const Vec exponent =
      AtMost(AtLeast(MultiplyAdd(x, slope, kExponentBias - 0.5F + shift), 0), largest);
  const Vec whole = Code::Emit(VectorOpcode::kRoundToUnsigned, {.c = exponent});
  // 2^(f + 1/2), among the cubics that are 1 at -1/2 and 2 at 1/2. Its coefficients are short, so
  // that no rounding spoils those two points.
  constexpr float kCubic = 1282 * 0x1p-14F;
  constexpr float kSquare = 1408 * 0x1p-12F;
  const Vec mantissa =
      Polynomial(exponent - ToFloat(whole), {kCubic, kSquare, 1 - kCubic / 4, 1.5F - kSquare / 4});
  return (mantissa * (whole << kMantissaBits)).Assuming({.has_short_nan = true});
}

// e^|x| / 2, and e^-|x| / 2 where that matters beside it.
std::pair<Vec, Vec> HalvesOfCosh(Vec x, Accuracy accuracy) {
  const Vec rising =
      accuracy == Accuracy::kOfF32 ? ExpOfAny(Abs(x), -1) : RoughPower(Abs(x), kLog2OfE, -1);
  return {rising, ReciprocalOfModerate(AtMost(rising, 0x1p60F), accuracy)};
}

// An odd function that rises to 1, given its ratio to the operand up to `end`.
Vec Saturating(Vec x, float end, std::initializer_list<float> ratio) {
  const Vec rising = Abs(Polynomial(AtMost(Abs(x), end), ratio) * x);
  return KeepingNan(x, WithSignOf(AtMost(rising, 1), x)).Assuming({.has_short_nan = true});
}

}  // namespace

// In two factors, since 2^n alone may be out of range where the result is not.
Vec TimesPowerOfTwo(Vec x, Vec rounded) {
  const Vec first = rounded >> 1 << kMantissaBits;
  return (x * first * IntSubtract(rounded << kMantissaBits, first))
      .Assuming({.has_short_nan = true});
}

Vec RoughExpOfNegative(Vec x, float scale) {
  const Vec power = RoughPowerInRange(AtLeast(x, -88 / scale), scale * kLog2OfE);
  return KeepingNan(x, power.Assuming({.has_short_nan = true}))
      .Assuming({.range = {0, 1, x.range().may_be_nan}, .is_approximate = true});
}

Vec Exp(Vec x, Accuracy accuracy) {
  return KeepingNan(x, accuracy == Accuracy::kOfF32 ? ExpOfAny(x) : RoughPower(x, kLog2OfE));
}

Vec Exp2(Vec x, Accuracy accuracy) {
  if (accuracy == Accuracy::kOfBf16) return KeepingNan(x, RoughPower(x, 1));
  const Vec limited = AtLeast(AtMost(x, 128), -128);
  const Vec rounded = limited + kWideRounder;
  const Vec power = Polynomial(
      limited + (kWideRounder - rounded),
      {1.5318394e-04F, 0.0013389587F, 0.009618506F, 0.0555036F, 0.24022648F, 0.6931472F, 1});
  return KeepingNan(x, TimesPowerOfTwo(power, rounded));
}

Vec ExpMinusOne(Vec x, Accuracy accuracy) {
  constexpr float kRounderOfHalf = kRounder + kExponentBias - 1;
  const auto [rounded, rest] = Reduce(AtLeast(AtMost(x, 89), -32), kRounderOfHalf);
  const Vec small = ExpOfRestLessOne(rest, accuracy);
  // Half of the power of two, which cannot overflow.
  const Vec half = rounded << kMantissaBits;
  const Vec large = MultiplyAdd(half, small, half + -0.5F) * 2.0F;
  return KeepingNan(x, WithSignOf(Where(IsZero(half ^ 0.5F), small, large), x));
}

Vec Logistic(Vec x, Accuracy accuracy) {
  if (accuracy == Accuracy::kOfBf16) {
    const Vec divisor = RoughPower(x, -kLog2OfE, 0, 254.4F) + 1.0F;
    // Newton's corrections would underflow before the reciprocal does.
    const Vec result = ReciprocalOfModerate(divisor * 0x1p-32F, accuracy) * 0x1p-32F;
    return KeepingNan(x, result.Assuming({.has_short_nan = true}));
  }
  const Vec tail = ExpOfAny(WithSignOf(x, -1.0F).Assuming({{.high = 0}}));
  // What rounding takes from the divisor would be an error as large as the exponential's.
  const Vec divisor = tail + 1.0F;
  const Vec lost = tail - (divisor + -1.0F);
  const Vec reciprocal = ReciprocalOfModerate(divisor, accuracy);
  const Vec dividend = Where(IsNegative(x), tail, 1.0F);
  const Vec first = dividend * reciprocal;
  const Vec rest = LessProduct(LessProduct(dividend, first, divisor), first, lost);
  return KeepingNan(x, MultiplyAdd(rest, reciprocal, first));
}

Vec Sinh(Vec x, Accuracy accuracy) {
  const auto [rising, reciprocal] = HalvesOfCosh(x, accuracy);
  const Vec square = x * x;
  const Vec curve =
      accuracy == Accuracy::kOfBf16
          ? Polynomial(square, {0.008560181F, 0.16662598F})
          : Polynomial(square, {2.7231872e-06F, 1.9848347e-04F, 0.0083333105F, 0.16666667F});
  const Vec size = Where(IsBelow(Abs(x), 1.0F), MultiplyAdd(curve * square, x, x),
                         MultiplyAdd(reciprocal, -0.25F, rising));
  return KeepingNan(x, WithSignOf(size.Assuming({.has_short_nan = true}), x));
}

Vec Cosh(Vec x, Accuracy accuracy) {
  const auto [rising, reciprocal] = HalvesOfCosh(x, accuracy);
  return KeepingNan(x, MultiplyAdd(reciprocal, 0.25F, rising).Assuming({.has_short_nan = true}));
}

Vec Tanh(Vec x, Accuracy accuracy) {
  // Within 1.5e-3. From 3.75 on, tanh is 1 in bf16.
  if (accuracy == Accuracy::kOfBf16) {
    return Saturating(x, 3.75F,
                      {-0.00056835241F, 0.011317611F, -0.086011291F, 0.31334564F, -0.51182336F,
                       0.03665161F, 0.99902344F});
  }
  const Vec size = AtMost(Abs(x), 16);
  const auto [rounded, rest] = Reduce(size + size, kRounder + kExponentBias);
  const Vec scale = rounded << kMantissaBits;
  const Vec growth = MultiplyAdd(scale, ExpOfRestLessOne(rest, accuracy), scale + -1.0F);
  return KeepingNan(x, WithSignOf(QuotientOfModerate(growth, growth + 2.0F), x));
}

Vec Erf(Vec x, Accuracy accuracy) {
  // Within 5e-4. From 2.5 on, erf is 1 in bf16.
  if (accuracy == Accuracy::kOfBf16) {
    return Saturating(x, 2.5F,
                      {0.0070495605F, -0.05355835F, 0.1161499F, 0.05291748F, -0.4169922F,
                       0.009361267F, 1.1279297F});
  }
  const Vec size = AtMost(Abs(x), 4);
  // The logarithm of erfc is this less 1, times the operand.
  const Vec decay = Polynomial(size, {-1.4433831e-05F, 3.5319067e-04F, -0.0037598498F, 0.023998534F,
                                      -0.10649902F, -0.6349996F, -0.12868436F});
  const Vec large = 1.0F - ExpInRange(MultiplyAdd(decay, size, -size));
  const Vec excess = Polynomial(size * size, {-5.925125e-04F, 0.0049806875F, -0.026758565F,
                                              0.11281618F, -0.3761248F, 0.12837915F});
  const Vec result = Where(IsBelow(size, 0.9375F), (excess + 1.0F) * size, large);
  return KeepingNan(x, WithSignOf(result, x));
}

Vec Erfc(Vec x) {
  // A fit of the logarithm keeps the tail's relative accuracy down to where it underflows.
  const Vec size = AtMost(Abs(x), 9.23F);
  const Vec logarithm =
      size * Polynomial(size, {-2.4832034e-06F, 9.8757773e-05F, -0.0016502787F, 0.01526344F,
                               -0.087828659F, -0.65370023F, -1.1223571F});
  const Vec tail = RoughPowerInRange(logarithm, kLog2OfE);
  return KeepingNan(x, Where(IsNegative(x), 2.0F - tail, tail).Assuming({.has_short_nan = true}));
}

Vec ExactGelu(Vec x) {
  // The normal distribution's log-odds, within 1.7e-3 up to 5.5. Beyond, 1 + erf has no digit left.
  const Vec slope =
      Polynomial(AtMost(x * x, 30.25F), {8.678622e-6F, -9.7014884e-4F, 0.075604046F, 1.5934153F});
  return x * Logistic(x * slope, Accuracy::kOfBf16);
}

Vec Gelu(Vec x) {
  // The normal distribution, less a half, within 6e-4: a polynomial in the distance to where it
  // ends. With no linear term it stays below a half, so the result lies between 0 and x.
  const Vec size = Abs(x);
  const Vec distance = AtMost(size + -3.3125F, 0);
  const Vec share =
      Polynomial(distance, {-0.0030059814F, -0.020324707F, -0.026428223F, -0.01939392F, 0, 0.5F});
  return MultiplyAdd(size, share, x * 0.5F);
}

}  // namespace tilewright::tensix::lanes
