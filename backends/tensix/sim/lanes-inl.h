// What the vectorized files share. Highway includes it once for each instruction set.

#if defined(TILEWRIGHT_BACKENDS_TENSIX_SIM_LANES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWRIGHT_BACKENDS_TENSIX_SIM_LANES_INL_H_
#undef TILEWRIGHT_BACKENDS_TENSIX_SIM_LANES_INL_H_
#else
#define TILEWRIGHT_BACKENDS_TENSIX_SIM_LANES_INL_H_
#endif

#include <cmath>
#include <cstdint>

#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace tilewright::tensix::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// At most a row of a face.
using WordTag = hn::CappedTag<uint32_t, 16>;
using Words = hn::Vec<WordTag>;
using Ints = hn::Vec<hn::Rebind<int32_t, WordTag>>;
using Floats = hn::Vec<hn::Rebind<float, WordTag>>;
inline constexpr WordTag kWords;
inline constexpr hn::Rebind<int32_t, WordTag> kInts;
inline constexpr hn::Rebind<float, WordTag> kFloats;
inline constexpr int64_t kLanes = hn::MaxLanes(kWords);

HWY_INLINE Words Word(uint32_t value) { return hn::Set(kWords, value); }
HWY_INLINE Floats Float(float value) { return hn::Set(kFloats, value); }
HWY_INLINE Floats AsFloats(Words words) { return hn::BitCast(kFloats, words); }
HWY_INLINE Ints AsInts(Words words) { return hn::BitCast(kInts, words); }
template <typename V>
HWY_INLINE Words AsWords(V vector) {
  return hn::BitCast(kWords, vector);
}

HWY_INLINE hn::Mask<WordTag> IsNan(Words x) {
  return hn::RebindMask(kWords, AsInts(x & Word(0x7fffffff)) > AsInts(Word(0x7f800000)));
}

// Rounded once, also where the host has no such instruction.
template <typename V>
HWY_INLINE V Fma(V a, V b, V c) {
#if HWY_NATIVE_FMA && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  return hn::MulAdd(a, b, c);
#else
  const hn::DFromV<V> tag;
  hn::TFromV<V> lanes[3][hn::MaxLanes(tag)];
  hn::StoreU(a, tag, lanes[0]);
  hn::StoreU(b, tag, lanes[1]);
  hn::StoreU(c, tag, lanes[2]);
  for (size_t i = 0; i < hn::Lanes(tag); ++i)
    lanes[0][i] = std::fma(lanes[0][i], lanes[1][i], lanes[2][i]);
  return hn::LoadU(tag, lanes[0]);
#endif
}

// To nearest even. A NaN keeps its upper half, unless that alone would be an infinity.
HWY_INLINE Words RoundToBf16(Words x) {
  const Words rounded = x + Word(0x7fff) + (hn::ShiftRight<16>(x) & Word(1));
  const Words nan = hn::IfThenElse((x & Word(0x7f0000)) == Word(0), x | Word(0x400000), x);
  return hn::IfThenElse(IsNan(x), nan, rounded) & Word(0xffff0000);
}

}  // namespace tilewright::tensix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TILEWRIGHT_BACKENDS_TENSIX_SIM_LANES_INL_H_
