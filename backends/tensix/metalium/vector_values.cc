#include "backends/tensix/metalium/vector_values.h"

#include <algorithm>
#include <array>
#include <bit>
#include <set>
#include <tuple>
#include <utility>

namespace tilewright::tensix::metalium {
namespace {

using Home = VectorValue::Home;
using enum VectorOp;

bool IsUniform(VectorOp op) { return op == kConstant || op == kScalar; }

std::vector<VectorValue> ValuesOf(const VectorRoutine& routine) {
  std::vector<VectorValue> values = {
      {{kConstant, kZeroRegister, {}, 0}, {}, Home::kBuiltIn},
      {{kConstant, kOneRegister, {}, std::bit_cast<uint32_t>(1.0F)}, {}, Home::kBuiltIn}};
  std::array<int, kVectorRegisters> held = {};
  held[kOneRegister] = 1;
  for (const VectorInstruction& instruction : routine.setup) {
    held[instruction.result] = static_cast<int>(values.size());
    values.push_back(
        {instruction,
         {},
         instruction.result < kGeneralVectorRegisters ? Home::kAheadOfLoop : Home::kKept});
  }
  for (const VectorInstruction& instruction : routine.body) {
    VectorValue value{instruction};
    for (int i = 0; i < Arity(instruction.op); ++i)
      value.operands.push_back(held[instruction.operands[i]]);
    if (IsShift(instruction.op) && values[value.operands[1]].instruction.op == kConstant) {
      value.instruction.immediate = values[value.operands[1]].instruction.immediate % 32;
      value.operands.pop_back();
    }
    if (instruction.op != kStore) held[instruction.result] = static_cast<int>(values.size());
    values.push_back(std::move(value));
  }
  return values;
}

class Fitter {
 public:
  Fitter(std::vector<VectorValue> values, bool wide_dst)
      : values_(std::move(values)), wide_dst_(wide_dst) {}

  absl::StatusOr<std::vector<VectorValue>> Run() && {
    for (int v = 0; v < std::ssize(values_); ++v) {
      VectorValue& value = values_[v];
      const auto uses = std::ranges::count_if(values_, [&](const VectorValue& user) {
        return std::ranges::count(user.operands, v) > 0;
      });
      if (IsUniform(value.instruction.op) && value.home != Home::kBuiltIn &&
          uses <= (value.home == Home::kInLoop ? 1 : 0)) {
        value.home = Home::kWhereUsed;
      }
    }
    FindLastUses();
    for (int at = 0; at < std::ssize(values_); ++at) {
      if (values_[at].home != Home::kInLoop || RegistersAt(at) <= kGeneralVectorRegisters) continue;
      if (!RemakeOne(at) && !SpillOne(at))
        return absl::UnimplementedError("a vector routine needs over 8 registers");
      at = -1;  // Either may change what earlier values need, so start again.
    }
    return std::move(values_);
  }

 private:
  void FindLastUses() {
    last_use_.assign(values_.size(), -1);
    for (int at = 0; at < std::ssize(values_); ++at) {
      for (const int operand : values_[at].operands) last_use_[operand] = at;
    }
  }

  bool IsOperand(int v, int at) const { return std::ranges::count(values_[at].operands, v) > 0; }

  bool HoldsRegister(int v, int at) const {
    switch (values_[v].home) {
      case Home::kBuiltIn:
      case Home::kKept:
        return false;
      case Home::kAheadOfLoop:
        return true;
      case Home::kInLoop:
        return v < at && at <= last_use_[v];
      case Home::kWhereUsed:
        return IsOperand(v, at);
    }
    return false;
  }

  // Whether the result may take the register of that operand.
  bool Frees(int at, size_t position) const {
    const int v = values_[at].operands[position];
    return values_[v].home == Home::kWhereUsed ||
           (values_[v].home == Home::kInLoop && last_use_[v] == at);
  }

  // Beside those of its operands, as the code in support/ has it.
  int OwnRegisters(int at) const {
    const VectorValue& value = values_[at];
    std::set<int> freed;
    for (size_t i = 0; i < value.operands.size(); ++i) {
      if (Frees(at, i)) freed.insert(value.operands[i]);
    }
    switch (value.instruction.op) {
      case kStore:  // It rounds for a 16-bit DST.
        return wide_dst_ || !freed.empty() ? 0 : 1;
      case kLoad:
      case kConstant:
      case kAdd:
      case kSubtract:
      case kMultiply:
      case kMultiplyAdd:
      case kNegate:
      case kAbs:
      case kRoundToBf16:
      case kIntAdd:
      case kIntEqual:
      case kAnd:
      case kOr:
      case kXor:
      case kNot:
      case kLeadingZeros:
        return freed.empty() ? 1 : 0;
      case kCopySign:
      case kIntSubtract:
      case kSelect:
        return Frees(at, 1) ? 0 : 1;
      case kShiftLeft:
      case kShiftRight:
        return (Frees(at, 0) ? 0 : 1) + (ShiftsByImmediate(value) || Frees(at, 1) ? 0 : 1);
      case kMinimum:
      case kMaximum:
        return 3 - static_cast<int>(freed.size());
      case kLess:
        return 2 - static_cast<int>(freed.size());
      case kScalar:
      case kLaneRow:
      case kLaneColumn:
      case kLessEqual:
      case kEqual:
      case kFloor:
      case kCeil:
      case kRoundEven:
      case kRoundToF16:
      case kIntMinimum:
      case kIntMaximum:
      case kIntLess:
      case kUintLess:
      case kShiftRightSigned:
      case kIntToFloat:
      case kUintToFloat:
      case kFloatToInt:
      case kFloatToUint:
        return 2;
    }
    return 0;
  }

  int RegistersAt(int at) const {
    const bool makes_scalar = std::ranges::any_of(values_[at].operands, [&](int v) {
      return values_[v].instruction.op == kScalar && values_[v].home == Home::kWhereUsed;
    });
    int count = std::max(OwnRegisters(at), makes_scalar ? 1 : 0);
    for (int v = 0; v < at; ++v) count += HoldsRegister(v, at) ? 1 : 0;
    return count;
  }

  bool CanRemake(int v) const {
    const VectorInstruction& made = values_[v].instruction;
    const auto overwrites = [&](const VectorValue& later) {
      return later.instruction.op == kStore && later.instruction.immediate == made.immediate;
    };
    return IsUniform(made.op) ||
           (made.op == kLoad &&
            std::none_of(values_.begin() + v, values_.begin() + std::max(v, last_use_[v]),
                         overwrites));
  }

  // Frees a register at that point, by making a value where it is used.
  bool RemakeOne(int at) {
    for (const bool may_be_operand : {false, true}) {
      for (int v = 0; v < at; ++v) {
        if (values_[v].home == Home::kWhereUsed || !HoldsRegister(v, at) || !CanRemake(v) ||
            (!may_be_operand && IsOperand(v, at))) {
          continue;
        }
        values_[v].home = Home::kWhereUsed;
        return true;
      }
    }
    return false;
  }

  bool Reads(int at, uint32_t slot) const {
    const auto loads = [&](int v) {
      return values_[v].instruction.op == kLoad && values_[v].instruction.immediate == slot;
    };
    return (values_[at].home == Home::kInLoop && loads(at)) ||
           std::ranges::any_of(values_[at].operands, [&](int v) {
             return values_[v].home == Home::kWhereUsed && loads(v);
           });
  }

  // Of the stores from `at` on whose slots nothing needs until then, the last. Or -1.
  int LastFreshStore(int at) const {
    for (int store = static_cast<int>(values_.size()) - 1; store > at; --store) {
      const VectorInstruction& last = values_[store].instruction;
      bool is_fresh = last.op == kStore;
      for (int between = at; is_fresh && between <= store; ++between) {
        is_fresh = !Reads(between, last.immediate) &&
                   (between == store || values_[between].instruction.op != kStore ||
                    values_[between].instruction.immediate != last.immediate);
      }
      if (is_fresh) return store;
    }
    return -1;
  }

  // Frees a register at that point, by leaving the value that is needed last in a slot which the
  // routine is yet to write.
  bool SpillOne(int at) {
    int victim = -1;
    int reload = -1;
    const int store = wide_dst_ ? LastFreshStore(at) : -1;
    for (int v = 0; v < at; ++v) {
      if (values_[v].home != Home::kInLoop || !HoldsRegister(v, at)) continue;
      int use = at;
      while (!IsOperand(v, use)) ++use;
      if (use > std::max(at, reload) && use <= store) std::tie(victim, reload) = std::pair(v, use);
    }
    if (victim < 0) return false;
    const uint32_t slot = values_[store].instruction.immediate;
    Insert(reload, {{kLoad, 0, {}, slot}});
    for (size_t user = reload + 1; user < values_.size(); ++user)
      std::ranges::replace(values_[user].operands, victim, reload);
    Insert(at, {{kStore, 0, {}, slot}, {victim}});
    FindLastUses();
    return true;
  }

  void Insert(int at, VectorValue value) {
    for (VectorValue& user : values_) {
      for (int& operand : user.operands) operand += operand >= at ? 1 : 0;
    }
    values_.insert(values_.begin() + at, std::move(value));
  }

  std::vector<VectorValue> values_;
  bool wide_dst_;
  std::vector<int> last_use_;
};

}  // namespace

absl::StatusOr<std::vector<VectorValue>> FitToRegisters(const VectorRoutine& routine,
                                                        bool wide_dst) {
  return Fitter(ValuesOf(routine), wide_dst).Run();
}

bool ShiftsByImmediate(const VectorValue& value) {
  return IsShift(value.instruction.op) && value.operands.size() == 1;
}

}  // namespace tilewright::tensix::metalium
