#ifndef TILEWRIGHT_BACKENDS_TENSIX_SIM_INTERPRETER_H_
#define TILEWRIGHT_BACKENDS_TENSIX_SIM_INTERPRETER_H_

#include <algorithm>
#include <cstdint>

#include "absl/base/optimization.h"
#include "backends/tensix/sim/bytecode.h"
#include "backends/tensix/sim/execution.h"
#include "backends/tensix/sim/statements.h"

namespace tilewright::tensix {
namespace interpreter_internal {

inline int64_t Sum(uint64_t a, uint64_t b) { return static_cast<int64_t>(a + b); }
inline int64_t Difference(uint64_t a, uint64_t b) { return static_cast<int64_t>(a - b); }
inline int64_t Product(uint64_t a, uint64_t b) { return static_cast<int64_t>(a * b); }

// As on RISC-V, dividing by 0 gives -1 and does not trap, so a division may be moved out of a loop
// that never runs.
inline int64_t Quotient(int64_t a, int64_t b) { return b == 0 ? -1 : a / b - (a % b < 0 ? 1 : 0); }

// The product with a 64-bit reciprocal is exact for 32-bit numbers.
inline int64_t Quotient(int64_t a, int64_t b, uint64_t reciprocal) {
  if (ABSL_PREDICT_FALSE(a >> 32 != 0)) return Quotient(a, b);
  return static_cast<int64_t>(static_cast<__uint128_t>(reciprocal) * static_cast<uint64_t>(a) >>
                              64);
}

}  // namespace interpreter_internal

// Runs a ready thread until it ends, faults, blocks, or is told by the machine to give way. In the
// last two cases its statement runs anew when it is resumed.
template <typename Machine>
[[gnu::flatten, gnu::noinline]] void Interpret(Statements<Machine>& statements, Thread& thread) {
  namespace math = interpreter_internal;
  int64_t* const registers = thread.registers.data();
  int64_t ticks = thread.ticks;
  for (const Instruction* at = thread.next;;) {
    const Operands x{registers, at};
    int64_t& result = registers[at->result];
    ticks += at->ticks;
    bool goes_on = true;
    switch (static_cast<uint8_t>(at->code)) {
      case CodeOf(Op::kAdd):
        result = math::Sum(x[0], x[1]);
        break;
      case CodeOf(Op::kSubtract):
        result = math::Difference(x[0], x[1]);
        break;
      case CodeOf(Op::kMultiply):
        result = math::Product(x[0], x[1]);
        break;
      case kMultiplyAddCode:
        result = math::Product(x[0], x[1]);
        registers[at->operands[3]] = math::Sum(result, x[2]);
        break;
      case kShiftCode:
        result = x[0] >> x[1];
        break;
      case kDivideByConstantCode:
        result = math::Quotient(x[0], x[1], x[2]);
        break;
      case kModByConstantCode:
        result = math::Difference(x[0], math::Product(math::Quotient(x[0], x[1], x[2]), x[1]));
        break;
      case CodeOf(Op::kFloorDiv):
      case CodeOf(Op::kMod):
        goes_on = x[1] >= 0 || thread.Fault("the divisor is negative");
        if (goes_on) {
          const int64_t quotient = math::Quotient(x[0], x[1]);
          result = at->code == CodeOf(Op::kMod)
                       ? math::Difference(x[0], math::Product(quotient, x[1]))
                       : quotient;
        }
        break;
      case CodeOf(Op::kMin):
        result = std::min(x[0], x[1]);
        break;
      case CodeOf(Op::kMax):
        result = std::max(x[0], x[1]);
        break;
      case CodeOf(Op::kAnd):
        result = x[0] & x[1];
        break;
      case CodeOf(Op::kXor):
        result = x[0] ^ x[1];
        break;
      case CodeOf(Op::kLess):
        result = x[0] < x[1] ? 1 : 0;
        break;
      case CodeOf(Op::kEqual):
        result = x[0] == x[1] ? 1 : 0;
        break;
      case CodeOf(Op::kSelect):
        result = x[x[0] != 0 ? 1 : 2];
        break;
      case CodeOf(Op::kMove):
        result = x[0];
        break;
      case CodeOf(Op::kFor):
        result = x[0];
        if (result < x[1]) break;
        at += at->jump;
        continue;
      case CodeOf(Op::kEnd):
        goes_on = x[2] > 0 || thread.Fault("the loop's step is %d", x[2]);
        result = math::Sum(result, x[2]);
        if (!goes_on || result >= x[1]) break;
        at += at->jump;
        continue;
      case CodeOf(Op::kIf):
        if (x[0] != 0) break;
        [[fallthrough]];
      case CodeOf(Op::kElse):
        at += at->jump;
        continue;
      default:
        thread.ticks = ticks;
        goes_on = statements.Execute(thread, x, result);
    }
    if (ABSL_PREDICT_FALSE(!goes_on)) {
      thread.next = at;
      thread.ticks = ticks - at->ticks;
      return;
    }
    ++at;
  }
}

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_SIM_INTERPRETER_H_
