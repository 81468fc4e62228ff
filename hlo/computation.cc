#include "hlo/computation.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "hlo/instruction_rare.h"
#include "hlo/module.h"
#include "hlo/name_table.h"
#include "hlo/opcode_table.h"

namespace tilewright {
namespace {

// A depth-first walk with a stack of its own, since chains are far deeper than a thread's. It ends
// on a graph with a cycle too, which the verifier then finds in the order.
class PostOrderWalk {
 public:
  explicit PostOrderWalk(const Computation& computation) : seen_(computation.id_bound()) {
    order_.reserve(computation.instruction_count());
  }

  void Visit(Instruction& last) {
    Enter(last);
    while (!stack_.empty()) {
      auto& [instruction, visited] = stack_.back();
      const size_t next = visited++;
      const Operands& operands = instruction->operands();
      if (next < operands.size()) {
        Enter(*operands[next]);
      } else if (next - operands.size() < instruction->control_predecessors().size()) {
        Enter(*instruction->control_predecessors()[next - operands.size()]);
      } else {
        order_.push_back(instruction);
        stack_.pop_back();
      }
    }
  }

  std::vector<Instruction*> order() && { return std::move(order_); }

 private:
  void Enter(Instruction& instruction) {
    // The id is out of range only for an operand of another computation.
    if (std::cmp_greater_equal(instruction.id(), seen_.size()) || seen_[instruction.id()]) return;
    seen_[instruction.id()] = true;
    stack_.emplace_back(&instruction, 0);
  }

  std::vector<bool> seen_;
  std::vector<std::pair<Instruction*, size_t>> stack_;
  std::vector<Instruction*> order_;
};

}  // namespace

Computation::Computation() = default;
Computation::~Computation() = default;

std::vector<Instruction*> Computation::PostOrder() const {
  PostOrderWalk walk(*this);
  for (const auto& instruction : instructions_) {
    if (instruction != nullptr) walk.Visit(*instruction);
  }
  return std::move(walk).order();
}

std::vector<Instruction*> Computation::PostOrderFrom(absl::Span<Instruction* const> last) const {
  PostOrderWalk walk(*this);
  for (Instruction* instruction : last) walk.Visit(*instruction);
  return std::move(walk).order();
}

std::vector<Computation*> Computation::Callees() const {
  std::vector<Computation*> callees;
  absl::flat_hash_set<const Computation*> seen;
  for (const auto& instruction : instructions_) {
    if (instruction == nullptr) continue;
    for (Computation* callee : instruction->callees()) {
      if (seen.insert(callee).second) callees.push_back(callee);
    }
  }
  return callees;
}

Instruction& Computation::Add(InstructionSpec spec) {
  Canonicalize(spec);
  std::unique_ptr<Instruction> instruction(new Instruction());
  instruction->opcode_ = spec.opcode;
  instruction->shape_ = std::move(spec.shape);
  instruction->operands_ = std::move(spec.operands);
  instruction->callees_ = std::move(spec.callees);
  if (!spec.attributes.empty()) {
    instruction->attributes_ = std::make_shared<const Attributes>(std::move(spec.attributes));
  }
  return Append(std::move(instruction), spec.name.empty() ? Name(spec.opcode) : spec.name);
}

Instruction& Computation::AddCopy(const Instruction& source, Operands operands) {
  std::unique_ptr<Instruction> copy(new Instruction());
  copy->opcode_ = source.opcode_;
  copy->shape_ = source.shape_;
  copy->operands_ = std::move(operands);
  copy->callees_ = source.callees_;
  copy->attributes_ = source.attributes_;
  copy->annotations_ = source.annotations_;
  copy->position_ = source.position_;
  return Append(std::move(copy), source.name_);
}

Instruction& Computation::Append(std::unique_ptr<Instruction> instruction,
                                 absl::string_view name_hint) {
  Instruction& added = *instruction;
  added.parent_ = this;
  added.id_ = id_bound();
  instructions_.push_back(std::move(instruction));
  ++instruction_count_;
  parent_->instruction_names_->Claim(name_hint, added.name_);
  if (HasOwnSideEffect(added)) parent_->may_have_side_effects_ = true;

  added.use_links_.resize(added.operands_.size());
  for (int32_t i = 0; i < added.operand_count(); ++i) added.LinkOperand(i);

  const auto* parameter = added.attributes_if<ParameterNumber>();
  if (parameter != nullptr && parameter->number >= 0) {
    parameters_.resize(std::max<size_t>(parameters_.size(), parameter->number + 1));
    parameters_[parameter->number] = &added;
  }
  return added;
}

void Computation::Rename(Instruction& instruction, absl::string_view name_hint) {
  parent_->instruction_names_->Release(instruction.name_);
  parent_->instruction_names_->Claim(name_hint, instruction.name_);
}

void Computation::SetOperand(Instruction& user, int64_t position, Instruction& value) {
  if (user.operands_[position] == &value) return;
  user.UnlinkOperand(static_cast<int32_t>(position));
  user.operands_[position] = &value;
  user.LinkOperand(static_cast<int32_t>(position));
}

void Computation::ReplaceUses(Instruction& old, Instruction& replacement) {
  if (&old == &replacement) return;
  const Operands users = old.users_;
  const auto first_uses = old.first_uses_;
  for (size_t i = 0; i < users.size(); ++i) {
    if (users[i] == &replacement) continue;
    for (int32_t position = first_uses[i]; position >= 0;) {
      const int32_t next = users[i]->use_links_[position].next;
      SetOperand(*users[i], position, replacement);
      position = next;
    }
  }
  if (root_ == &old) root_ = &replacement;
}

void Computation::AddControlDependency(Instruction& before, Instruction& after) {
  std::vector<Instruction*>& successors = before.rare().control_successors;
  std::vector<Instruction*>& predecessors = after.rare().control_predecessors;
  const bool known = successors.size() < predecessors.size()
                         ? std::count(successors.begin(), successors.end(), &after) != 0
                         : std::count(predecessors.begin(), predecessors.end(), &before) != 0;
  if (known) return;
  successors.push_back(&after);
  predecessors.push_back(&before);
}

void Computation::BypassControlDependencies(Instruction& instruction) {
  if (instruction.rare_ == nullptr) return;
  const auto predecessors = std::exchange(instruction.rare_->control_predecessors, {});
  const auto successors = std::exchange(instruction.rare_->control_successors, {});
  for (Instruction* after : successors)
    std::erase(after->rare_->control_predecessors, &instruction);
  for (Instruction* before : predecessors) {
    std::erase(before->rare_->control_successors, &instruction);
    for (Instruction* after : successors) AddControlDependency(*before, *after);
  }
}

void Computation::RemoveParameter(const Instruction& parameter) {
  const int64_t number = parameter.get<ParameterNumber>().number;
  // Another may have been added under its number, to take its place.
  if (parameters_[number] != &parameter) return;
  parameters_.erase(parameters_.begin() + number);
  for (int64_t i = number; i < std::ssize(parameters_); ++i) {
    if (parameters_[i] == nullptr) continue;
    parameters_[i]->attributes_ = std::make_shared<const Attributes>(ParameterNumber{i});
  }
}

void Computation::Remove(Instruction& unused) {
  for (int32_t i = 0; i < unused.operand_count(); ++i) unused.UnlinkOperand(i);
  BypassControlDependencies(unused);
  if (unused.opcode() == Opcode::kParameter) RemoveParameter(unused);
  parent_->instruction_names_->Release(unused.name_);
  unused.removed_ = true;
  removed_.push_back(std::move(instructions_[unused.id_]));
  --instruction_count_;
}

bool Computation::Contains(const Instruction& instruction) const {
  return instruction.parent_ == this && !instruction.removed_;
}

void Computation::ReleaseRemoved() { removed_.clear(); }

}  // namespace tilewright
