// The operations of vector routines that take several instructions. Each needs at most two
// registers beside its operands, one of which ends as its result.

#pragma once

#include "lanes.hpp"

namespace tw {

constexpr uint32_t kSign = 0x80000000;
constexpr uint32_t kInfinity = 0x7f800000;
constexpr uint32_t kNan = 0x7fc00000;

TW_INLINE Vec int_negate(Vec a) { return int_add(~a, 1); }
TW_INLINE Vec select(Vec a, Vec b, Vec c) { return if_zero(a, c, b); }

// Negative where the biased exponent is below `limit`, or at least `limit`.
TW_INLINE Vec exponent_below(Vec a, int32_t limit) { return int_add(exponent(a), -limit); }
TW_INLINE Vec exponent_from(Vec a, int32_t limit) { return ~exponent_below(a, limit); }

TW_INLINE Vec lane_row(int pass) {
  return int_add(twice_lane_number() >> 4, half_word(pass / 16 * 16 + pass / 2 % 4 * 4));
}

TW_INLINE Vec lane_column(int pass) {
  return int_add(twice_lane_number() << 28 >> 28, half_word(pass / 8 % 2 * 16 + pass % 2));
}

// Comparisons. SFPI's own go by the sign of a difference, which overflow and NaN both mislead.

TW_INLINE Vec minimum(Vec a, Vec b) {
  order(a, b);
  return if_nan(b, b, a);
}

TW_INLINE Vec maximum(Vec a, Vec b) {
  order(a, b);
  return if_nan(a, a, b);
}

TW_INLINE Vec less(Vec a, Vec b) {
  // Less one, the bits of a positive difference are those of a finite number with no sign.
  const Vec below = int_add(b - a, -1);
  const Vec is_finite = exponent_below(below, 255);
  return (~below & is_finite) >> 31;
}

TW_INLINE Vec or_equal(Vec result, Vec a, Vec b) {
  result = if_zero(a ^ b, 1, result);
  result = if_zero((a | b) << 1, 1, result);
  return if_nan(a, 0, result);
}
TW_INLINE Vec equal(Vec a, Vec b) { return or_equal(bits(0), a, b); }
TW_INLINE Vec less_equal(Vec a, Vec b) { return or_equal(less(a, b), a, b); }

// Negative where a < b. If their top bits differ, that of `decider` tells.
TW_INLINE Vec borrow(Vec a, Vec b, Vec decider) {
  const Vec difference = int_subtract(a, b);
  return if_negative(a ^ b, decider, difference);
}
TW_INLINE Vec int_less(Vec a, Vec b) { return borrow(a, b, a) >> 31; }
TW_INLINE Vec uint_less(Vec a, Vec b) { return borrow(a, b, b) >> 31; }
TW_INLINE Vec int_equal(Vec a, Vec b) { return leading_zeros(a ^ b) >> 5; }
TW_INLINE Vec int_minimum(Vec a, Vec b) { return if_negative(borrow(a, b, a), a, b); }
TW_INLINE Vec int_maximum(Vec a, Vec b) { return if_negative(borrow(a, b, a), b, a); }

// Shifts, by the low five bits of b.

TW_INLINE Vec shift_left(Vec a, Vec b) { return shift(a, b << 27 >> 27); }
TW_INLINE Vec shift_right(Vec a, Vec b) { return shift(a, int_negate(b << 27 >> 27)); }
TW_INLINE Vec shift_right(Vec a, unsigned b) { return a >> b; }

template <typename Places>
TW_INLINE Vec shift_right_signed(Vec a, Places b) {
  const Vec shifted = shift_right(if_negative(a, ~a, a), b);
  return if_negative(a, ~shifted, shifted);
}

// Rounding.

TW_INLINE Vec round_even(Vec a) {
  // Beside 2^23 a float has no fraction, so the sum does the rounding.
  Vec whole = abs(a) + 0x1p23F;
  whole = copy_sign(whole - 0x1p23F, a);
  return if_negative(exponent_from(a, 150), a, whole);
}

TW_INLINE Vec floor(Vec a) {
  const Vec nearest = round_even(a);
  return copy_sign(nearest - to_float((a - nearest) >> 31), a);
}

TW_INLINE Vec ceil(Vec a) {
  const Vec nearest = round_even(a);
  return copy_sign(nearest + to_float((nearest - a) >> 31), a);
}

TW_INLINE Vec round_to_f16(Vec a) {
  // Added to a power of two 13 places up, it keeps 10 bits; fewer below f16's least exponent.
  Vec power = int_add(exponent(a), 13) << 23;
  power = if_negative(exponent_below(a, 113), 126 << 23, power);
  Vec rounded = abs(a) + power;
  rounded = rounded - power;
  rounded = if_negative(exponent_from(a, 143), a, rounded);
  rounded = rounded * 0x1p112F;  // Overflows where f16 does.
  return copy_sign(rounded * 0x1p-112F, a);
}

// Conversions.

TW_INLINE Vec int_to_float(Vec a) {
  const Vec magnitude = int_abs(a);
  return copy_sign(if_negative(magnitude, 0x4f000000, to_float(magnitude)), a);
}

TW_INLINE Vec uint_to_float(Vec a) {
  const Vec high = to_float(a >> 16) * 0x1p16F;
  return high + to_float(a << 16 >> 16);
}

// The whole part of the magnitude, or `saturated` from 2^`width` on.
TW_INLINE Vec truncate(Vec a, int32_t width, uint32_t saturated) {
  const Vec places = int_add(exponent(a), -150);
  Vec whole = shift(significand(a), places);
  whole = if_negative(exponent_below(a, 127), 0, whole);
  whole = if_negative(exponent_from(a, 127 + width), saturated, whole);
  return if_nan(a, 0, whole);
}

TW_INLINE Vec float_to_uint(Vec a) { return if_negative(a, 0, truncate(a, 32, ~0U)); }

TW_INLINE Vec float_to_int(Vec a) {
  Vec whole = truncate(a, 31, kSign);
  whole = if_negative(a, int_negate(whole), whole);
  return if_negative(~a & whole, ~kSign, whole);
}

}  // namespace tw
