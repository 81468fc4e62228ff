// ApplyVectorFunction. Floats are worked out as doubles, to well within half a unit of their own
// last place. The functions that models use most are vectorized, and the rest come from libm.

#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "backends/tensix/sim/vector_math.h"
#include "xla/float_formats.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/tensix/sim/vector_functions.cc"
#include "hwy/foreach_target.h"
// Only after foreach_target.h.
#include "backends/tensix/sim/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilewright::tensix::HWY_NAMESPACE {

using DoubleTag = hn::CappedTag<double, 8>;
using Doubles = hn::Vec<DoubleTag>;
constexpr DoubleTag kDoubles;
constexpr hn::Rebind<uint64_t, DoubleTag> kDoubleBits;

HWY_INLINE Doubles Double(double value) { return hn::Set(kDoubles, value); }

// Lets a NaN through.
HWY_INLINE Doubles Limit(Doubles x, double bound) {
  return hn::IfThenElse(hn::Abs(x) > Double(bound), hn::CopySign(Double(bound), x), x);
}

// The highest power comes first.
template <size_t kCount>
HWY_INLINE Doubles Polynomial(Doubles x, const double (&coefficients)[kCount]) {
  Doubles sum = Double(coefficients[0]);
#pragma GCC unroll 32
  for (size_t i = 1; i < kCount; ++i) sum = Fma(sum, x, Double(coefficients[i]));
  return sum;
}

// e^x - `less`, as 2^n * (e^r - 1) + (2^n - less), which does not cancel near 0.
HWY_INLINE Doubles ExpLess(Doubles x, double less) {
  constexpr double kTaylor[] = {1. / 40320, 1. / 5040, 1. / 720, 1. / 120,
                                1. / 24,    1. / 6,    1. / 2,   1};
  // Adding this rounds to an integer, and leaves it with a double's bias in the lowest bits.
  const Doubles shifter = Double(0x1.8p52 + 1023);
  x = Limit(x, 200);
  const Doubles shifted = Fma(x, Double(std::numbers::log2e), shifter);
  const Doubles r = Fma(shifted - shifter, Double(-std::numbers::ln2), x);
  const Doubles power = hn::BitCast(kDoubles, hn::ShiftLeft<52>(hn::BitCast(kDoubleBits, shifted)));
  return Fma(power, r * Polynomial(r, kTaylor), power - Double(less));
}

HWY_INLINE Doubles Tanh(Doubles x) {
  const Doubles grown = ExpLess(hn::Abs(x + x), 1);
  return hn::CopySign(grown / (grown + Double(2)), x);
}

// With x = 2^n * m and m near 1, log m = 2 atanh((m - 1) / (m + 1)).
HWY_INLINE Doubles Log(Doubles x) {
  constexpr double kAtanh[] = {2. / 11, 2. / 9, 2. / 7, 2. / 5, 2. / 3, 2};
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const auto bits = hn::BitCast(kDoubleBits, x);
  const auto biased = hn::ShiftRight<52>(hn::BitCast(kDoubleBits, x * Double(std::numbers::sqrt2)));
  const Doubles m =
      hn::BitCast(kDoubles, bits - hn::ShiftLeft<52>(biased - hn::Set(kDoubleBits, 1023)));
  const Doubles n = (hn::BitCast(kDoubles, biased) | Double(0x1p52)) - Double(0x1p52 + 1023);
  const Doubles s = (m - Double(1)) / (m + Double(1));
  const Doubles finite = Fma(n, Double(std::numbers::ln2), s * Polynomial(s * s, kAtanh));
  const Doubles positive = hn::IfThenElse(x < Double(kInfinity), finite, x);
  return hn::IfThenElse(x > Double(0), positive,
                        hn::IfThenElse(x == Double(0), Double(-kInfinity),
                                       Double(std::numeric_limits<double>::quiet_NaN())));
}

// A Chebyshev fit of erf(x) / x in x^2 / 8 - 1, good to 3e-9. Beyond 4, erf rounds to 1.
HWY_INLINE Doubles Erf(Doubles x) {
  constexpr double kFit[] = {-2.467088126889e-04, 5.964250683703e-04,  -3.243026349279e-04,
                             6.166107368626e-04,  -2.911838903389e-03, 5.577363644869e-03,
                             -8.382074228693e-03, 1.390814624316e-02,  -2.256359765815e-02,
                             3.321700108422e-02,  -4.574400174303e-02, 5.985599358403e-02,
                             -7.473053609699e-02, 9.021204267185e-02,  -1.077102893794e-01,
                             1.316750014569e-01,  -1.765762358731e-01, 3.535309963616e-01};
  x = Limit(x, 4);
  return x * Polynomial(Fma(x * x, Double(0.125), Double(-1)), kFit);
}

template <typename Function>
HWY_INLINE void MapDoubles(Tile& a, Function function) {
  const hn::Rebind<float, DoubleTag> floats;
  const hn::Rebind<uint32_t, DoubleTag> words;
  for (size_t i = 0; i < kTileElements; i += hn::Lanes(kDoubles)) {
    const Doubles x = hn::PromoteTo(kDoubles, hn::BitCast(floats, hn::Load(words, a.words + i)));
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
    // These targets' DemoteTo saturates where it should overflow.
    double results[hn::MaxLanes(kDoubles)];
    hn::StoreU(function(x), kDoubles, results);
    for (size_t j = 0; j < hn::Lanes(kDoubles); ++j)
      a.words[i + j] = std::bit_cast<uint32_t>(static_cast<float>(results[j]));
#else
    hn::Store(hn::BitCast(words, hn::DemoteTo(floats, function(x))), words, a.words + i);
#endif
  }
}

template <typename Function>
HWY_INLINE void MapFloats(Tile& a, const Tile& b, Function function) {
  for (int64_t i = 0; i < kTileElements; i += kLanes) {
    const Floats result =
        function(AsFloats(hn::Load(kWords, a.words + i)), AsFloats(hn::Load(kWords, b.words + i)));
    hn::Store(AsWords(result), kWords, a.words + i);
  }
}

// Returns whether the function is one of the vectorized.
bool ApplyCommonFunction(VectorFunction function, Tile& a, const Tile& b) {
  switch (function) {
    case VectorFunction::kExp:
      MapDoubles(a, [](Doubles x) HWY_ATTR { return ExpLess(x, 0); });
      return true;
    case VectorFunction::kExpMinusOne:
      MapDoubles(a, [](Doubles x) HWY_ATTR { return hn::CopySign(ExpLess(x, 1), x); });
      return true;
    case VectorFunction::kLogistic:
      MapDoubles(a, [](Doubles x) HWY_ATTR { return Double(1) / ExpLess(hn::Neg(x), -1); });
      return true;
    case VectorFunction::kTanh:
      MapDoubles(a, [](Doubles x) HWY_ATTR { return Tanh(x); });
      return true;
    case VectorFunction::kLog:
      MapDoubles(a, [](Doubles x) HWY_ATTR { return Log(x); });
      return true;
    case VectorFunction::kErf:
      MapDoubles(a, [](Doubles x) HWY_ATTR { return Erf(x); });
      return true;
    case VectorFunction::kRsqrt:
      MapDoubles(a, [](Doubles x) HWY_ATTR { return Double(1) / hn::Sqrt(x); });
      return true;
    case VectorFunction::kSqrt:
      MapFloats(a, a, [](Floats x, Floats /*y*/) HWY_ATTR { return hn::Sqrt(x); });
      return true;
    case VectorFunction::kReciprocal:
      MapFloats(a, a, [](Floats x, Floats /*y*/) HWY_ATTR { return Float(1) / x; });
      return true;
    case VectorFunction::kDivide:
      MapFloats(a, b, [](Floats x, Floats y) HWY_ATTR { return x / y; });
      return true;
    default:
      return false;
  }
}

}  // namespace tilewright::tensix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewright::tensix {
namespace {

double OfFloats(VectorFunction function, double x, double y) {
  switch (function) {
    case VectorFunction::kLogPlusOne:
      return std::log1p(x);
    case VectorFunction::kCbrt:
      return std::cbrt(x);
    case VectorFunction::kSin:
      return std::sin(x);
    case VectorFunction::kCos:
      return std::cos(x);
    case VectorFunction::kTan:
      return std::tan(x);
    case VectorFunction::kAsin:
      return std::asin(x);
    case VectorFunction::kAcos:
      return std::acos(x);
    case VectorFunction::kSinh:
      return std::sinh(x);
    case VectorFunction::kCosh:
      return std::cosh(x);
    case VectorFunction::kAsinh:
      return std::asinh(x);
    case VectorFunction::kAcosh:
      return std::acosh(x);
    case VectorFunction::kAtanh:
      return std::atanh(x);
    case VectorFunction::kRemainder:
      return std::fmod(x, y);
    case VectorFunction::kPower:
      return std::pow(x, y);
    default:
      return std::atan2(x, y);
  }
}

uint32_t OfWords(VectorFunction function, uint32_t a, uint32_t b) {
  // In 64 bits, INT_MIN / -1 does not overflow.
  const int64_t signed_a = static_cast<int32_t>(a);
  const int64_t signed_b = static_cast<int32_t>(b);
  switch (function) {
    case VectorFunction::kF16ToBits:
      return FloatToF16(std::bit_cast<float>(a));
    case VectorFunction::kBitsToF16:
      return std::bit_cast<uint32_t>(F16ToFloat(a));
    case VectorFunction::kIntMultiply:
      return a * b;
    case VectorFunction::kUintMultiplyHigh:
      return uint64_t{a} * b >> 32;
    case VectorFunction::kIntDivide:
      return b == 0 ? ~0U : signed_a / signed_b;
    case VectorFunction::kIntRemainder:
      return b == 0 ? a : signed_a % signed_b;
    case VectorFunction::kUintDivide:
      return b == 0 ? ~0U : a / b;
    case VectorFunction::kUintRemainder:
      return b == 0 ? a : a % b;
    default:
      return std::bit_cast<uint32_t>(
          static_cast<float>(OfFloats(function, std::bit_cast<float>(a), std::bit_cast<float>(b))));
  }
}

}  // namespace

HWY_EXPORT(ApplyCommonFunction);

void ApplyVectorFunction(VectorFunction function, Tile& a, const Tile& b) {
  if (HWY_DYNAMIC_DISPATCH(ApplyCommonFunction)(function, a, b)) return;
  for (int i = 0; i < kTileElements; ++i) a.words[i] = OfWords(function, a.words[i], b.words[i]);
}

}  // namespace tilewright::tensix
#endif  // HWY_ONCE
