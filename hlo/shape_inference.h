#ifndef TILEWRIGHT_HLO_SHAPE_INFERENCE_H_
#define TILEWRIGHT_HLO_SHAPE_INFERENCE_H_

#include "absl/status/statusor.h"
#include "hlo/instruction.h"

namespace tilewright {

// The shape that follows from the operands, attributes and callees, or why they do not fit
// together. What does not follow from them (a reshape's sizes, the type of a convert or a dot) is
// taken from `spec.shape`. The layout of the answer means nothing.
absl::StatusOr<Shape> InferShape(const InstructionSpec& spec);
absl::StatusOr<Shape> InferShape(const Instruction& instruction);

// Equal, but for layouts and for which dimensions are dynamic. As in XLA, that is all that an
// instruction's shape must share with the inferred one.
bool SameBounds(const Shape& a, const Shape& b);
// The part of a tuple that `index` leads to, or null if there is none.
const Shape* Subshape(const Shape& shape, DimSpan index);
// Whether any dimension is `?`.
bool IsUnbounded(const Shape& shape);

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_SHAPE_INFERENCE_H_
