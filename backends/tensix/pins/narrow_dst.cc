#include "backends/tensix/pins/narrow_dst.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace tilewright::tensix {
namespace {

using enum VectorOp;

bool IsNarrowFloat(DataFormat format) { return IsFloat(format) && format != DataFormat::kF32; }

bool IsComparison(VectorOp op) { return op == kLess || op == kLessEqual || op == kEqual; }
bool IsFloatArithmetic(VectorOp op) { return op >= kAdd && op <= kRoundToF16; }
bool TakesFloats(VectorOp op) {
  return IsFloatArithmetic(op) || op == kFloatToInt || op == kFloatToUint;
}
bool GivesFloat(VectorOp op) {
  return (IsFloatArithmetic(op) && !IsComparison(op)) || op == kIntToFloat || op == kUintToFloat;
}

// Follows what each register holds. Integers may come and go, as long as they stay in registers.
class RegisterCheck {
 public:
  bool Tolerates(const VectorInstruction& instruction) {
    const VectorOp op = instruction.op;
    auto operand = [&](int i) { return registers_[instruction.operands[i]]; };
    if (op == kStore) return !operand(0).is_integer;
    const int read_as_bits = op == kSelect ? 1 : TakesFloats(op) ? 0 : Arity(op);
    for (int i = 0; i < read_as_bits; ++i) {
      if (operand(i).is_from_dst) return false;
    }
    Content result{.is_integer = op != kLoad && !GivesFloat(op), .is_from_dst = op == kLoad};
    if (op == kConstant) {
      // As floats, small integers of either sign are subnormal or NaN.
      result.is_integer = (instruction.immediate & 0xffff) != 0 &&
                          !std::isnormal(std::bit_cast<float>(instruction.immediate));
    } else if (op == kSelect) {
      result = {operand(1).is_integer || operand(2).is_integer,
                operand(1).is_from_dst || operand(2).is_from_dst};
    }
    registers_[instruction.result] = result;
    return true;
  }

 private:
  struct Content {
    bool is_integer = false;
    bool is_from_dst = false;
  };

  std::array<Content, kVectorRegisters> registers_;
};

bool Tolerates(const Body::Step& step) {
  if (step.kind == Body::Step::Kind::kFunction) {
    return step.function != VectorFunction::kF16ToBits &&
           step.function != VectorFunction::kBitsToF16 &&
           step.function < VectorFunction::kIntMultiply;
  }
  RegisterCheck check;
  auto passes = [&](const VectorInstruction& instruction) { return check.Tolerates(instruction); };
  return std::ranges::all_of(step.routine.setup, passes) &&
         std::ranges::all_of(step.routine.body, passes);
}

bool Tolerates(const Body& body) {
  return std::ranges::all_of(body.steps, [](const Body::Step& step) { return Tolerates(step); });
}

bool Tolerates(const Formula& formula) {
  return Tolerates(formula.interior) && (!formula.at_edge || Tolerates(*formula.at_edge)) &&
         (!formula.pair || Tolerates(*formula.pair));
}

bool Tolerates(const PlacedNest& placed, const Stage& stage) {
  return (stage.store < 0 || IsNarrowFloat(placed.PlacementOf(stage).format)) &&
         Tolerates(stage.formula) && Tolerates(stage.initial) &&
         std::ranges::all_of(stage.prologues,
                             [](const Stage::Prologue& p) { return Tolerates(p.formula); }) &&
         std::ranges::all_of(stage.combiners,
                             [](std::optional<VectorOp> op) { return !op || GivesFloat(*op); });
}

}  // namespace

bool ToleratesNarrowDst(const PlacedNest& placed) {
  auto fits = [&](const Value& value) {
    const DataFormat format = placed.FormatOf(value);
    return value.source == Value::Source::kInput ? IsNarrowFloat(format) : IsFloat(format);
  };
  return std::ranges::all_of(placed.nest.values, fits) &&
         std::ranges::all_of(placed.nest.stages,
                             [&](const Stage& stage) { return Tolerates(placed, stage); });
}

}  // namespace tilewright::tensix
