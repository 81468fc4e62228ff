#ifndef TILEWRIGHT_XLA_FLOAT_FORMATS_H_
#define TILEWRIGHT_XLA_FLOAT_FORMATS_H_

#include <bit>
#include <cstdint>

#include "xla/element_type.h"

// The bits of every floating-point type. All rounding is to nearest, ties to even.

namespace tilewright {

struct FloatFormat {
  // What the patterns at the ends of the range mean.
  enum class Specials : uint8_t {
    kIeee,
    kAllOnesIsNan,       // "fn": no infinity.
    kNegativeZeroIsNan,  // "fnuz": no infinity, one zero.
    kNone,               // Every pattern is a finite number.
    kExponentOnly,       // "fnu": powers of two and NaN; no sign and no zero.
  };

  bool has_infinity() const { return specials == Specials::kIeee; }
  bool has_nan() const { return specials != Specials::kNone; }
  bool has_sign() const { return specials != Specials::kExponentOnly; }
  bool has_negative_zero() const { return has_sign() && specials != Specials::kNegativeZeroIsNan; }
  double max() const;       // The largest finite value.
  double smallest() const;  // The smallest positive value, subnormals included.
  double epsilon() const;   // The gap from 1 to the next value.

  int exponent_bits;
  int mantissa_bits;
  int bias;
  Specials specials;
};

// These three take any type for which IsFloat() holds.
const FloatFormat& FormatOf(ElementType type);
double DecodeFloat(ElementType type, uint64_t bits);
// What is too large becomes infinity; failing that NaN; failing that the largest value.
uint64_t EncodeFloat(ElementType type, double value);

// The common cases, in a form that compilers vectorize.

inline float Bf16ToFloat(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

inline uint16_t FloatToBf16(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  const bool is_nan = (bits & 0x7fffffff) > 0x7f800000;
  return static_cast<uint16_t>((is_nan ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

inline float F16ToFloat(uint16_t bits) {
  const uint32_t sign = (uint32_t{bits} & 0x8000) << 16;
  const uint32_t shifted = (uint32_t{bits} & 0x7fff) << 13;
  // The product moves the bias and normalizes subnormals.
  const auto finite = std::bit_cast<uint32_t>(std::bit_cast<float>(shifted) * 0x1p112F);
  return std::bit_cast<float>(sign | (shifted >= 0x0f800000 ? shifted | 0x7f800000 : finite));
}

inline uint16_t FloatToF16(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  const uint32_t magnitude = bits & 0x7fffffff;
  uint32_t result = 0;
  if (magnitude > 0x7f800000) {
    result = 0x7e00 | (magnitude >> 13 & 0x3ff);
  } else if (magnitude >= 0x47800000) {
    result = 0x7c00;
  } else if (magnitude < 0x38800000) {
    // Beside 0.5, a float's last place is that of an f16 subnormal, so the sum does the rounding.
    result = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - 0x3f000000;
  } else {
    result = (magnitude - 0x38000000 + 0xfff + (magnitude >> 13 & 1)) >> 13;
  }
  return static_cast<uint16_t>((bits >> 16 & 0x8000) | result);
}

}  // namespace tilewright

#endif  // TILEWRIGHT_XLA_FLOAT_FORMATS_H_
