#include "passes/pass.h"

#include "absl/container/flat_hash_set.h"
#include "xla/status.h"

namespace tilewright {

std::vector<Computation*> UnfusedComputations(const Module& module) {
  std::vector<Computation*> computations = module.PostOrder();
  absl::flat_hash_set<const Computation*> fused;
  for (const Computation* computation : computations) {
    if (computation->Callees().empty()) continue;
    for (const Instruction* instruction : computation->PostOrder()) {
      // What an asynchronous operation wraps is as fixed as the body of a fusion.
      if (instruction->opcode() == Opcode::kFusion ||
          instruction->opcode() == Opcode::kAsyncStart) {
        fused.insert(instruction->callees().begin(), instruction->callees().end());
      }
    }
  }
  std::erase_if(computations, [&](const Computation* body) { return fused.contains(body); });
  return computations;
}

absl::Status ComputationPass::Run(Module& module, Rewriter& rewriter) const {
  for (Computation* computation : UnfusedComputations(module)) {
    RETURN_IF_ERROR(Run(*computation, rewriter));
  }
  return absl::OkStatus();
}

}  // namespace tilewright
