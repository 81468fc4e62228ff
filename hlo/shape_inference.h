#ifndef TILEWRIGHT_HLO_SHAPE_INFERENCE_H_
#define TILEWRIGHT_HLO_SHAPE_INFERENCE_H_

#include "absl/status/statusor.h"
#include "hlo/instruction.h"

namespace tilewright {

// The shape that follows from the operands, attributes and callees, or why they do not fit
// together. What does not follow from them (a reshape's sizes, the type of a convert or a dot) is
// taken from `spec.shape`. The layout of the answer means nothing.
absl::StatusOr<Shape> InferShape(const InstructionSpec& spec);

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_SHAPE_INFERENCE_H_
