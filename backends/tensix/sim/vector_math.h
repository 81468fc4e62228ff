#ifndef TILEWRIGHT_BACKENDS_TENSIX_SIM_VECTOR_MATH_H_
#define TILEWRIGHT_BACKENDS_TENSIX_SIM_VECTOR_MATH_H_

#include <cstdint>

#include "backends/tensix/kernel/vector_routine.h"
#include "backends/tensix/sim/tile_math.h"

// The arithmetic of the vector unit, under the same terms as tile_math.h.

namespace tilewright::tensix {

// Any operation with operands but kStore, on a multiple of 32 lanes. `result` may be an operand.
void ApplyVectorOp(VectorOp op, const uint32_t* a, const uint32_t* b, const uint32_t* c,
                   uint32_t* result, int64_t lanes = kTileElements);

// Leaves the result in `a`. A function of one slot ignores `b`.
void ApplyVectorFunction(VectorFunction function, Tile& a, const Tile& b);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_SIM_VECTOR_MATH_H_
