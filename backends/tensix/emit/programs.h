#ifndef TILEWRIGHT_BACKENDS_TENSIX_EMIT_PROGRAMS_H_
#define TILEWRIGHT_BACKENDS_TENSIX_EMIT_PROGRAMS_H_

#include "backends/tensix/emit/emitter.h"

namespace tilewright::tensix {

// Semaphores. A multicast has two: receivers that are ready, then the flag that says it has come.
inline constexpr int kSemaphoresPerMulticast = 2;
inline constexpr int kInGroupSemaphores = 0;
inline constexpr int kAcrossGroupsSemaphores = 2;
inline constexpr int kUnitsWrittenSemaphore = 4;
inline constexpr int kFirstRoundSemaphore = 5;  // And one for each further round of an all-reduce.

// Each adds the runtime arguments and vector routines that it needs to `emitted`.
Program WriteReader(const Schedule& schedule, EmittedKernel& emitted);
Program WriteCompute(const Schedule& schedule, EmittedKernel& emitted);
Program WriteWriter(const Schedule& schedule, EmittedKernel& emitted);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_EMIT_PROGRAMS_H_
