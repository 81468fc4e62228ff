#include "passes/control_flow/loop.h"

#include <algorithm>

#include "hlo/annotations.h"
#include "passes/control_flow/graph_copier.h"
#include "passes/rules/queries.h"
#include "xla/status.h"

namespace tilewright {
namespace {

bool IsFree(const Instruction& instruction) {
  return !HasControlDependencies(instruction) && !HasSharding(instruction);
}

bool ReadsByElement(const Computation& computation) {
  const Instruction& state = *computation.parameters()[0];
  return IsFree(state) && std::ranges::all_of(state.users(), [](const Instruction* user) {
           return user->opcode() == Opcode::kGetTupleElement && IsFree(*user);
         });
}

// The new state is the carried elements, then the hoisted values.
struct NewState {
  Operands initial;           // Of each old element.
  std::vector<int64_t> slot;  // Of each old element that is carried.
  int64_t first_hoisted = 0;
  Shape shape;
};

// Copies the body or the condition, for the new state.
class LoopPartCopier {
 public:
  LoopPartCopier(const Computation& old, const std::vector<Loop::Fate>& fates,
                 const NewState& state)
      : copy_(old.parent().AddComputation(old.name())),
        builder_(copy_),
        copier_(old, copy_),
        parameter_(builder_.Parameter(0, state.shape, old.parameters()[0]->name())) {
    for (const Instruction* read : old.parameters()[0]->users()) {
      const int64_t i = *Loop::ElementRead(*read);
      if (fates[i] == Loop::Fate::kCarried) Carry(*read, state.slot[i]);
      if (fates[i] == Loop::Fate::kSunk) copier_.Substitute(*read, Sink(*state.initial[i]));
    }
  }

  // Lets the element `slot` of the new state stand for `value`.
  Instruction& Carry(const Instruction& value, int64_t slot) {
    Instruction& read = builder_.Add({.opcode = Opcode::kGetTupleElement,
                                      .operands = {&parameter_},
                                      .attributes = TupleIndex{slot},
                                      .name = value.name()});
    read.InheritOrigin(value);
    copier_.Substitute(value, read);
    return read;
  }

  Instruction& Copy(const Instruction& value) { return copier_.Copy(value); }
  Instruction& Tuple(const Operands& elements) { return builder_.Tuple(elements); }

  absl::StatusOr<Computation*> Finish(Instruction& root, Rewriter& rewriter) {
    copier_.CopyEffects();
    copy_.set_root(root);
    for (Instruction* instruction : copy_.PostOrder()) rewriter.RemoveIfUnused(*instruction);
    RETURN_IF_ERROR(builder_.status());
    return &copy_;
  }

 private:
  Instruction& Sink(const Instruction& constant) {
    if (constant.opcode() == Opcode::kConstant) return copy_.AddCopy(constant, {});
    return rules::Resplat(builder_, constant, constant.shape().dims());
  }

  Computation& copy_;
  Builder builder_;
  GraphCopier copier_;
  Instruction& parameter_;
};

absl::StatusOr<Computation*> CopyBody(const Computation& old, const std::vector<Loop::Fate>& fates,
                                      const Operands& hoisted, const NewState& state,
                                      Rewriter& rewriter) {
  LoopPartCopier body(old, fates, state);
  Operands passed_on;
  for (const Instruction* value : hoisted) {
    passed_on.push_back(&body.Carry(*value, state.first_hoisted + std::ssize(passed_on)));
  }
  Operands next;
  for (size_t i = 0; i < fates.size(); ++i) {
    if (fates[i] == Loop::Fate::kCarried) next.push_back(&body.Copy(old.root().operand(i)));
  }
  next.insert(next.end(), passed_on.begin(), passed_on.end());
  return body.Finish(body.Tuple(next), rewriter);
}

}  // namespace

std::optional<Loop> Loop::Of(Instruction& instruction) {
  if (instruction.opcode() != Opcode::kWhile) return std::nullopt;
  const Loop loop(instruction);
  const Instruction& root = loop.body().root();
  if (root.opcode() != Opcode::kTuple || !root.users().empty() || !IsFree(root) ||
      !IsFree(instruction) || !IsFree(instruction.operand(0)) || !instruction.shape().is_static() ||
      !ReadsByElement(loop.body()) || !ReadsByElement(loop.condition())) {
    return std::nullopt;
  }
  return loop;
}

std::optional<int64_t> Loop::ElementRead(const Instruction& instruction) {
  if (instruction.opcode() != Opcode::kGetTupleElement ||
      instruction.operand(0).opcode() != Opcode::kParameter) {
    return std::nullopt;
  }
  return instruction.get<TupleIndex>().index;
}

Instruction& Loop::Initial(int64_t i, Builder& builder) const {
  Instruction& state = instruction_->operand(0);
  return state.opcode() == Opcode::kTuple ? state.operand(i) : builder.GetTupleElement(state, i);
}

absl::Status Loop::Rebuild(const std::vector<Fate>& fates, const Operands& hoisted,
                           Rewriter& rewriter) const {
  Builder builder(*instruction_);
  NewState state;
  Operands first;
  for (int64_t i = 0; i < size(); ++i) {
    state.initial.push_back(&Initial(i, builder));
    state.slot.push_back(std::ssize(first));
    if (fates[i] == Fate::kCarried) first.push_back(state.initial[i]);
  }
  state.first_hoisted = std::ssize(first);
  if (!hoisted.empty()) {
    GraphCopier before_loop(body(), builder.computation());
    for (const Instruction* read : body().parameters()[0]->users()) {
      before_loop.Substitute(*read, *state.initial[*ElementRead(*read)]);
    }
    for (const Instruction* value : hoisted) first.push_back(&before_loop.Copy(*value));
  }
  Instruction& first_state = builder.Tuple(first);
  state.shape = first_state.shape();

  ASSIGN_OR_RETURN(Computation * new_body, CopyBody(body(), fates, hoisted, state, rewriter));
  LoopPartCopier test(condition(), fates, state);
  ASSIGN_OR_RETURN(Computation * new_condition,
                   test.Finish(test.Copy(condition().root()), rewriter));
  Instruction& loop = builder.Add({.opcode = Opcode::kWhile,
                                   .operands = {&first_state},
                                   .callees = {new_body, new_condition},
                                   .name = instruction_->name()});
  if (instruction_->has_annotations()) {
    Annotations annotations = instruction_->annotations();  // Such as a known trip count.
    annotations.original_value.clear();                     // It describes the old tuple.
    loop.set_annotations(std::move(annotations));
  }

  // No one reads a dropped element, so its first value does as well as any.
  Operands results = state.initial;
  for (int64_t i = 0; i < size(); ++i) {
    if (fates[i] == Fate::kCarried) results[i] = &builder.GetTupleElement(loop, state.slot[i]);
  }
  Instruction& result = builder.Tuple(results);
  RETURN_IF_ERROR(builder.status());
  return rewriter.Replace(*instruction_, result);
}

}  // namespace tilewright
