#ifndef TILEWRIGHT_PASSES_FUSION_FUSION_H_
#define TILEWRIGHT_PASSES_FUSION_FUSION_H_

#include <memory>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "passes/pass.h"
#include "passes/target.h"

namespace tilewright {

// Puts everything that the target can run into fusions, each of which is one kernel, and merges
// them in the order of the cycles that the target expects that to save.
std::unique_ptr<Pass> MakeFusion(const Target* target);

// Gives each instruction that the target can run, and that is in no fusion yet, one of its own.
absl::Status WrapInFusions(Computation& computation, const Target& target, Rewriter& rewriter);

// The only way in which fusions come apart. A fusion means what its body says, and every
// instruction of the body comes out, so nothing that was fused can be lost. All are of one
// computation.
absl::Status SplitFusions(absl::Span<Instruction* const> fusions, const Target& target,
                          Rewriter& rewriter);

}  // namespace tilewright

#endif  // TILEWRIGHT_PASSES_FUSION_FUSION_H_
