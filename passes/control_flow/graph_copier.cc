#include "passes/control_flow/graph_copier.h"

#include <algorithm>

#include "xla/status.h"

namespace tilewright {

void GraphCopier::Substitute(const Instruction& original, Instruction& value) {
  Instruction* stand_in = &value;
  // A bitcast's value depends on its operand's layout.
  const auto is_bitcast = [](const Instruction* user) {
    return user->opcode() == Opcode::kBitcast;
  };
  if (std::ranges::any_of(original.users(), is_bitcast) && original.shape() != value.shape()) {
    stand_in = &destination_.Add(
        {.opcode = Opcode::kCopy, .shape = original.shape(), .operands = {&value}});
  }
  copies_[original.id()] = stand_in;
}

Instruction& GraphCopier::Copy(const Instruction& original) {
  struct Visit {
    const Instruction* instruction;
    bool expanded;
  };
  std::vector<Visit> stack = {{&original, false}};
  while (!stack.empty()) {
    const auto [next, expanded] = stack.back();
    stack.pop_back();
    if (copies_[next->id()] != nullptr) continue;
    if (expanded) {
      CopyOne(*next);
      continue;
    }
    stack.push_back({next, true});
    for (int64_t i = next->operand_count(); i-- > 0;) stack.push_back({&next->operand(i), false});
    for (const Instruction* before : next->control_predecessors()) stack.push_back({before, false});
  }
  return *copies_[original.id()];
}

void GraphCopier::CopyOne(const Instruction& original) {
  Operands operands;
  for (const Instruction* operand : original.operands()) operands.push_back(copies_[operand->id()]);
  Instruction& copy = destination_.AddCopy(original, std::move(operands));
  for (const Instruction* before : original.control_predecessors()) {
    destination_.AddControlDependency(*copies_[before->id()], copy);
  }
  copies_[original.id()] = &copy;
  made_.push_back(&copy);
}

void GraphCopier::CopyEffects() {
  for (const Instruction* instruction : source_.PostOrder()) {
    if (MustRun(*instruction)) Copy(*instruction);
  }
}

bool MustRun(const Instruction& instruction) {
  return HasControlDependencies(instruction) || instruction.HasSideEffect();
}

absl::StatusOr<std::vector<Instruction*>> InlineAt(Instruction& site, const Computation& callee,
                                                   absl::Span<Instruction* const> arguments,
                                                   Rewriter& rewriter) {
  Computation& caller = site.parent();
  GraphCopier copier(callee, caller);
  for (size_t i = 0; i < arguments.size(); ++i) {
    copier.Substitute(*callee.parameters()[i], *arguments[i]);
  }
  copier.CopyEffects();
  Instruction& result = copier.Copy(callee.root());
  for (Instruction* copy : copier.made()) {
    for (Instruction* before : site.control_predecessors()) {
      caller.AddControlDependency(*before, *copy);
    }
    for (Instruction* after : site.control_successors()) caller.AddControlDependency(*copy, *after);
  }
  RETURN_IF_ERROR(rewriter.Replace(site, result));
  return copier.made();
}

}  // namespace tilewright
