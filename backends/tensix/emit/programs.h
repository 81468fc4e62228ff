#ifndef TILEWRIGHT_BACKENDS_TENSIX_EMIT_PROGRAMS_H_
#define TILEWRIGHT_BACKENDS_TENSIX_EMIT_PROGRAMS_H_

#include "backends/tensix/emit/loop_emitter.h"

namespace tilewright::tensix {

// Each adds the runtime arguments and vector routines that it needs to `emitted`.
Program WriteReader(const Schedule& schedule, Membership membership, EmittedKernel& emitted);
Program WriteCompute(const Schedule& schedule, Membership membership, EmittedKernel& emitted);
Program WriteWriter(const Schedule& schedule, Membership membership, EmittedKernel& emitted);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_EMIT_PROGRAMS_H_
