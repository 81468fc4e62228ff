#include "hlo/evaluator/lookahead.h"

#include <utility>

#include "xla/status.h"

namespace tilewright::evaluator {
namespace {

constexpr int64_t kSteeringBytes = 256;

bool ReadsTheState(const Instruction& instruction) {
  return instruction.opcode() == Opcode::kGetTupleElement &&
         instruction.operand(0).opcode() == Opcode::kParameter;
}

}  // namespace

Lookahead::Lookahead(const Instruction& loop, Machine& machine)
    : loop_(loop),
      machine_(machine.options()),
      body_(loop.callee(0)),
      condition_(loop.callee(1)),
      iterations_left_(machine.steps_left() /
                       (machine.StepsOf(loop.callee(0)) + machine.StepsOf(loop.callee(1)))) {}

std::unique_ptr<Lookahead> Lookahead::Start(const Instruction& loop, const Literal& state,
                                            Machine& machine) {
  std::unique_ptr<Lookahead> ahead(new Lookahead(loop, machine));
  const Instruction& next_state = loop.callee(0).root();
  std::vector<int64_t> elements;
  if (!Need(loop.callee(1).root(), ahead->condition_, elements)) return nullptr;
  while (!elements.empty()) {
    const int64_t index = elements.back();
    elements.pop_back();
    ahead->state_[index] = state.elements()[index];
    if (next_state.opcode() != Opcode::kTuple ||
        !Need(next_state.operand(index), ahead->body_, elements)) {
      return nullptr;
    }
  }
  for (const auto& [slice, callee] : {std::pair(&ahead->body_, 0), {&ahead->condition_, 1}}) {
    for (const Instruction* instruction : loop.callee(callee).PostOrder()) {
      if (slice->needed[instruction->id()]) slice->order.push_back(instruction);
    }
  }
  return ahead;
}

// Also adds the elements of the state that it reads to `elements`.
bool Lookahead::Need(const Instruction& value, Slice& slice, std::vector<int64_t>& elements) {
  std::vector<const Instruction*> pending = {&value};
  while (!pending.empty()) {
    const Instruction& instruction = *pending.back();
    pending.pop_back();
    if (slice.needed[instruction.id()]) continue;
    slice.needed[instruction.id()] = true;
    if (instruction.opcode() == Opcode::kParameter ||
        instruction.shape().byte_size() > kSteeringBytes || instruction.HasSideEffect()) {
      return false;
    }
    if (ReadsTheState(instruction)) {
      elements.push_back(instruction.get<TupleIndex>().index);
    } else {
      pending.insert(pending.end(), instruction.operands().begin(), instruction.operands().end());
    }
  }
  return true;
}

absl::Status Lookahead::Run(Slice& slice) {
  std::vector<Literal> operands;
  for (const Instruction* instruction : slice.order) {
    Literal& value = slice.values[instruction->id()];
    if (ReadsTheState(*instruction)) {
      value = state_[instruction->get<TupleIndex>().index];
      continue;
    }
    operands.clear();
    for (const Instruction* operand : instruction->operands())
      operands.push_back(slice.values[operand->id()]);
    ASSIGN_OR_RETURN(value, machine_.Run(*instruction, absl::MakeSpan(operands)));
  }
  return absl::OkStatus();
}

absl::Status Lookahead::Advance(int64_t iterations) {
  for (; iterations > 0 && !has_seen_the_end_; --iterations) {
    RETURN_IF_ERROR(Run(condition_));
    has_seen_the_end_ = condition_.values[loop_.callee(1).root().id()].GetInteger(0) == 0;
    if (has_seen_the_end_) break;
    RETURN_IF_ERROR(Run(body_));
    bool has_moved = false;
    for (auto& [index, value] : state_) {
      const Literal& next = body_.values[loop_.callee(0).root().operand(index).id()];
      has_moved |= next != value;
      value = next;
    }
    if (!has_moved || --iterations_left_ < 0) return machine_.OutOfSteps(loop_);
  }
  return absl::OkStatus();
}

}  // namespace tilewright::evaluator
