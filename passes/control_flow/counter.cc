#include "passes/control_flow/counter.h"

#include <algorithm>

#include "passes/control_flow/loop.h"
#include "passes/rules/queries.h"
#include "xla/division.h"

namespace tilewright {
namespace {

// An instruction, and the fusion that it lies in, if any.
struct Origin {
  // What really computes `value`.
  static Origin Of(const Instruction& value, const Instruction* fusion = nullptr) {
    if (fusion != nullptr && value.opcode() == Opcode::kParameter)
      return Of(fusion->operand(value.get<ParameterNumber>().number));
    if (fusion != nullptr) return {&value, fusion};
    if (value.opcode() == Opcode::kFusion) return Of(value.callee().root(), &value);
    if (value.opcode() == Opcode::kGetTupleElement &&
        value.operand(0).opcode() == Opcode::kFusion) {
      const Instruction& results = value.operand(0).callee().root();
      if (results.opcode() == Opcode::kTuple)
        return Of(results.operand(value.get<TupleIndex>().index), &value.operand(0));
    }
    return {&value, nullptr};
  }

  Origin operand(int64_t i) const { return Of(instruction->operand(i), fusion); }
  std::optional<int64_t> element() const {
    return fusion == nullptr ? Loop::ElementRead(*instruction) : std::nullopt;
  }
  std::optional<int64_t> constant() const {
    const Literal* literal = rules::ConstantOf(*instruction);
    if (literal == nullptr || !instruction->shape().is_scalar() ||
        instruction->type() != ElementType::kS32)
      return std::nullopt;
    return literal->GetInteger(0);
  }

  const Instruction* instruction;
  const Instruction* fusion;
};

}  // namespace

std::optional<Counter> CounterOf(const Instruction& loop) {
  const Computation& condition = loop.callee(1);
  const Instruction& next = loop.callee(0).root();
  const Origin test = Origin::Of(condition.root());
  const auto* comparison = test.instruction->attributes_if<Comparison>();
  if (comparison == nullptr || comparison->direction != Comparison::Direction::kLt ||
      loop.operand(0).opcode() != Opcode::kTuple || next.opcode() != Opcode::kTuple ||
      std::ranges::any_of(condition.PostOrder(), &Instruction::HasSideEffect))
    return std::nullopt;
  const std::optional<int64_t> element = test.operand(0).element();
  const std::optional<int64_t> limit = test.operand(1).constant();
  if (!element || !limit) return std::nullopt;
  const std::optional<int64_t> first = Origin::Of(loop.operand(0).operand(*element)).constant();
  const Origin sum = Origin::Of(next.operand(*element));
  if (!first || sum.instruction->opcode() != Opcode::kAdd || sum.operand(0).element() != element)
    return std::nullopt;
  const int64_t step = sum.operand(1).constant().value_or(0);
  // One that could wrap round is not counted.
  if (step <= 0 || *limit - 1 + step > INT32_MAX) return std::nullopt;
  return Counter{*element, *first, step, CeilDivide(std::max<int64_t>(*limit - *first, 0), step)};
}

}  // namespace tilewright
