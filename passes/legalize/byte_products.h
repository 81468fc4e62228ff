#ifndef TILEWRIGHT_PASSES_LEGALIZE_BYTE_PRODUCTS_H_
#define TILEWRIGHT_PASSES_LEGALIZE_BYTE_PRODUCTS_H_

#include "hlo/builder.h"

// Dots and convolutions of small integers, as exact products of floats.

namespace tilewright {

// Whether it multiplies integers of at most 8 bits, and enough of them for that to pay.
bool IsProductOfBytes(const Instruction& product);

Instruction& ProductOfBytes(Builder& b, const Instruction& product);

}  // namespace tilewright

#endif  // TILEWRIGHT_PASSES_LEGALIZE_BYTE_PRODUCTS_H_
