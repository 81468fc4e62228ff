#include <algorithm>
#include <optional>
#include <vector>

#include "passes/control_flow/graph_copier.h"
#include "passes/control_flow/loop.h"
#include "passes/control_flow/passes.h"
#include "passes/rules/queries.h"
#include "xla/status.h"

namespace tilewright {
namespace {

// What is known of an instruction that has the same value in every iteration.
struct Invariant {
  bool worth_hoisting = false;
  // The memory that the loop needs for it: its own if hoisted, else that of what it is made from.
  int64_t bytes = 0;
};

bool CostsNothing(Opcode opcode) {
  return opcode == Opcode::kConstant || opcode == Opcode::kIota || opcode == Opcode::kBroadcast ||
         opcode == Opcode::kReshape;
}

std::optional<Invariant> Classify(const Instruction& instruction, const Loop& loop,
                                  const std::vector<std::optional<Invariant>>& known,
                                  const Rewriter& rewriter) {
  if (!instruction.shape().is_array() || IsPinned(instruction)) return std::nullopt;
  const int64_t bytes = instruction.shape().byte_size();
  if (const std::optional<int64_t> element = Loop::ElementRead(instruction)) {
    return loop.IsInvariant(*element) ? std::optional(Invariant{.bytes = bytes}) : std::nullopt;
  }
  if (instruction.opcode() == Opcode::kConstant) return Invariant{.bytes = bytes};
  int64_t source_bytes = 0;
  for (const Instruction* operand : instruction.operands()) {
    if (!known[operand->id()]) return std::nullopt;
    source_bytes = std::min(source_bytes + known[operand->id()]->bytes, bytes);
  }
  // A hoisted instruction runs even if the loop does not.
  if (!rules::IsSelfContained(instruction) || rewriter.IsKeptTranspose(instruction)) {
    return std::nullopt;
  }
  const bool grows = source_bytes < bytes && !instruction.shape().is_scalar();
  if (grows || CostsNothing(instruction.opcode())) return Invariant{.bytes = source_bytes};
  return Invariant{.worth_hoisting = true, .bytes = bytes};
}

// The instructions worth hoisting that feed what stays in the loop.
Operands ChooseHoisted(const Loop& loop, const Rewriter& rewriter) {
  const std::vector<Instruction*> post_order = loop.body().PostOrder();
  std::vector<std::optional<Invariant>> known(loop.body().id_bound());
  for (const Instruction* instruction : post_order) {
    known[instruction->id()] = Classify(*instruction, loop, known, rewriter);
  }
  Operands hoisted;
  std::vector<bool> needed(known.size());
  needed[loop.body().root().id()] = true;
  for (auto next = post_order.rbegin(); next != post_order.rend(); ++next) {
    Instruction& instruction = **next;
    if (!needed[instruction.id()] && !MustRun(instruction)) continue;
    if (known[instruction.id()] && known[instruction.id()]->worth_hoisting) {
      hoisted.push_back(&instruction);
      continue;
    }
    for (const Instruction* operand : instruction.operands()) needed[operand->id()] = true;
  }
  std::ranges::reverse(hoisted);
  return hoisted;
}

class LoopInvariantCodeMotion final : public ComputationPass {
 public:
  absl::string_view name() const override { return "while-loop-invariant-code-motion"; }

  absl::Status Run(Computation& computation, Rewriter& rewriter) const override {
    for (Instruction* instruction : computation.PostOrder()) {
      const std::optional<Loop> loop = Loop::Of(*instruction);
      if (!loop) continue;
      const Operands hoisted = ChooseHoisted(*loop, rewriter);
      if (hoisted.empty() || !rewriter.Permit(name(), *instruction)) continue;
      RETURN_IF_ERROR(
          loop->Rebuild(std::vector(loop->size(), Loop::Fate::kCarried), hoisted, rewriter));
    }
    return absl::OkStatus();
  }
};

}  // namespace

std::unique_ptr<Pass> MakeLoopInvariantCodeMotion() {
  return std::make_unique<LoopInvariantCodeMotion>();
}

}  // namespace tilewright
