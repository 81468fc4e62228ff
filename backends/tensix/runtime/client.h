#ifndef TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_CLIENT_H_
#define TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_CLIENT_H_

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "backends/tensix/runtime/executor.h"

// The device's memory, as its users see it. Arguments and results are arrays that outlive a run.
// The run works in them where they are, and can reach no other array.

namespace tilewright::tensix {

MemoryUse MemoryUseOf(const Image& image, const Device& device);

// Leaves the results in `execution.result_arrays`. An argument is copied only if it is laid out for
// another program, or if a result takes its place while someone else still reads it.
absl::Status Execute(const Runnable& runnable, absl::Span<const DeviceArgument> arguments,
                     const RunOptions& options, Execution& execution);

// With arguments from the host, and the result back there.
absl::Status Execute(const Runnable& runnable, absl::Span<const Literal> arguments,
                     const RunOptions& options, Execution& execution);
// The same for a program that has no image yet.
absl::StatusOr<Execution> Execute(const DeviceProgram& program, absl::Span<const Literal> arguments,
                                  const RunOptions& options);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_CLIENT_H_
