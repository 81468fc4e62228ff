#include "passes/algsimp/sensitivity.h"

#include "absl/container/inlined_vector.h"
#include "passes/rules/queries.h"

namespace tilewright::rules {
namespace {

enum class Effect : uint8_t { kMagnifies, kPassesOn, kHides };

Effect DefaultEffect(const Instruction& user) {
  switch (user.opcode()) {
    case Opcode::kBitcastConvert:
      return Effect::kMagnifies;
    case Opcode::kBroadcast:
    case Opcode::kConcatenate:
    case Opcode::kDynamicSlice:
    case Opcode::kDynamicUpdateSlice:
    case Opcode::kGather:
    case Opcode::kGetTupleElement:
    case Opcode::kOptBarrier:
    case Opcode::kPad:
    case Opcode::kReshape:
    case Opcode::kReverse:
    case Opcode::kSlice:
    case Opcode::kTranspose:
    case Opcode::kTuple:
      return Effect::kPassesOn;
    default:
      return Has(user.opcode(), kElementwise) ? Effect::kPassesOn : Effect::kHides;
  }
}

Effect EffectOnSignOfZero(const Instruction& user, const Instruction& value) {
  switch (user.opcode()) {
    case Opcode::kAtan2:
    case Opcode::kComplex:
    case Opcode::kRsqrt:
      return Effect::kMagnifies;
    case Opcode::kDivide:
      return &user.operand(1) == &value ? Effect::kMagnifies : Effect::kPassesOn;
    case Opcode::kPower:
      return &user.operand(0) == &value ? Effect::kMagnifies : Effect::kHides;
    case Opcode::kCompare:
      return user.get<Comparison>().order == Comparison::Order::kTotal ? Effect::kMagnifies
                                                                       : Effect::kHides;
    case Opcode::kAbs:
    case Opcode::kExponential:
      return Effect::kHides;
    case Opcode::kAdd: {
      const Instruction& other = user.operand(&user.operand(0) == &value ? 1 : 0);
      return SplatNumber(other).value_or(0) != 0 ? Effect::kHides : Effect::kPassesOn;
    }
    case Opcode::kReduce:
    case Opcode::kReduceWindow:
      return Effect::kPassesOn;
    default:
      return DefaultEffect(user);
  }
}

Effect EffectOnLastBit(const Instruction& user, const Instruction& /*value*/) {
  switch (user.opcode()) {
    case Opcode::kCeil:
    case Opcode::kFloor:
    case Opcode::kRemainder:
    case Opcode::kRoundNearestAfz:
    case Opcode::kRoundNearestEven:
      return Effect::kMagnifies;
    case Opcode::kConvert:
      return IsInteger(user.type()) ? Effect::kMagnifies : Effect::kPassesOn;
    case Opcode::kCompare: {
      const Comparison::Direction direction = user.get<Comparison>().direction;
      return direction == Comparison::Direction::kEq || direction == Comparison::Direction::kNe
                 ? Effect::kMagnifies
                 : Effect::kHides;
    }
    default:
      return DefaultEffect(user);
  }
}

bool IsMagnified(const Instruction& value,
                 Effect (*effect_of)(const Instruction& user, const Instruction& value)) {
  constexpr int kMaxUses = 32;
  absl::InlinedVector<const Instruction*, kMaxUses + 1> reached = {&value};
  int uses = 0;
  for (size_t i = 0; i < reached.size(); ++i) {
    for (const Instruction* user : reached[i]->users()) {
      if (++uses > kMaxUses) return false;
      const Effect effect = effect_of(*user, *reached[i]);
      if (effect == Effect::kMagnifies) return true;
      if (effect == Effect::kPassesOn) reached.push_back(user);
    }
  }
  return false;
}

}  // namespace

bool SignOfZeroShows(const Instruction& value) { return IsMagnified(value, EffectOnSignOfZero); }
bool LastBitShows(const Instruction& value) { return IsMagnified(value, EffectOnLastBit); }

}  // namespace tilewright::rules
