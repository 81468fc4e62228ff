#include "backends/tensix/sim/bytecode.h"

#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "backends/tensix/device/costs.h"

namespace tilewright::tensix {
namespace {

class Decoder {
 public:
  Decoder(const Device& device, bool is_compute) : device_(device), is_compute_(is_compute) {}

  absl::StatusOr<Bytecode> Decode(const Program& program) && {
    for (const Statement& statement : program.statements) {
      Add(statement);
      ++statement_;
    }
    Append({});
    RegisterOf({});  // Instructions with no result name register 0.
    if (code_.initial_registers.size() > std::numeric_limits<uint16_t>::max()) {
      return absl::InternalError("a program has more values than a core's memory for code allows");
    }
    return std::move(code_);
  }

 private:
  uint16_t RegisterOf(Argument argument) {
    const auto [entry, is_new] = registers_.try_emplace(
        std::pair(argument.value, argument.is_register), code_.initial_registers.size());
    if (is_new) code_.initial_registers.push_back(argument.is_register ? 0 : argument.value);
    return entry->second;
  }

  Instruction Plain(const Statement& statement) {
    Instruction instruction{CodeOf(statement.op), static_cast<uint8_t>(statement.argument_count)};
    if (statement.result >= 0) instruction.result = RegisterOf({statement.result, true});
    for (int i = 0; i < statement.argument_count; ++i) {
      instruction.operands[i] = RegisterOf(statement.arguments[i]);
    }
    if (!is_compute_ || statement.op < Op::kReserveBack || statement.op > Op::kPopFront) {
      instruction.ticks = std::lround(ScalarCycles(device_, statement) / kCyclesPerTick);
    }
    return instruction;
  }

  void Add(const Statement& statement) {
    Instruction instruction = Plain(statement);
    switch (statement.op) {
      case Op::kFloorDiv:
      case Op::kMod:
        ReduceDivision(statement, instruction);
        break;
      case Op::kAdd:
        if (JoinMultiply(instruction)) return;
        break;
      case Op::kElse:
        Close(size() + 1);
        [[fallthrough]];
      case Op::kFor:
      case Op::kIf:
        open_.push_back(size());
        break;
      case Op::kEnd: {
        const Instruction& head = code_.instructions[open_.back()];
        if (head.code != CodeOf(Op::kFor)) return Close(size());
        instruction.result = head.result;
        instruction.operands = head.operands;
        instruction.jump = open_.back() + 1 - size();
        Close(size() + 1);
        break;
      }
      default:
        break;
    }
    Append(instruction);
  }

  void ReduceDivision(const Statement& statement, Instruction& instruction) {
    const auto [divisor, is_register] = statement.arguments[1];
    if (is_register || divisor <= 0 || divisor > std::numeric_limits<uint32_t>::max()) return;
    const bool is_mod = statement.op == Op::kMod;
    const auto bits = static_cast<uint64_t>(divisor);
    if (std::has_single_bit(bits)) {
      instruction.code = is_mod ? CodeOf(Op::kAnd) : kShiftCode;
      instruction.operands[1] = RegisterOf({is_mod ? divisor - 1 : std::countr_zero(bits)});
    } else {
      instruction.code = is_mod ? kModByConstantCode : kDivideByConstantCode;
      instruction.operands[2] = RegisterOf({static_cast<int64_t>(~uint64_t{0} / bits + 1)});
    }
  }

  // Addresses are mostly sums of products, so this saves a good share of the dispatches.
  bool JoinMultiply(const Instruction& add) {
    if (size() <= last_target_) return false;
    Instruction& multiply = code_.instructions.back();
    const bool is_left = add.operands[0] == multiply.result;
    if (multiply.code != CodeOf(Op::kMultiply) ||
        (!is_left && add.operands[1] != multiply.result)) {
      return false;
    }
    multiply.code = kMultiplyAddCode;
    multiply.operands[2] = add.operands[is_left ? 1 : 0];
    multiply.operands[3] = add.result;
    multiply.ticks += add.ticks;
    return true;
  }

  // Makes the innermost open loop or branch jump to `target`.
  void Close(int32_t target) {
    code_.instructions[open_.back()].jump = target - open_.back();
    open_.pop_back();
    last_target_ = target;
  }

  void Append(const Instruction& instruction) {
    code_.instructions.push_back(instruction);
    code_.statements.push_back(statement_);
  }

  int32_t size() const { return static_cast<int32_t>(code_.instructions.size()); }

  const Device& device_;
  bool is_compute_;
  Bytecode code_;
  absl::flat_hash_map<std::pair<int64_t, bool>, uint16_t> registers_;
  std::vector<int32_t> open_;
  int32_t last_target_ = 0;
  int32_t statement_ = 0;
};

}  // namespace

absl::StatusOr<Bytecode> Decode(const Device& device, const Program& program, bool is_compute) {
  return Decoder(device, is_compute).Decode(program);
}

}  // namespace tilewright::tensix
