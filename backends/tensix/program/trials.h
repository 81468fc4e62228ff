#ifndef TILEWRIGHT_BACKENDS_TENSIX_PROGRAM_TRIALS_H_
#define TILEWRIGHT_BACKENDS_TENSIX_PROGRAM_TRIALS_H_

#include <optional>

#include "absl/status/statusor.h"
#include "backends/tensix/program/device_program.h"

namespace tilewright::tensix {

// With any of the kernel's plans.
EmittedKernel Emit(const PlannedKernel& kernel, const Plan& plan);

// The simulated cycles of a step's kernel under some plan, with dynamic sizes at their bounds.
absl::StatusOr<int64_t> TrialCycles(const DeviceProgram& program, const Step& step,
                                    const Plan& plan);

// Estimates cannot foresee every queue on the NoC. So, as far as a fixed budget of host time goes,
// this times the best few plans of the open steps on the simulator, and keeps the quickest.
void TryFinalists(DeviceProgram& program, absl::FunctionRef<bool(size_t step)> is_open);

// Times many more plans of a step's kernel than that. Gives the quickest, if it is clearly quicker
// than the step's own. It ends early if the watch says so.
absl::StatusOr<std::optional<Plan>> FindFasterPlan(const DeviceProgram& program, const Step& step,
                                                   const Watch& watch);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_PROGRAM_TRIALS_H_
