#ifndef TILEWRIGHT_BACKENDS_TENSIX_SIM_VALUES_H_
#define TILEWRIGHT_BACKENDS_TENSIX_SIM_VALUES_H_

#include "absl/status/statusor.h"
#include "backends/tensix/sim/launch.h"
#include "backends/tensix/sim/memory.h"
#include "backends/tensix/sim/simulator.h"
#include "xla/interruption.h"
#include "xla/worker_pool.h"

namespace tilewright::tensix {

// Runs a kernel for its values alone. Accesses are checked if there is a `shadow`, in which case
// the pool must have one thread.
absl::StatusOr<LoadedValues> MoveValues(const Launch& launch, Memory& memory, Memory* shadow,
                                        WorkerPool& pool, const SimulatorOptions& options,
                                        Interruption& interruption, Hazards& hazards);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_SIM_VALUES_H_
