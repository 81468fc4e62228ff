#include <optional>

#include "passes/control_flow/graph_copier.h"
#include "passes/control_flow/passes.h"
#include "passes/rules/queries.h"
#include "xla/status.h"

namespace tilewright {
namespace {

std::optional<int64_t> KnownBranch(const Instruction& conditional) {
  const int64_t last = std::ssize(conditional.callees()) - 1;
  if (last == 0) return 0;
  const Instruction& selector = conditional.operand(0);
  const Literal* value = rules::ConstantOf(selector);
  if (value == nullptr) return std::nullopt;
  const int64_t index = value->GetInteger(0);
  if (selector.type() == ElementType::kPred) return index != 0 ? 0 : 1;
  return index < 0 || index > last ? last : index;
}

class ConditionalSimplifier final : public ComputationPass {
 public:
  absl::string_view name() const override { return "simplify-conditional"; }

  absl::Status Run(Computation& computation, Rewriter& rewriter) const override {
    for (Instruction* conditional : computation.PostOrder()) {
      if (conditional->opcode() != Opcode::kConditional || HasSharding(*conditional)) continue;
      const std::optional<int64_t> branch = KnownBranch(*conditional);
      if (!branch || !rewriter.Permit(name(), *conditional)) continue;
      RETURN_IF_ERROR(InlineAt(*conditional, conditional->callee(*branch),
                               {&conditional->operand(*branch + 1)}, rewriter)
                          .status());
    }
    return absl::OkStatus();
  }
};

}  // namespace

std::unique_ptr<Pass> MakeConditionalSimplifier() {
  return std::make_unique<ConditionalSimplifier>();
}

}  // namespace tilewright
