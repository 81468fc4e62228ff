#ifndef TILEWRIGHT_BACKENDS_TENSIX_SIM_BYTECODE_H_
#define TILEWRIGHT_BACKENDS_TENSIX_SIM_BYTECODE_H_

#include <array>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/tensix/device/device.h"
#include "backends/tensix/kernel/kernel.h"

// A program in the form that the interpreter runs fastest: every operand is a register, control is
// jumps, and each instruction knows its cost.

namespace tilewright::tensix {

// Scalar costs add up as integers, in this unit.
inline constexpr double kCyclesPerTick = 1.0 / 16;

// An Op, or one of the special forms that follow the Ops.
enum Code : uint8_t {
  kShiftCode = kOpCount,  // r = a, shift
  kDivideByConstantCode,  // r = a, b, 2^64 / b rounded up
  kModByConstantCode,     // The same.
  kMultiplyAddCode,       // A kMultiply, and the kAdd of its product and c, into d.
  kHaltCode,
};
constexpr Code CodeOf(Op op) { return static_cast<Code>(op); }

// Whether an instruction touches nothing but registers.
constexpr bool IsScalar(Code code) {
  return code < CodeOf(Op::kReserveBack) ? code != CodeOf(Op::kArgument)
                                         : code >= kShiftCode && code != kHaltCode;
}

struct Instruction {
  Code code = kHaltCode;
  uint8_t operand_count = 0;
  uint16_t result = 0;
  std::array<uint16_t, kMaxStatementArguments> operands = {};
  uint32_t ticks = 0;
  // How far to jump: past the loop for kFor, back for its kEnd, and past a branch that is not taken
  // for kIf and kElse. A branch's kEnd leaves no instruction.
  int32_t jump = 0;
};

struct Bytecode {
  std::vector<Instruction> instructions;   // The last halts.
  std::vector<int32_t> statements;         // The index of each instruction's statement.
  std::vector<int64_t> initial_registers;  // They hold the constants.
};

// `program` has been verified. In a compute program, buffer calls are left for the pipeline to pay.
absl::StatusOr<Bytecode> Decode(const Device& device, const Program& program, bool is_compute);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_SIM_BYTECODE_H_
