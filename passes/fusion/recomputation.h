#ifndef TILEWRIGHT_PASSES_FUSION_RECOMPUTATION_H_
#define TILEWRIGHT_PASSES_FUSION_RECOMPUTATION_H_

#include <vector>

#include "absl/types/span.h"
#include "hlo/instruction.h"

namespace tilewright::fusion {

// By id, the instructions that each reader should compute again. They are cheap formulas of one
// array, which would else wait in memory beside that array, or in more bytes than it has, as many
// do between the two passes of a training step. `order` is a computation's, operands first.
std::vector<bool> FindValuesToRecompute(absl::Span<Instruction* const> order);

}  // namespace tilewright::fusion

#endif  // TILEWRIGHT_PASSES_FUSION_RECOMPUTATION_H_
