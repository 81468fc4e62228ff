#include <algorithm>

#include "passes/rules/queries.h"
#include "passes/rules/reshapes.h"
#include "passes/rules/rule.h"
#include "passes/simplify/passes.h"

namespace tilewright {
namespace rules {
namespace {

// The first operand with `opcode`, if moving such operands past the root leaves no more to move
// than before: all are alike and have no other user, and the remaining operands are splats.
const Instruction* CommonRearrangement(const Instruction& operation, Opcode opcode) {
  const Instruction* common = nullptr;
  int bits = 0;
  for (const Instruction* operand : operation.operands()) {
    if (IsSplat(*operand)) continue;
    if (operand->opcode() != opcode || !HasOneUser(*operand) || IsPinned(*operand)) {
      return nullptr;
    }
    if (common == nullptr) common = operand;
    if (operand->operand(0).shape().dims() != common->operand(0).shape().dims() ||
        operand->attributes() != common->attributes()) {
      return nullptr;
    }
    bits += BitWidth(operand->type());
  }
  return BitWidth(operation.type()) <= bits ? common : nullptr;
}

Instruction* MoveReshape(const Match& m, Builder& b) {
  const Instruction* reshape = CommonRearrangement(m.root(), Opcode::kReshape);
  if (reshape == nullptr) return nullptr;
  const Dims& sizes = reshape->operand(0).shape().dims();
  return sizes == m.root().shape().dims() ? nullptr : &ApplyReshaped(b, m.root(), sizes);
}

Instruction* MoveTranspose(const Match& m, Builder& b) {
  const Instruction* transpose = CommonRearrangement(m.root(), Opcode::kTranspose);
  if (transpose == nullptr) return nullptr;
  const Dims& sizes = transpose->operand(0).shape().dims();
  Operands operands;
  for (Instruction* operand : m.root().operands()) {
    operands.push_back(IsSplat(*operand) ? &Resplat(b, *operand, sizes) : &operand->operand(0));
  }
  return &b.Transpose(Reapply(b, m.root(), std::move(operands), sizes), transpose->dimensions());
}

std::vector<Rule> MovingRules() {
  const Pattern pointwise = Such(Pattern(), IsPointwise);
  return {
      {.name = "move-reshape",
       .about = "f(reshape(x), reshape(y)) = reshape(f(x, y)), unless that reshapes more bytes",
       .from = pointwise,
       .build = MoveReshape},
      {.name = "move-transpose",
       .about = "f(transpose(x), transpose(y)) = transpose(f(x, y)), likewise",
       .from = pointwise,
       .when = [](const Match& m) { return m.options().gpu_transpose_to_bitcast; },
       .build = MoveTranspose},
  };
}

}  // namespace
}  // namespace rules

std::unique_ptr<Pass> MakeReshapeMover() {
  return rules::MakeRulePass("reshape-mover", rules::MovingRules());
}

}  // namespace tilewright
