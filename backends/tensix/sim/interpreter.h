#ifndef TILEWRIGHT_BACKENDS_TENSIX_SIM_INTERPRETER_H_
#define TILEWRIGHT_BACKENDS_TENSIX_SIM_INTERPRETER_H_

#include "backends/tensix/sim/bytecode.h"
#include "backends/tensix/sim/launch.h"
#include "backends/tensix/sim/statements.h"

namespace tilewright::tensix {

// Runs arithmetic and control up to a fault or to the next other statement, whose ticks it adds. It
// is a function of its own so that the host can keep its state in registers.
void RunScalarCode(Thread& thread);

// Runs a ready thread until it ends, faults, blocks, or is told by the machine to give way. In the
// last two cases its statement runs anew when it is resumed.
template <typename Machine>
[[gnu::flatten, gnu::noinline]] void Interpret(Statements<Machine>& statements, Thread& thread) {
  for (;; ++thread.next) {
    if (IsScalar(thread.next->code)) {
      RunScalarCode(thread);
      if (thread.state == Thread::kFaulted) return;
    } else {
      thread.ticks += thread.next->ticks;
    }
    const Operands operands{thread.registers.data(), thread.next};
    if (!statements.Execute(thread, operands, thread.registers[thread.next->result])) break;
  }
  thread.ticks -= thread.next->ticks;
}

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_SIM_INTERPRETER_H_
