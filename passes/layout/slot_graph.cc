#include "passes/layout/slot_graph.h"

#include <algorithm>
#include <utility>

#include "hlo/annotations.h"
#include "passes/layout/propagation.h"

namespace tilewright::layout {
namespace {

constexpr char kOrderAttribute[] = "order";

// A copy on the way into or round a loop would be paid in every iteration.
constexpr int64_t kControlFlowWeight = 4;

int64_t BytesToCopy(const Instruction& operand, const Instruction& user) {
  if (IsGenerated(operand)) return 0;
  const int64_t bytes = operand.shape().byte_size();
  if (user.opcode() == Opcode::kTuple) return bytes;
  // Between equal costs, a transpose stays a bitcast and the copy goes elsewhere.
  return std::min(bytes, user.shape().byte_size()) + (user.opcode() == Opcode::kTranspose ? 1 : 0);
}

}  // namespace

SlotGraph::SlotGraph(const Module& module, const Target& target, bool pins_transposes) {
  for (const Computation* computation : ExecutedComputations(module)) {
    for (Instruction* instruction : computation->PostOrder()) instructions_.push_back(instruction);
  }
  for (Instruction* instruction : instructions_) {
    if (std::optional<std::vector<int>> shared = SharedSlots(*instruction)) {
      slots_of_[instruction] = *std::move(shared);
      continue;
    }
    std::vector<int>& own = slots_of_[instruction];
    for (const Shape* leaf : instruction->shape().Leaves())
      own.push_back(AddSlot({leaf->dims(), leaf->is_array() && target.Holds(leaf->type())}));
    const Opcode opcode = instruction->opcode();
    if (opcode == Opcode::kDot || opcode == Opcode::kConvolution) products_.push_back(instruction);
    if (opcode == Opcode::kTranspose && pins_transposes) {
      pinned_transposes_.push_back(instruction);
    } else if (!RequiresPlainOrder(*instruction)) {
      TieToOperands(*instruction);
    }
  }
  for (const Instruction* instruction : instructions_) {
    if (IsStructural(*instruction)) TieToCallees(*instruction);
  }
}

int SlotGraph::AddSlot(Slot added) {
  slots_.push_back(std::move(added));
  return slot_count() - 1;
}

void SlotGraph::AddTie(const Tie& tie) {
  for (const int end : {tie.operand_slot, tie.result_slot})
    slots_[end].ties.push_back(static_cast<int>(ties_.size()));
  ties_.push_back(tie);
}

// What only hands on its operand, or a part of it, has no layouts of its own to choose.
std::optional<std::vector<int>> SlotGraph::SharedSlots(const Instruction& instruction) const {
  if (instruction.opcode() == Opcode::kGetTupleElement) {
    const Instruction& tuple = instruction.operand(0);
    auto first = SlotsOf(tuple).begin();
    for (int64_t i = 0; i < instruction.get<TupleIndex>().index; ++i) {
      const Shape& element = tuple.shape().elements()[i];
      first += element.is_tuple() ? std::ssize(element.Leaves()) : 1;
    }
    return std::vector<int>(first, first + std::ssize(instruction.shape().Leaves()));
  }
  if (IsStructural(instruction) && instruction.operand_count() > 0 &&
      Compatible(instruction.shape(), instruction.operand(0).shape()) &&
      instruction.opcode() != Opcode::kConditional) {
    return SlotsOf(instruction.operand(0));
  }
  return std::nullopt;
}

void SlotGraph::TieToOperands(Instruction& instruction) {
  const bool is_tuple = instruction.opcode() == Opcode::kTuple;
  const std::vector<int>& own = SlotsOf(instruction);
  size_t leaf = 0;
  for (int64_t i = 0; i < instruction.operand_count(); ++i) {
    if (!is_tuple && !TiesLayouts(instruction, i)) continue;
    const Instruction& operand = instruction.operand(i);
    Instruction* user = operand.shape().is_array() ? &instruction : nullptr;
    const int64_t bytes = BytesToCopy(operand, instruction);
    for (const int from : SlotsOf(operand))
      AddTie({from, own[is_tuple ? leaf++ : 0], user, i, bytes});
  }
}

void SlotGraph::TieToCallees(const Instruction& instruction) {
  const auto tie_leaves = [&](const Instruction& from, const Instruction& to) {
    const std::vector<const Shape*> leaves = from.shape().Leaves();
    for (size_t i = 0; i < leaves.size(); ++i) {
      AddTie({.operand_slot = SlotsOf(from)[i],
              .result_slot = SlotsOf(to)[i],
              .bytes = kControlFlowWeight * leaves[i]->byte_size()});
    }
  };
  const bool is_loop = instruction.opcode() == Opcode::kWhile;
  for (size_t i = 0; i < instruction.callees().size(); ++i) {
    const Computation& callee = instruction.callee(i);
    tie_leaves(instruction.operand(is_loop ? 0 : i + 1), *callee.parameters()[0]);
    if (!is_loop || i == 0) tie_leaves(callee.root(), instruction);
  }
}

void RequirePlainOrder(Instruction& copy) {
  Annotations annotations = copy.annotations();
  annotations.frontend_attributes = {{kOrderAttribute, "plain"}};
  copy.set_annotations(std::move(annotations));
}

bool RequiresPlainOrder(const Instruction& instruction) {
  return instruction.opcode() == Opcode::kCopy && instruction.shape().is_array() &&
         std::ranges::any_of(instruction.annotations().frontend_attributes,
                             [](const auto& entry) { return entry.first == kOrderAttribute; });
}

bool IsGenerated(const Instruction& instruction) {
  return instruction.opcode() == Opcode::kBroadcast || instruction.opcode() == Opcode::kIota;
}

}  // namespace tilewright::layout
