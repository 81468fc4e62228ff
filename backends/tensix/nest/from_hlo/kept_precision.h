#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_FROM_HLO_KEPT_PRECISION_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_FROM_HLO_KEPT_PRECISION_H_

#include "backends/tensix/nest/graph.h"
#include "hlo/instruction.h"

// Inside a fusion a bf16 keeps the bits of an f32. These decide where it is rounded all the same,
// and where a rounding that the module asks for is left out.

namespace tilewright::tensix {

// A sum in bf16 is kept in f32 anyway, and so may be a term that was narrowed only to join it.
bool IsNarrowedOnlyToAdd(const Instruction& term);

// XLA keeps such a value in memory, rounded, and a softmax magnifies the difference.
bool IsSharedWithReduce(const Instruction& value);

// Rounding pays ahead of a norm or a softmax. A bias or a store takes the f32 sum as quickly.
Rounding RoundingOf(const Instruction& product);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_FROM_HLO_KEPT_PRECISION_H_
