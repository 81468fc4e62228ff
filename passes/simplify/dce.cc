#include "passes/simplify/passes.h"

namespace tilewright {
namespace {

class Dce final : public Pass {
 public:
  absl::string_view name() const override { return "dce"; }

  absl::Status Run(Module& module, Rewriter& rewriter) const override {
    for (const Computation* computation : module.PostOrder()) {
      for (Instruction* instruction : computation->PostOrder()) {
        rewriter.RemoveIfUnused(*instruction);
      }
    }
    if (module.RemoveUnusedComputations()) rewriter.NoteChange();
    return absl::OkStatus();
  }
};

}  // namespace

std::unique_ptr<Pass> MakeDce() { return std::make_unique<Dce>(); }

}  // namespace tilewright
