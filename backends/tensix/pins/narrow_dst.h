#ifndef TILEWRIGHT_BACKENDS_TENSIX_PINS_NARROW_DST_H_
#define TILEWRIGHT_BACKENDS_TENSIX_PINS_NARROW_DST_H_

#include "backends/tensix/plan/schedule.h"

namespace tilewright::tensix {

// Whether a 16-bit DST, which rounds all that it holds to bf16, would cost nothing but precision:
// no tensor is f32, only floats pass through it, and nothing looks at their bits.
bool ToleratesNarrowDst(const PlacedNest& placed);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_PINS_NARROW_DST_H_
