// The vector functions. Metalium's own are not accurate to f32, and it lacks many of these.
// Polynomials are Taylor's unless they say otherwise.

#pragma once

#include "operations.hpp"

namespace tw {

// An operand that stays in DST, and takes a register only where it is read.
struct Operand {
  TW_INLINE operator Vec() const { return load(slot); }

  int slot;
};

constexpr uint32_t kOne = 0x3f800000;
constexpr float kPi = 3.14159265358979F;
// In two parts, so that the first times an exponent is exact.
constexpr float kLn2High = 0x1.63p-1F;
constexpr float kLn2Low = static_cast<float>(0.6931471805599453 - 0x1.63p-1);
// A sum with this is whole, and has the integer in its low bits.
constexpr float kRounder = 0x1.8p23F;

// The highest power comes first.
template <typename... Rest>
TW_INLINE Vec polynomial(Vec x, float first, Rest... rest) {
  Vec sum = number(first);
  ((sum = multiply_add(sum, x, rest)), ...);
  return sum;
}

// Two of these have an exact product.
TW_INLINE Vec first_12_bits(Vec x) { return x >> 12 << 12; }

// Also replaces a NaN.
TW_INLINE Vec limit_magnitude(Vec x, float most) {
  Vec low = abs(x);
  Vec high = number(most);
  order(low, high);
  return copy_sign(low, x);
}

// x * 2^n, of a normal x.
TW_INLINE Vec scale(Vec x, Vec n) {
  const Vec biased = int_add(exponent(x), n);
  x = if_negative(int_add(biased, -1), 0, with_exponent(x, biased));
  return if_negative(~int_add(biased, -255), kInfinity, x);
}

// Zero where x is zero, subnormal, infinite or NaN.
TW_INLINE Vec is_normal(Vec x) { return int_add(exponent(x), 1) >> 1 << 25; }

TW_INLINE Vec relu(Operand x) { return maximum(x, zero()); }

// Division and roots.

// 1 / x within an ulp, if that is well inside the normal range. Subtracting the bits from a
// constant negates the exponent, and Newton's steps do the rest.
TW_INLINE Vec inverse(Vec x) {
  Vec y = int_subtract(bits(0x7ef30000), x);
  y = multiply_add(y, multiply_add(negate(x), y, one()), y);
  y = multiply_add(y, multiply_add(negate(x), y, one()), y);
  return multiply_add(y, multiply_add(negate(x), y, one()), y);
}

// a / b, likewise: 12 bits of it, and then the quotient of the exact remainder.
TW_INLINE Vec quotient(Vec a, Vec b) {
  const Vec reciprocal = inverse(b);
  const Vec head = first_12_bits(a * reciprocal);
  const Vec b_head = first_12_bits(b);
  b = b_head - b;
  a = multiply_add(negate(b_head), head, a);
  a = multiply_add(b, head, a);
  return multiply_add(a, reciprocal, head);
}

template <typename A, typename B>
TW_INLINE Vec divide_any(A a, B b) {
  const Vec divisor = with_exponent(abs(b), 127);
  Vec result = quotient(with_exponent(abs(a), 127), divisor);
  result = scale(result, int_subtract(exponent(a), exponent(b)));
  // If either is special, a product gives the answer, once b's zero and infinity change places.
  Vec special = if_zero(abs(b) ^ bits(kInfinity), 0, b);
  special = if_zero(exponent(b), kInfinity, special);
  special = special * a;
  result = if_zero(is_normal(a), special, result);
  result = if_zero(is_normal(b), special, result);
  return copy_sign(result, Vec(a) ^ Vec(b));
}
TW_INLINE Vec divide(Operand a, Operand b) { return divide_any(a, b); }
TW_INLINE Vec reciprocal(Operand x) { return divide_any(one(), x); }

// x is m * 4^n, with m in [1, 4).
TW_INLINE Vec root_part(Vec x) { return with_exponent(x, int_add(~exponent(x) << 31 >> 31, 127)); }
TW_INLINE Vec root_exponent(Vec x) { return int_add(int_add(exponent(x), 1) >> 1, -64) << 23; }

TW_INLINE Vec inverse_root(Vec m) {
  Vec y = int_subtract(bits(0x5f370000), m >> 1);
  const Vec half = m * -0.5F;
  y = multiply_add(y, multiply_add(half * y, y, 0.5F), y);
  y = multiply_add(y, multiply_add(half * y, y, 0.5F), y);
  return multiply_add(y, multiply_add(half * y, y, 0.5F), y);
}

// The result of a root at zero, at infinity, and where it has none.
TW_INLINE Vec with_root_limits(Vec x, Vec result, uint32_t at_zero, uint32_t at_infinity) {
  result = if_negative(exponent_from(x, 255), at_infinity, result);
  result = if_negative(x, kNan, result);
  result = if_nan(x, kNan, result);
  return if_zero(exponent(x), copy_sign(bits(at_zero), x), result);
}

TW_INLINE Vec square_root(Vec x) {
  Vec m = root_part(x);
  Vec y = inverse_root(m);
  const Vec head = first_12_bits(m * y);
  y = y * 0.5F;
  Vec tail = multiply_add(negate(head), head, m) * y;
  tail = multiply_add(tail * y, tail, tail);
  const Vec root = head + tail;
  return with_root_limits(x, int_add(root, root_exponent(x)), 0, kInfinity);
}
TW_INLINE Vec sqrt(Operand x) { return square_root(x); }

TW_INLINE Vec rsqrt(Operand x) {
  const Vec y = inverse_root(root_part(x));
  const Vec result = int_subtract(y, root_exponent(x));
  return with_root_limits(x, result, kInfinity, 0);
}

// Exponentials.

// e^(x + tail) is 2^n * (1 + fraction).
struct Growth {
  Vec n;
  Vec fraction;
};

TW_INLINE Growth growth(Vec x, Vec tail) {
  const Vec rounded = multiply_add(x + tail, 1.44269504F, number(kRounder));
  const Vec whole = rounded - kRounder;
  x = multiply_add(whole, -kLn2High, x);
  x = x + multiply_add(whole, -kLn2Low, tail);
  const Vec higher =
      polynomial(x, 1.F / 40320, 1.F / 5040, 1.F / 720, 1.F / 120, 1.F / 24, 1.F / 6, 0.5F);
  const Vec fraction = multiply_add(higher * x, x, x);
  return {int_subtract(rounded, number(kRounder)), fraction};
}

// e^x * 2^places, of anything but a NaN.
TW_INLINE Vec scaled_exp(Vec x, int32_t places) {
  Growth grown = growth(limit_magnitude(x, 200), zero());
  return scale(grown.fraction + one(), int_add(grown.n, places));
}

// e^x - 1, from -32 to 89. It is doubled last, since 2^128 is no float.
TW_INLINE Vec near_exp_minus_one(Vec x) {
  Growth grown = growth(x, zero());
  const Vec power = int_add(grown.n, 126) << 23;
  const Vec half = multiply_add(power, grown.fraction, power - 0.5F);
  return if_zero(grown.n, grown.fraction, half + half);
}

TW_INLINE Vec keep_nan(Vec result, Operand x) { return if_nan(x, kNan, result); }
// For an odd function.
TW_INLINE Vec keep_sign(Vec result, Operand x) { return copy_sign(keep_nan(result, x), x); }

TW_INLINE Vec exp(Operand x) { return keep_nan(scaled_exp(x, 0), x); }

TW_INLINE Vec exp_minus_one(Operand x) {
  Vec limited = limit_magnitude(x, 89);
  limited = if_negative(limited, limit_magnitude(limited, 32), limited);
  return keep_sign(near_exp_minus_one(limited), x);
}

TW_INLINE Vec logistic(Operand x) {
  const Vec small = scaled_exp(negate(abs(x)), 0);
  const Vec sum = small + one();
  const Vec result = quotient(if_negative(x, small, one()), sum);
  // The remainder of so small a quotient would be flushed.
  return keep_nan(if_negative(exponent_below(small, 100) & x, small, result), x);
}

// Below 2^-13 it is the identity.
TW_INLINE Vec finish_odd(Vec result, Operand x) {
  return keep_sign(if_negative(exponent_below(x, 114), Vec(x), result), x);
}

TW_INLINE Vec tanh(Operand x) {
  const Vec grown = near_exp_minus_one(limit_magnitude(abs(x), 10) * 2.F);
  return finish_odd(quotient(grown, grown + 2.F), x);
}

TW_INLINE Vec sinh(Operand x) {
  const Vec grown = near_exp_minus_one(limit_magnitude(abs(x), 16));
  const Vec near = (quotient(grown, grown + one()) + grown) * 0.5F;
  const Vec far = scaled_exp(abs(x), -1);
  return finish_odd(if_negative(exponent_below(x, 131), near, far), x);
}

TW_INLINE Vec cosh(Operand x) {
  const Vec half = scaled_exp(abs(x), -1);
  return keep_nan(multiply_add(inverse(limit_magnitude(half, 0x1p40F)), 0.25F, half), x);
}

TW_INLINE Vec erf(Operand x) {
  // From 1 to 4, a fit of log(1 - erf) that is good to 1e-8 in erf.
  const Vec logarithm =
      polynomial(limit_magnitude(abs(x), 4) - one(), 1.85576355e-4F, -1.82617188e-3F,
                 9.89090372e-3F, -4.1500695e-2F, -0.84311831F, -2.6389668F, -1.84960556F);
  const Vec far = one() - scaled_exp(logarithm, 0);
  constexpr double k = 1.1283791670955126;  // 2 / sqrt(pi)
  const Vec small = x;
  const Vec series =
      polynomial(small * small, float{-k / 918086400}, float{k / 76204800}, float{-k / 6894720},
                 float{k / 685440}, float{-k / 75600}, float{k / 9360}, float{-k / 1320},
                 float{k / 216}, float{-k / 42}, float{k / 10}, float{-k / 3}, float{k - 1});
  const Vec near = multiply_add(series, small, small);
  return keep_sign(if_negative(exponent_below(small, 127), near, far), x);
}

// Logarithms.

// x is 2^n * (1 + fraction), and the latter lies within a factor of sqrt(2) of 1.
TW_INLINE Growth split_exponent(Vec x) {
  const Vec n = int_add(int_add(x, kOne - 0x3f3504f3) >> 23, -127);
  const Vec fraction = int_subtract(x, n << 23) - one();
  return {to_float(copy_sign(int_abs(n), n)), fraction};
}

// log(1 + f) is 2s + s * this, where s = f / (2 + f).
TW_INLINE Vec log_series(Vec s) {
  const Vec square = s * s;
  return polynomial(square, 2.F / 11, 2.F / 9, 2.F / 7, 2.F / 5, 2.F / 3) * square;
}

// log(x) + tail.
TW_INLINE Vec logarithm(Vec x, Vec tail) {
  Growth parts = split_exponent(x);
  tail = multiply_add(parts.n, kLn2Low, tail);
  const Vec s = inverse(parts.fraction + 2.F) * parts.fraction;
  Vec result = multiply_add(log_series(s) - parts.fraction, s, tail);  // As 2s = f - sf.
  result = multiply_add(parts.n, kLn2High, result + parts.fraction);
  result = if_negative(exponent_from(x, 255), x, result);
  result = if_negative(x, kNan, result);
  return if_zero(exponent(x), kSign | kInfinity, result);
}

TW_INLINE Vec logarithm_of_one_plus(Vec x) {
  const Vec sum = x + one();
  const Vec lost = x - (sum - one());
  Vec tail = lost * inverse(sum);
  tail = if_zero(sum ^ one(), lost, tail);
  return logarithm(sum, if_negative(exponent_from(sum, 152), 0, tail));
}

TW_INLINE Vec log(Operand x) { return logarithm(x, zero()); }

TW_INLINE Vec log_plus_one(Operand x) {
  const Vec result = logarithm_of_one_plus(x);
  return copy_sign(result, x);
}

// log(1 + near), or from 2^26 on log(2|x|), which both asinh and acosh come to.
TW_INLINE Vec hyperbolic_angle(Vec near, Operand x) {
  const Vec result = logarithm_of_one_plus(if_negative(exponent_from(x, 153), abs(x), near));
  return result + if_negative(exponent_below(x, 153), 0, number(kLn2High + kLn2Low));
}

TW_INLINE Vec asinh(Operand x) {
  const Vec square = Vec(x) * Vec(x);
  const Vec excess = quotient(square, square_root(square + one()) + one());
  return finish_odd(hyperbolic_angle(excess + abs(x), x), x);
}

TW_INLINE Vec acosh(Operand x) {
  const Vec above = Vec(x) - one();
  const Vec result = hyperbolic_angle(square_root((above + 2.F) * above) + above, x);
  return if_negative(Vec(x) - one(), kNan, result);
}

TW_INLINE Vec atanh(Operand x) {
  const Vec magnitude = abs(x);
  const Vec ratio = divide_any(magnitude + magnitude, one() - magnitude);
  const Vec result = logarithm_of_one_plus(ratio) * 0.5F;
  return finish_odd(if_negative(exponent_from(x, 128), kNan, result), x);
}

TW_INLINE Vec cbrt(Operand x) {
  Vec y = scaled_exp(logarithm(abs(x), zero()) * (1.F / 3), 0);
  const Vec again = inverse(y * y);
  y = multiply_add(multiply_add(again, abs(x), negate(y)), 1.F / 3, y);
  return copy_sign(if_zero(is_normal(x), Vec(x), y), x);
}

// Powers. The exponential magnifies the logarithm's error, so that has some 31 bits, in two parts.

struct Parts {
  Vec head;  // Of 12 bits.
  Vec tail;
};

TW_INLINE Parts long_logarithm(Vec x) {
  Growth parts = split_exponent(x);
  const Vec reciprocal = inverse(parts.fraction + 2.F);
  const Vec s_head = first_12_bits(parts.fraction * reciprocal);
  Vec rest = multiply_add(s_head, -2.F, parts.fraction);
  const Vec f_head = first_12_bits(parts.fraction);
  const Vec f_tail = f_head - parts.fraction;
  rest = multiply_add(negate(f_head), s_head, rest);
  const Vec s_tail = multiply_add(f_tail, s_head, rest) * reciprocal;

  const Vec s = s_head + s_tail;
  Vec small = multiply_add(log_series(s), s, s_tail + s_tail);
  small = multiply_add(parts.n, kLn2Low, small);
  const Vec large = parts.n * kLn2High;
  const Vec middle = s_head + s_head;
  const Vec head = first_12_bits(large + middle + small);
  return {head, large - head + middle + small};
}

TW_INLINE Vec power(Operand x, Operand y) {
  Parts logarithm = long_logarithm(abs(x));
  logarithm.head = if_zero(exponent(x), kSign | kInfinity, logarithm.head);
  logarithm.head = if_negative(exponent_from(x, 255), kInfinity, logarithm.head);
  const Vec y_head = first_12_bits(y);
  Vec tail = logarithm.tail * y;
  tail = multiply_add(Vec(y) - y_head, logarithm.head, tail);
  const Vec head = y_head * logarithm.head;
  tail = if_negative(exponent_from(head, 134), 0, tail);  // From 128 on, it is out of range.
  Growth grown = growth(limit_magnitude(head, 200), tail);
  Vec result = scale(grown.fraction + one(), grown.n);

  result = if_zero(abs(x) ^ one(), kOne, result);
  const Vec half = abs(y) * 0.5F;
  const Vec odd_part = if_negative(exponent_from(y, 151), 0, abs(half - round_even(half)));
  result = if_zero(odd_part ^ number(0.5F), copy_sign(result, x), result);
  // A finite negative number has only whole powers.
  const Vec of_negative = if_zero(round_even(y) ^ y, result, bits(kNan));
  result = if_negative(if_zero(is_normal(x), 0, x), of_negative, result);
  result = keep_nan(keep_nan(result, x), y);
  result = if_zero(Vec(x) ^ one(), kOne, result);
  return if_zero(exponent(y), kOne, result);
}

// Exact. Each round brings 11 more places of the dividend down, enough for any two exponents.
TW_INLINE Vec remainder(Operand a, Operand b) {
  const Vec reciprocal = inverse(with_exponent(abs(b), 127));
  Vec rest = with_exponent(abs(a), 127);
  Vec places = int_subtract(exponent(a), exponent(b));
#pragma GCC unroll 1
  for (int round = 0; round < 23; ++round) {
    const Vec taken = if_negative(~int_add(places, -11), 11, places);
    places = int_subtract(places, taken);
    rest = rest * (int_add(taken, 127) << 23);
    Vec times = multiply_add(rest, reciprocal, kRounder);
    times = number(kRounder) - times;
    const Vec divisor = with_exponent(abs(b), 127);
    const Vec head = first_12_bits(divisor);
    rest = multiply_add(times, head, rest);
    rest = multiply_add(times, divisor - head, rest);
  }
  rest = if_negative(rest, rest + with_exponent(abs(b), 127), rest);
  rest = rest * (exponent(b) << 23);
  rest = if_negative(int_subtract(exponent(a), exponent(b)), Vec(a), rest);
  rest = if_zero(exponent(b), kNan, keep_nan(rest, b));
  return copy_sign(if_negative(exponent_from(a, 255), kNan, rest), a);
}

// Angles.

// |x| is n quarter turns and `rest`. Both n and pi / 2 are cut into parts with exact products.
struct Turns {
  Vec n;  // Only its low bits are right.
  Vec rest;
};

TW_INLINE Turns quarter_turns(Vec x) {
  x = abs(x);
  const Vec rounded = multiply_add(x, 2 / kPi, number(kRounder));
  Vec tail = rounded - kRounder;
  const Vec head = first_12_bits(tail);
  tail = tail - head;
  x = multiply_add(tail, -0x1.92p0F, multiply_add(head, -0x1.92p0F, x));
  x = multiply_add(tail, -0x1.fb4p-12F, multiply_add(head, -0x1.fb4p-12F, x));
  x = multiply_add(tail, -0x1.444p-24F, multiply_add(head, -0x1.444p-24F, x));
  return {rounded, multiply_add(head + tail, -0x1.68c234p-39F, x)};
}

TW_INLINE Vec near_sin(Vec x) {
  const Vec square = x * x;
  const Vec series =
      polynomial(square, -1.F / 39916800, 1.F / 362880, -1.F / 5040, 1.F / 120, -1.F / 6);
  return multiply_add(series * square, x, x);
}

TW_INLINE Vec near_cos(Vec x) {
  return polynomial(x * x, 1.F / 479001600, -1.F / 3628800, 1.F / 40320, -1.F / 720, 1.F / 24,
                    -0.5F, 1.F);
}

// From 2^22 on, the turns cannot be counted in this way, and the result is NaN.
TW_INLINE Vec within_reach(Vec result, Operand x) {
  return if_negative(exponent_from(x, 149), kNan, result);
}

TW_INLINE Vec sine_of_turns(Vec n, Vec rest) {
  const Vec sine = near_sin(rest);
  const Vec cosine = near_cos(rest);
  const Vec result = if_negative(n << 31, cosine, sine);
  return result ^ (n >> 1 << 31);
}

TW_INLINE Vec sin(Operand x) {
  Turns turns = quarter_turns(x);
  const Vec result = sine_of_turns(turns.n, turns.rest);
  return within_reach(result ^ (Vec(x) >> 31 << 31), x);
}

TW_INLINE Vec cos(Operand x) {
  Turns turns = quarter_turns(x);
  return within_reach(sine_of_turns(int_add(turns.n, 1), turns.rest), x);
}

TW_INLINE Vec tan(Operand x) {
  Turns turns = quarter_turns(x);
  const Vec sine = near_sin(turns.rest);
  const Vec cosine = near_cos(turns.rest);
  const Vec is_odd = turns.n << 31;
  const Vec above = if_negative(is_odd, negate(cosine), sine);
  const Vec result = quotient(above, if_negative(is_odd, sine, cosine));
  const Vec with_sign = result ^ (Vec(x) >> 31 << 31);
  return within_reach(if_negative(exponent_below(x, 114), Vec(x), with_sign), x);
}

// Of the point (x, y).
template <typename Y, typename X>
TW_INLINE Vec angle(Y y, X x) {
  Vec low = abs(y);
  Vec high = abs(x);
  order(low, high);
  // Two infinities lie on the diagonal, and two zeros on the axis.
  high = if_zero(low ^ bits(kInfinity), if_nan(high, kNan, one()), high);
  low = if_zero(low ^ bits(kInfinity), kOne, low);
  high = if_zero(exponent(high), kOne, high);
  Vec slope = divide_any(low, high);

  // Beyond tan(pi / 8), it is measured from the diagonal.
  const Vec is_steep = number(0.41421356F) - slope;
  slope = if_negative(is_steep, quotient(slope - one(), slope + one()), slope);
  const Vec square = slope * slope;
  const Vec series = polynomial(square, -1.F / 19, 1.F / 17, -1.F / 15, 1.F / 13, -1.F / 11,
                                1.F / 9, -1.F / 7, 1.F / 5, -1.F / 3);
  Vec result = multiply_add(series * square, slope, slope);
  result = if_negative(is_steep, result + kPi / 4, result);
  result = if_negative(int_subtract(abs(x), abs(y)), number(kPi / 2) - result, result);
  result = if_negative(x, number(kPi) - result, result);
  return copy_sign(result, y);
}

TW_INLINE Vec other_leg(Vec x) { return square_root((one() - x) * (one() + x)); }

TW_INLINE Vec atan2(Operand y, Operand x) { return angle(y, x); }
TW_INLINE Vec asin(Operand x) { return angle(x, other_leg(x)); }
TW_INLINE Vec acos(Operand x) { return angle(other_leg(x), x); }

}  // namespace tw
