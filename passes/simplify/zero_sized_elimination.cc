#include "hlo/builder.h"
#include "passes/simplify/passes.h"
#include "xla/status.h"

namespace tilewright {
namespace {

class ZeroSizedElimination final : public ComputationPass {
 public:
  absl::string_view name() const override { return "zero_sized_hlo_elimination"; }

  absl::Status Run(Computation& computation, Rewriter& rewriter) const override {
    for (Instruction* value : computation.PostOrder()) {
      const Shape& shape = value->shape();
      if (!shape.is_array() || !shape.is_static() || shape.element_count() != 0) continue;
      // Other devices wait for a collective, however little it sends.
      if (value->opcode() == Opcode::kConstant || value->opcode() >= Opcode::kAllReduce) continue;
      const bool is_used = !value->users().empty() || value == &computation.root();
      if (!is_used || IsPinned(*value) || !rewriter.Permit(name(), *value)) continue;
      Builder builder(*value);
      Instruction& empty = builder.Constant(Literal(Shape(shape.type(), shape.dims())));
      RETURN_IF_ERROR(builder.status());
      RETURN_IF_ERROR(rewriter.Replace(*value, empty));
    }
    return absl::OkStatus();
  }
};

}  // namespace

std::unique_ptr<Pass> MakeZeroSizedElimination() {
  return std::make_unique<ZeroSizedElimination>();
}

}  // namespace tilewright
