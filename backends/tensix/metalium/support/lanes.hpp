// The vector unit's own instructions, on 32 lanes of 32 bits that may be floats or integers.
//
// SFPI has eight registers and cannot spill them. So constants load where they are used, and code
// built on this file is written in short statements, whose order is that of the instructions. A
// struct of vectors is never const, since the compiler would then keep it in memory.

#pragma once

#include <cstdint>

#include "sfpi.h"

#define TW_INLINE inline __attribute__((always_inline))

namespace tw {

struct Vec {
  TW_INLINE Vec(const sfpi::__vBase& value) : raw(value.get()) {}
  TW_INLINE explicit Vec(sfpi::__rvtt_vec_t value) : raw(value) {}

  TW_INLINE sfpi::vFloat f() const { return sfpi::vFloat(raw); }
  TW_INLINE sfpi::vInt i() const { return sfpi::vInt(raw); }
  TW_INLINE sfpi::vUInt u() const { return sfpi::vUInt(raw); }

  sfpi::__rvtt_vec_t raw;
};

TW_INLINE Vec bits(uint32_t word) { return sfpi::vUInt(word); }
TW_INLINE Vec number(float value) { return sfpi::vFloat(value); }

// The compiler replays instructions that look alike, even if a field that is known only at run time
// differs. So slots and passes are always constants, and such a value is loaded by instructions
// that each stand alone.
TW_INLINE Vec half_word(uint16_t value) {
  asm volatile("");
  Vec loaded = sfpi::vUInt(value);
  asm volatile("");
  return loaded;
}

TW_INLINE Vec scalar(uint32_t word) {
  Vec high = half_word(word >> 16).u() << 16;
  return high.i() | half_word(word).i();
}

// These take none of the eight registers.
TW_INLINE Vec zero() { return sfpi::vFloat(sfpi::vConst0); }
TW_INLINE Vec one() { return sfpi::vFloat(sfpi::vConst1); }
TW_INLINE Vec minus_one() { return sfpi::vFloat(sfpi::vConstNeg1); }
TW_INLINE Vec twice_lane_number() { return sfpi::vInt(sfpi::vConstTileId); }

// The three constant registers.
template <int index>
TW_INLINE void keep(Vec value) {
  __builtin_rvtt_sfpconfig_v(value.raw, sfpi::CREG_IDX_PRGM1 + index);
}
template <int index>
TW_INLINE Vec kept() {
  return Vec(__builtin_rvtt_sfpassignlreg(sfpi::CREG_IDX_PRGM1 + index));
}

// Floats. All are the one multiply-add, so that the compiler fuses nothing more. It flushes
// subnormals, and keeps only a few bits of a product beyond the first 24.
TW_INLINE Vec multiply_add(Vec a, Vec b, Vec c) {
  return Vec(__builtin_rvtt_sfpmad(a.raw, b.raw, c.raw, 0));
}
TW_INLINE Vec multiply_add(Vec a, float b, Vec c) { return multiply_add(a, number(b), c); }
TW_INLINE Vec multiply_add(Vec a, Vec b, float c) { return multiply_add(a, b, number(c)); }
TW_INLINE Vec operator+(Vec a, Vec b) { return multiply_add(a, one(), b); }
TW_INLINE Vec operator-(Vec a, Vec b) { return multiply_add(b, minus_one(), a); }
TW_INLINE Vec operator*(Vec a, Vec b) { return multiply_add(a, b, zero()); }
TW_INLINE Vec operator+(Vec a, float b) { return a + number(b); }
TW_INLINE Vec operator-(Vec a, float b) { return a + number(-b); }
TW_INLINE Vec operator*(Vec a, float b) { return a * number(b); }

// The parts of a float.
TW_INLINE Vec negate(Vec a) { return -a.f(); }
TW_INLINE Vec abs(Vec a) { return sfpi::setsgn(a.f(), 0); }
TW_INLINE Vec copy_sign(Vec a, Vec b) { return sfpi::setsgn(a.f(), b.i()); }
TW_INLINE Vec exponent(Vec a) { return sfpi::exexp_nodebias(a.f()); }  // With its bias.
TW_INLINE Vec significand(Vec a) { return sfpi::exman8(a.f()); }       // With its hidden bit.
TW_INLINE Vec with_exponent(Vec a, Vec biased) { return sfpi::setexp(a.f(), biased.i()); }
TW_INLINE Vec with_exponent(Vec a, uint32_t biased) { return sfpi::setexp(a.f(), biased); }

// From a sign and a magnitude.
TW_INLINE Vec to_float(Vec a) { return sfpi::int32_to_float(a.i(), 0); }
// As the packer does: ties go away from zero.
TW_INLINE Vec round_to_bf16(Vec a) { return sfpi::float_to_fp16b(a.f(), 0); }
// Leaves the smaller float in `a`. A NaN lies beyond the infinity of its sign. The compiler does
// not know that a swap writes its operands, so it gets copies that nothing else reads.
TW_INLINE void order(Vec& a, Vec& b) {
  sfpi::vFloat low = __builtin_rvtt_sfpmov(a.raw, 0);
  sfpi::vFloat high = __builtin_rvtt_sfpmov(b.raw, 0);
  sfpi::vec_min_max(low, high);
  a = low;
  b = high;
}

// Integers.
TW_INLINE Vec int_add(Vec a, Vec b) { return a.i() + b.i(); }
TW_INLINE Vec int_add(Vec a, int32_t b) { return a.i() + b; }
TW_INLINE Vec int_subtract(Vec a, Vec b) { return a.i() - b.i(); }
TW_INLINE Vec int_abs(Vec a) { return sfpi::abs(a.i()); }
TW_INLINE Vec leading_zeros(Vec a) { return sfpi::lz(a.i()); }
TW_INLINE Vec operator&(Vec a, Vec b) { return a.i() & b.i(); }
TW_INLINE Vec operator|(Vec a, Vec b) { return a.i() | b.i(); }
TW_INLINE Vec operator^(Vec a, Vec b) { return a.i() ^ b.i(); }
TW_INLINE Vec operator~(Vec a) { return ~a.i(); }
TW_INLINE Vec operator<<(Vec a, unsigned places) { return a.u() << places; }
TW_INLINE Vec operator>>(Vec a, unsigned places) { return a.u() >> places; }
// To the left, or by a negative amount to the right.
TW_INLINE Vec shift(Vec a, Vec places) { return a.u() << places.i(); }

// Choices. `then` is a vector, or a word that needs no register.
TW_INLINE void assign(sfpi::vUInt& target, Vec value) { target = value.u(); }
TW_INLINE void assign(sfpi::vUInt& target, uint32_t word) { target = sfpi::vUInt(word); }

// clang-format off
template <typename Then>
TW_INLINE Vec if_negative(Vec test, Then then, Vec otherwise) {  // By the top bit.
  sfpi::vUInt result = otherwise.u();
  v_if (test.i() < 0) { assign(result, then); } v_endif;
  return result;
}

template <typename Then>
TW_INLINE Vec if_zero(Vec test, Then then, Vec otherwise) {  // By all the bits.
  sfpi::vUInt result = otherwise.u();
  v_if (test.i() == 0) { assign(result, then); } v_endif;
  return result;
}

template <typename Then>
TW_INLINE Vec if_nan(Vec test, Then then, Vec otherwise) {
  sfpi::vUInt result = otherwise.u();
  v_if (exponent(test).i() == 255) {
    v_if (sfpi::exman9(test.f()) != 0) { assign(result, then); } v_endif;
  } v_endif;
  return result;
}
// clang-format on

// The lanes are four rows of eight.
TW_INLINE Vec rotate_rows(Vec a) { return Vec(sfpi::subvec_shflror1(a.f())); }

// DST. A tile takes 32 passes: by faces, then by groups of four rows, then the even columns and the
// odd. Slots and passes count from where the vector unit is.
constexpr int kPasses = 32;
constexpr int kOddColumns = 1;
constexpr int kNextRows = 2;
constexpr int kRightFace = 8;
constexpr int kLowerFace = 16;

// SFPI's own loads and stores take integers for a sign and a magnitude.
enum class Width : uint8_t { kBf16 = 2, kWord = 4, kHalfWord = 6 };
constexpr Width kDstWidth = DST_ACCUM_MODE ? Width::kWord : Width::kBf16;

template <Width width = kDstWidth>
TW_INLINE Vec load(int slot, int pass = 0) {
  return Vec(__builtin_rvtt_sfpload(static_cast<int>(width), sfpi::SFPLOAD_ADDR_MODE_NOINC,
                                    2 * (slot * kPasses + pass)));
}

template <Width width = kDstWidth>
TW_INLINE void store(Vec value, int slot, int pass = 0) {
  if constexpr (width == Width::kBf16) value = round_to_bf16(value);
  __builtin_rvtt_sfpstore(value.raw, static_cast<int>(width), sfpi::SFPSTORE_ADDR_MODE_NOINC,
                          2 * (slot * kPasses + pass));
}

// Fills each of the face's four groups of rows with one row of the first group. No vector may be
// live: SFPI's own transposition hides from the compiler that it writes, so this is issued by hand.
TW_INLINE void repeat_rows() {
  constexpr int kMode = static_cast<int>(kDstWidth);
  TTI_SFPLOAD(0, kMode, sfpi::SFPLOAD_ADDR_MODE_NOINC, 0);
  TTI_SFPLOAD(1, kMode, sfpi::SFPLOAD_ADDR_MODE_NOINC, 0);
  TTI_SFPLOAD(2, kMode, sfpi::SFPLOAD_ADDR_MODE_NOINC, 0);
  TTI_SFPLOAD(3, kMode, sfpi::SFPLOAD_ADDR_MODE_NOINC, 0);
  TTI_SFPTRANSP(0, 0, 0, 0);
  TTI_SFPSTORE(0, kMode, sfpi::SFPSTORE_ADDR_MODE_NOINC, 0);
  TTI_SFPSTORE(1, kMode, sfpi::SFPSTORE_ADDR_MODE_NOINC, 2 * kNextRows);
  TTI_SFPSTORE(2, kMode, sfpi::SFPSTORE_ADDR_MODE_NOINC, 4 * kNextRows);
  TTI_SFPSTORE(3, kMode, sfpi::SFPSTORE_ADDR_MODE_NOINC, 6 * kNextRows);
}

TW_INLINE void next_pass() { sfpi::dst_reg++; }

template <int passes>
TW_INLINE void skip() {
  if constexpr (passes > 4) skip<passes - 4>();  // The instruction takes no long step.
  sfpi::dst_reg += passes > 4 ? 4 : passes;
}

}  // namespace tw
