#ifndef TILEWRIGHT_TUNING_PRECISION_ROUNDING_H_
#define TILEWRIGHT_TUNING_PRECISION_ROUNDING_H_

#include <cstdint>

#include "xla/literal.h"

namespace tilewright::tuning {

// The ways in which the chip drops bits of an array.
enum class Rounding : uint8_t {
  kBfp8,
  kBfp4,
  kLeftFactorAtLoFi,
  kRightFactorAtLoFi,
};

// What the chip keeps of an array of floats. The layout of `stored` says which elements share an
// exponent. Infinities and NaNs stay.
Literal Round(const Literal& array, Rounding rounding, const Shape& stored, int threads);

}  // namespace tilewright::tuning

#endif  // TILEWRIGHT_TUNING_PRECISION_ROUNDING_H_
