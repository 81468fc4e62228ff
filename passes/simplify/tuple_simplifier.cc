#include "passes/simplify/passes.h"
#include "xla/status.h"

namespace tilewright {
namespace {

// Dynamic dimensions are no obstacle here, so this asks less than IsPinned().
bool Is(const Instruction& instruction, Opcode opcode) {
  return instruction.opcode() == opcode && !HasControlDependencies(instruction) &&
         !HasSharding(instruction);
}

// Reading from a tuple built in the same computation is reading the element itself.
Instruction* ElementRead(const Instruction& read) {
  if (!Is(read, Opcode::kGetTupleElement) || !Is(read.operand(0), Opcode::kTuple)) return nullptr;
  return &read.operand(0).operand(read.get<TupleIndex>().index);
}

// A tuple of all the elements of another, in order, is that other.
Instruction* TupleRebuilt(const Instruction& tuple) {
  if (!Is(tuple, Opcode::kTuple)) return nullptr;
  Instruction* source = nullptr;
  for (int64_t i = 0; i < tuple.operand_count(); ++i) {
    const Instruction& read = tuple.operand(i);
    if (!Is(read, Opcode::kGetTupleElement) || read.get<TupleIndex>().index != i) return nullptr;
    if (source != nullptr && source != &read.operand(0)) return nullptr;
    source = &read.operand(0);
  }
  return source != nullptr && Compatible(source->shape(), tuple.shape()) ? source : nullptr;
}

class TupleSimplifier final : public ComputationPass {
 public:
  absl::string_view name() const override { return "tuple-simplifier"; }

  absl::Status Run(Computation& computation, Rewriter& rewriter) const override {
    // Operands come first, so nested tuples unwrap in one sweep.
    for (Instruction* instruction : computation.PostOrder()) {
      Instruction* same = ElementRead(*instruction);
      if (same == nullptr) same = TupleRebuilt(*instruction);
      if (same == nullptr || !rewriter.Permit(name(), *instruction)) continue;
      RETURN_IF_ERROR(rewriter.Replace(*instruction, *same));
    }
    return absl::OkStatus();
  }
};

}  // namespace

std::unique_ptr<Pass> MakeTupleSimplifier() { return std::make_unique<TupleSimplifier>(); }

}  // namespace tilewright
