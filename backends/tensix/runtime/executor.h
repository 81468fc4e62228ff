#ifndef TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_EXECUTOR_H_
#define TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_EXECUTOR_H_

#include "absl/status/statusor.h"
#include "backends/backend.h"
#include "backends/tensix/runtime/execution.h"
#include "backends/tensix/runtime/image.h"
#include "backends/tensix/runtime/run_tensors.h"

namespace tilewright::tensix {

struct Mesh;

// An image, with what it runs on.
struct Runnable {
  const Image& image;
  const TensixTarget& target;
  const DeviceProgram* program = nullptr;  // Its source, which only RunOptions::after_kernel needs.
  const Mesh* mesh = nullptr;              // Null for one chip.
  int64_t chip = 0;
  Peer* peer = nullptr;  // Null if time alone lets this chip stand for all.
};

// What a client does before the first step, and after the last. `load` may be called for a second
// run of time alone, with which the executor looks ahead.
struct Boundary {
  absl::FunctionRef<absl::Status(RunTensors&)> load;
  absl::FunctionRef<absl::Status(RunTensors&)> unload;
};

// Takes a program's steps on a simulated chip, as the host would. After a failure, `execution`
// still tells of the steps that ran.
//
// Without values it still evaluates the small tensors that steer it, as far as they follow from
// constants and given arguments. Past that the Navigator chooses the way, a dynamic size is at its
// bound, and indices count up from 0.
absl::Status TakeSteps(const Runnable& runnable, const Boundary& boundary,
                       const RunOptions& options, Execution& execution);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_EXECUTOR_H_
