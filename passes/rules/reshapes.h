#ifndef TILEWRIGHT_PASSES_RULES_RESHAPES_H_
#define TILEWRIGHT_PASSES_RULES_RESHAPES_H_

#include "hlo/builder.h"
#include "hlo/instruction.h"

namespace tilewright::rules {

// Whether `value` can be made with the dimensions `sizes` in the first place, at no extra cost: a
// constant or a reshape can, and so can a broadcast or an iota if the reshape does not mix the
// dimensions along which it varies with the others.
bool ReshapesForFree(const Instruction& value, DimSpan sizes);
// Makes it so. Anything else gets a plain reshape.
Instruction& Reshaped(Builder& builder, Instruction& value, DimSpan sizes);

// The pointwise `operation`, applied to its operands reshaped to `sizes`, and reshaped back.
Instruction& ApplyReshaped(Builder& builder, const Instruction& operation, DimSpan sizes);

}  // namespace tilewright::rules

#endif  // TILEWRIGHT_PASSES_RULES_RESHAPES_H_
