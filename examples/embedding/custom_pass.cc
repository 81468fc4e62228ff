// Builds a module in code, and asks what a pass of our own would save.

#include <iostream>
#include <memory>

#include "hlo/builder.h"
#include "jit/compiler.h"
#include "passes/pass.h"
#include "xla/status.h"

namespace tw = tilewright;

namespace {

// Trades tanh(x) for x clamped to [-1, 1], as a model that was trained with the latter may.
class HardenTanh final : public tw::ComputationPass {
 public:
  absl::string_view name() const override { return "harden-tanh"; }

  absl::Status Run(tw::Computation& computation, tw::Rewriter& rewriter) const override {
    for (tw::Instruction* tanh : computation.PostOrder()) {
      if (tanh->opcode() != tw::Opcode::kTanh) continue;
      tw::Builder b(*tanh);
      tw::Instruction& raised =
          b.Binary(tw::Opcode::kMaximum, tanh->operand(0), b.Full(tanh->shape(), -1));
      tw::Instruction& clamped = b.Binary(tw::Opcode::kMinimum, raised, b.Full(tanh->shape(), 1));
      RETURN_IF_ERROR(b.status());
      RETURN_IF_ERROR(rewriter.Replace(*tanh, clamped));
    }
    return absl::OkStatus();
  }
};

absl::StatusOr<double> CyclesWith(const tw::Compiler& compiler) {
  auto module = std::make_unique<tw::Module>("activation");
  tw::Builder b(module->AddComputation("main"));
  tw::Instruction& x = b.Parameter(0, tw::Shape(tw::ElementType::kBf16, {1024, 1024}), "x");
  b.computation().set_root(b.Unary(tw::Opcode::kTanh, x));
  RETURN_IF_ERROR(b.status());
  module->set_entry(b.computation());

  ASSIGN_OR_RETURN(const tw::Program program, compiler.Compile(std::move(module)));
  tw::Report report;
  RETURN_IF_ERROR(program.Run({}, {.timing_only = true}, report).status());
  return report.cycles();
}

absl::Status Run() {
  tw::Options options;
  options.tensix_grid = {2, 2};
  ASSIGN_OR_RETURN(const tw::Compiler compiler, tw::Compiler::Create("tensix", options));
  ASSIGN_OR_RETURN(const double before, CyclesWith(compiler));
  ASSIGN_OR_RETURN(const double after,
                   CyclesWith(compiler.WithPass(std::make_shared<HardenTanh>())));
  std::cout << before << " simulated cycles, and " << after << " with the pass\n";
  return after < before ? absl::OkStatus() : absl::InternalError("the pass saved nothing");
}

}  // namespace

int main() {
  const absl::Status status = Run();
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
