#ifndef TILEWRIGHT_BACKENDS_TENSIX_VECTOR_LANE_REDUCTION_H_
#define TILEWRIGHT_BACKENDS_TENSIX_VECTOR_LANE_REDUCTION_H_

#include "backends/tensix/kernel/tile.h"
#include "backends/tensix/kernel/vector_routine.h"
#include "backends/tensix/vector/code.h"

namespace tilewright::tensix::lanes {

// Combines each row or column of a slot, and leaves the result in all of its elements.
struct LaneReduction {
  VectorRoutine AcrossColumns() const;
  VectorRoutine DownRows() const;

  Architecture architecture;
  int slot;
  VectorOp op;        // It commutes.
  Facts facts;        // Of the elements, and of their combinations.
  DataFormat format;  // In which the result is encoded.
};

}  // namespace tilewright::tensix::lanes

#endif  // TILEWRIGHT_BACKENDS_TENSIX_VECTOR_LANE_REDUCTION_H_
