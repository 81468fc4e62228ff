#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_VERIFIER_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_VERIFIER_H_

#include "absl/status/status.h"
#include "backends/tensix/nest/nest.h"

namespace tilewright::tensix {

// Checks what the planner and the emitter count on. A breach is kInternal.
//  - A value's order lists each of its loops once, and its tiles run along its tiled loops.
//  - So does a stage's order, with the parallel loops first. No stage reduces a shared loop.
//  - A stage reads only inputs and what earlier stages have made, within its own loops.
//  - A stage's results have its parallel loops. Only a state is made more than once.
//  - A stage has the carried loop only inside it, and only a stage that carries makes a state.
//  - Code copies only what its stage reads, and stays within DST.
//  - Each store has one stage.
absl::Status Verify(const Nest& nest);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_VERIFIER_H_
