// The vector functions on integers and on the bits of an f16.

#pragma once

#include "functions.hpp"

namespace tw {

// Wormhole multiplies only floats, so a word is cut into three digits of 11 bits.
template <int place>
TW_INLINE Vec digit(Vec a) {
  if constexpr (place == 0) return to_float(a << 21 >> 21);
  if constexpr (place == 1) return to_float(a << 10 >> 21);
  if constexpr (place == 2) return to_float(a >> 22);
}

// The sum of the digits' products at one place. It is below 2^23, and so is exact above that.
template <int place, int... of_a>
TW_INLINE Vec column(Operand a, Operand b) {
  Vec sum = number(0x1p23F);
  ((sum = multiply_add(digit<of_a>(a), digit<place - of_a>(b), sum)), ...);
  return sum << 9 >> 9;
}

TW_INLINE Vec int_multiply(Operand a, Operand b) {
  Vec sum = column<2, 0, 1, 2>(a, b) << 11;
  sum = int_add(sum, column<1, 0, 1>(a, b)) << 11;
  return int_add(sum, column<0, 0>(a, b));
}

TW_INLINE Vec uint_multiply_high(Operand a, Operand b) {
  Vec sum = column<0, 0>(a, b) >> 11;
  sum = int_add(sum, column<1, 0, 1>(a, b)) >> 11;
  sum = int_add(sum, column<2, 0, 1, 2>(a, b)) >> 10;
  sum = int_add(sum, column<3, 1, 2>(a, b) << 1);
  return int_add(sum, column<4, 2>(a, b) << 12);
}

struct Division {
  Vec quotient;
  Vec remainder;
};

// A bit at a time. The quotient moves in from the right as the dividend moves out.
TW_INLINE Division long_division(Vec a, Vec b) {
  Vec rest = bits(0);
#pragma GCC unroll 1
  for (int place = 0; place < 32; ++place) {
    rest = (rest << 1) | (a >> 31);
    const Vec fits = ~borrow(rest, b, b);
    rest = if_negative(fits, int_subtract(rest, b), rest);
    a = (a << 1) | (fits >> 31);
  }
  return {a, rest};
}

TW_INLINE Vec uint_divide(Operand a, Operand b) { return long_division(a, b).quotient; }
TW_INLINE Vec uint_remainder(Operand a, Operand b) { return long_division(a, b).remainder; }

TW_INLINE Vec int_divide(Operand a, Operand b) {
  Vec result = long_division(int_abs(a), int_abs(b)).quotient;
  result = if_negative(Vec(a) ^ Vec(b), int_negate(result), result);
  return if_zero(b, ~0U, result);
}

TW_INLINE Vec int_remainder(Operand a, Operand b) {
  const Vec result = long_division(int_abs(a), int_abs(b)).remainder;
  return if_negative(a, int_negate(result), result);
}

// f32's bias less f16's.
constexpr int32_t kBiasGap = 112;

TW_INLINE Vec encode_f16(Vec x) {
  x = round_to_f16(x);
  Vec result = int_add(abs(x) >> 13, -(kBiasGap << 10));
  // Beside 0.5, the last place is the least subnormal.
  result = if_negative(exponent_below(x, 113), (abs(x) + 0.5F) << 21 >> 21, result);
  result = if_negative(exponent_from(x, 143), 0x7c00, result);
  return if_nan(x, 0x7e00, result) | (x >> 31 << 15);
}

TW_INLINE Vec decode_f16(Vec x) {
  const Vec magnitude = x << 17 >> 17;
  Vec result = int_add(magnitude << 13, kBiasGap << 23);
  result = if_negative(exponent_from(result, 143), with_exponent(result, 255), result);
  result = if_zero(magnitude >> 10, to_float(magnitude) * 0x1p-24F, result);
  return copy_sign(result, x << 16);
}

TW_INLINE Vec f16_to_bits(Operand x) { return encode_f16(x); }
TW_INLINE Vec bits_to_f16(Operand x) { return decode_f16(x); }

}  // namespace tw
