// ApplyVectorOp.

#include <bit>

#include "backends/tensix/sim/vector_math.h"
#include "xla/float_formats.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/tensix/sim/vector_ops.cc"
#include "hwy/foreach_target.h"
// Only after foreach_target.h.
#include "backends/tensix/sim/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilewright::tensix::HWY_NAMESPACE {

struct LaneOperands {
  const uint32_t* a;
  const uint32_t* b;
  const uint32_t* c;
  uint32_t* result;
  int64_t lanes;
};

template <typename M>
HWY_INLINE Words OneWhere(M mask) {
  return hn::IfThenElseZero(hn::RebindMask(kWords, mask), Word(1));
}

// Floats, as integers in the same order.
HWY_INLINE Ints Rank(Words x) {
  return AsInts(x ^ hn::ShiftRight<1>(AsWords(hn::ShiftRight<31>(AsInts(x)))));
}

template <bool kLargest>
HWY_INLINE Words Extreme(Words a, Words b) {
  const Words chosen =
      hn::IfThenElse(hn::RebindMask(kWords, Rank(a) < Rank(b)), kLargest ? b : a, kLargest ? a : b);
  return hn::IfThenElse(IsNan(a), a, hn::IfThenElse(IsNan(b), b, chosen));
}

// Beside 2^23 a float has no fraction, so the sum does the rounding.
HWY_INLINE Floats RoundEven(Floats x) {
  const Floats limit = Float(0x1p23F);
  return hn::IfThenElse(hn::Abs(x) < limit, hn::CopySign(hn::Abs(x) + limit - limit, x), x);
}

HWY_INLINE Floats RoundDown(Floats x) {
  const Floats nearest = RoundEven(x);
  return hn::IfThenElse(nearest > x, nearest - Float(1), nearest);
}

HWY_INLINE Floats UintToFloat(Words x) {
  return hn::ConvertTo(kFloats, AsInts(hn::ShiftRight<16>(x))) * Float(0x1p16F) +
         hn::ConvertTo(kFloats, AsInts(x & Word(0xffff)));
}

HWY_INLINE Words FloatToInt(Words x) {
  return AsWords(hn::ConvertTo(kInts, AsFloats(hn::IfThenZeroElse(IsNan(x), x))));
}

HWY_INLINE Words FloatToUint(Words x) {
  const Floats positive = hn::IfThenElseZero(AsFloats(x) > Float(0), AsFloats(x));
  const Floats high = Float(0x1p31F);
  return hn::IfThenElse(hn::RebindMask(kWords, positive < high), FloatToInt(AsWords(positive)),
                        FloatToInt(AsWords(positive - high)) | Word(0x80000000));
}

template <typename Function>
void MapScalars(const LaneOperands& x, Function function) {
  for (int64_t i = 0; i < x.lanes; ++i) x.result[i] = function(x.a[i]);
}

// Loads of the operands that `function` ignores are optimized away.
template <typename Function>
HWY_INLINE void MapLanes(LaneOperands x, Function function) {
  for (int64_t i = 0; i < x.lanes; i += kLanes) {
    hn::Store(AsWords(function(hn::Load(kWords, x.a + i), hn::Load(kWords, x.b + i),
                               hn::Load(kWords, x.c + i))),
              kWords, x.result + i);
  }
}

// `a`, `b` and `c` are the operands' words, and `fa`, `fb` and `fc` the same as floats.
#define TILEWRIGHT_LANES(op, expression)                                                  \
  case VectorOp::op:                                                                      \
    return MapLanes(x, [](Words a, Words b, Words c) HWY_ATTR {                           \
      [[maybe_unused]] const Floats fa = AsFloats(a), fb = AsFloats(b), fc = AsFloats(c); \
      return (expression);                                                                \
    })

void ApplyOp(VectorOp op, const uint32_t* first, const uint32_t* second, const uint32_t* third,
             uint32_t* result, int64_t lanes) {
  const LaneOperands x{first, second, third, result, lanes};
  switch (op) {
    TILEWRIGHT_LANES(kAdd, fa + fb);
    TILEWRIGHT_LANES(kSubtract, fa - fb);
    TILEWRIGHT_LANES(kMultiply, fa * fb);
    TILEWRIGHT_LANES(kMultiplyAdd, Fma(fa, fb, fc));
    TILEWRIGHT_LANES(kMinimum, Extreme<false>(a, b));
    TILEWRIGHT_LANES(kMaximum, Extreme<true>(a, b));
    TILEWRIGHT_LANES(kNegate, a ^ Word(0x80000000));
    TILEWRIGHT_LANES(kAbs, a & Word(0x7fffffff));
    TILEWRIGHT_LANES(kCopySign, hn::CopySign(fa, fb));
    TILEWRIGHT_LANES(kLess, OneWhere(fa < fb));
    TILEWRIGHT_LANES(kLessEqual, OneWhere(fa <= fb));
    TILEWRIGHT_LANES(kEqual, OneWhere(fa == fb));
    TILEWRIGHT_LANES(kFloor, RoundDown(fa));
    TILEWRIGHT_LANES(kCeil, hn::Neg(RoundDown(hn::Neg(fa))));
    TILEWRIGHT_LANES(kRoundEven, RoundEven(fa));
    TILEWRIGHT_LANES(kRoundToBf16, RoundToBf16(a));
    TILEWRIGHT_LANES(kIntAdd, a + b);
    TILEWRIGHT_LANES(kIntSubtract, a - b);
    TILEWRIGHT_LANES(kIntMinimum, hn::Min(AsInts(a), AsInts(b)));
    TILEWRIGHT_LANES(kIntMaximum, hn::Max(AsInts(a), AsInts(b)));
    TILEWRIGHT_LANES(kIntLess, OneWhere(AsInts(a) < AsInts(b)));
    TILEWRIGHT_LANES(kUintLess, OneWhere(a < b));
    TILEWRIGHT_LANES(kIntEqual, OneWhere(a == b));
    TILEWRIGHT_LANES(kAnd, a & b);
    TILEWRIGHT_LANES(kOr, a | b);
    TILEWRIGHT_LANES(kXor, a ^ b);
    TILEWRIGHT_LANES(kNot, hn::Not(a));
    TILEWRIGHT_LANES(kShiftLeft, a << (b & Word(31)));
    TILEWRIGHT_LANES(kShiftRight, a >> (b & Word(31)));
    TILEWRIGHT_LANES(kShiftRightSigned, AsInts(a) >> AsInts(b & Word(31)));
    TILEWRIGHT_LANES(kSelect, hn::IfThenElse(a == Word(0), c, b));
    TILEWRIGHT_LANES(kIntToFloat, hn::ConvertTo(kFloats, AsInts(a)));
    TILEWRIGHT_LANES(kUintToFloat, UintToFloat(a));
    TILEWRIGHT_LANES(kFloatToInt, FloatToInt(a));
    TILEWRIGHT_LANES(kFloatToUint, FloatToUint(a));
    case VectorOp::kLeadingZeros:
      return MapScalars(x, [](uint32_t word) { return std::countl_zero(word); });
    case VectorOp::kRoundToF16:
      return MapScalars(x, [](uint32_t word) {
        return std::bit_cast<uint32_t>(F16ToFloat(FloatToF16(std::bit_cast<float>(word))));
      });
    case VectorOp::kLoad:
    case VectorOp::kStore:
    case VectorOp::kConstant:
    case VectorOp::kScalar:
    case VectorOp::kLaneRow:
    case VectorOp::kLaneColumn:
      return;
  }
}

#undef TILEWRIGHT_LANES

}  // namespace tilewright::tensix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewright::tensix {

HWY_EXPORT(ApplyOp);

void ApplyVectorOp(VectorOp op, const uint32_t* a, const uint32_t* b, const uint32_t* c,
                   uint32_t* result, int64_t lanes) {
  HWY_DYNAMIC_DISPATCH(ApplyOp)(op, a, b, c, result, lanes);
}

}  // namespace tilewright::tensix
#endif  // HWY_ONCE
