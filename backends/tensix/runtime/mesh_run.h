#ifndef TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_MESH_RUN_H_
#define TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_MESH_RUN_H_

#include "absl/status/status.h"
#include "backends/tensix/runtime/executor.h"

// A run on all the chips of `runnable.mesh`. Each has its own memory and clock.

namespace tilewright::tensix {

// The arguments and the result are whole, and pass through the host. `execution` is the slowest
// chip's, with the hazards of all.
absl::Status ExecuteOnMesh(const Runnable& runnable, absl::Span<const Literal> arguments,
                           const RunOptions& options, Execution& execution);
absl::Status ExecuteOnMesh(const Runnable& runnable, absl::Span<const DeviceArgument> arguments,
                           const RunOptions& options, Execution& execution);

// The same with shards that stay on their chips: all of the first chip's, then all of the next
// one's. The results come likewise.
absl::Status ExecuteByShard(const Runnable& runnable, absl::Span<const DeviceArgument> shards,
                            const RunOptions& options, Execution& execution);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_MESH_RUN_H_
