#ifndef TILEWRIGHT_PASSES_SPMD_ANNOTATING_H_
#define TILEWRIGHT_PASSES_SPMD_ANNOTATING_H_

#include "absl/types/span.h"
#include "hlo/annotations.h"
#include "hlo/module.h"

namespace tilewright::spmd {

// Gives its leaves the first of these.
void SetLeafShardings(Instruction& instruction, absl::Span<const Sharding> shardings);
void RemoveSharding(Instruction& instruction);
void RemoveShardings(Module& module);

}  // namespace tilewright::spmd

#endif  // TILEWRIGHT_PASSES_SPMD_ANNOTATING_H_
