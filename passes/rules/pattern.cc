#include "passes/rules/pattern.h"

#include "passes/rules/queries.h"

namespace tilewright::rules {

Pattern::Pattern(Opcode opcode, std::vector<Pattern> operands)
    : opcode_(opcode), operands_(std::move(operands)) {}
Pattern::Pattern(const Pattern& other) = default;
Pattern::Pattern(Pattern&& other) noexcept = default;
Pattern& Pattern::operator=(const Pattern& other) = default;
Pattern& Pattern::operator=(Pattern&& other) noexcept = default;
Pattern::~Pattern() = default;

bool Pattern::Matches(Instruction& instruction, Match& match) const {
  if (opcode_ && instruction.opcode() != *opcode_) return false;
  if (number_ && SplatNumber(instruction) != number_) return false;
  if (test_ != nullptr && !test_(instruction)) return false;
  if (slot_ >= 0) {
    Instruction*& bound = match.bound_[slot_];
    if (bound != nullptr && bound != &instruction) return false;
    bound = &instruction;
  }
  if (!opcode_) return true;
  // The driver has asked these of the root.
  const bool protected_operand =
      &instruction != &match.root() &&
      (IsPinned(instruction) || match.rewriter_->IsKeptTranspose(instruction) ||
       instruction.attributes_if<ResultAccuracy>() != nullptr);
  return !protected_operand && OperandsMatch(instruction, match);
}

bool Pattern::OperandsMatch(Instruction& instruction, Match& match) const {
  if (instruction.operands().size() < operands_.size()) return false;
  const Match before = match;
  size_t i = 0;
  while (i < operands_.size() && operands_[i].Matches(instruction.operand(i), match)) ++i;
  if (i == operands_.size()) return true;
  if (operands_.size() != 2 || !Has(*opcode_, kCommutative)) return false;
  match = before;
  return operands_[0].Matches(instruction.operand(1), match) &&
         operands_[1].Matches(instruction.operand(0), match);
}

Instruction& Pattern::Build(const Match& match, Builder& builder) const {
  if (number_) return builder.Full(match.root().shape(), *number_);
  if (!opcode_) return *match.bound_[slot_];
  Operands operands;
  for (const Pattern& operand : operands_) operands.push_back(&operand.Build(match, builder));
  return builder.Add({.opcode = *opcode_, .operands = std::move(operands)});
}

Pattern Bind(Variable variable, Pattern pattern) {
  pattern.slot_ = variable.slot;
  return pattern;
}

Pattern Such(Pattern pattern, Pattern::Test test) {
  pattern.test_ = test;
  return pattern;
}

Pattern Op(Opcode opcode) { return {opcode, {}}; }
Pattern Op(Opcode opcode, const Pattern& a) { return {opcode, {a}}; }
Pattern Op(Opcode opcode, const Pattern& a, const Pattern& b) { return {opcode, {a, b}}; }
Pattern Select(const Pattern& condition, const Pattern& on_true, const Pattern& on_false) {
  return {Opcode::kSelect, {condition, on_true, on_false}};
}

}  // namespace tilewright::rules
