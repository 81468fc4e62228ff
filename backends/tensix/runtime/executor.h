#ifndef TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_EXECUTOR_H_
#define TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_EXECUTOR_H_

#include <vector>

#include "absl/status/statusor.h"
#include "backends/backend.h"
#include "backends/tensix/runtime/image.h"
#include "backends/tensix/sim/profile.h"

namespace tilewright::tensix {

// What one step did, over all the times that it ran.
struct StepRecord {
  int64_t launches = 0;
  int64_t cycles = 0;
  int64_t dram_bytes = 0;
  int64_t noc_bytes = 0;
  double matrix_flops = 0;
  // Its time rests on a guess at values that were not computed.
  bool assumed_data = false;
  std::shared_ptr<const KernelProfile> longest;  // The profile of its slowest launch.
};

struct Execution {
  Literal result;
  DeviceArrays result_arrays;  // In its place, if the arguments were on the device.
  std::vector<StepRecord> steps;
  // Of the arguments, and of the results that are not updated arguments, at their actual sizes.
  double boundary_bytes = 0;
};

// The steps that launched a kernel, which are the report's kernels.
std::vector<int> LaunchingSteps(const Execution& execution);

// An image, with what it runs on.
struct Runnable {
  const Image& image;
  const TensixTarget& target;
  const DeviceProgram* program = nullptr;  // Its source, which only RunOptions::after_kernel needs.
};

// Runs a program on a new simulated chip, as the host would. After a failure, `execution` still
// tells of the steps that ran.
//
// Without values it still evaluates the small tensors that steer it, as far as they follow from
// constants and given arguments. Past that it assumes that a loop runs once, that a conditional
// takes its first branch, that a dynamic size is at its bound, and that indices count up from 0.
absl::Status Execute(const Runnable& runnable, absl::Span<const Literal> arguments,
                     const RunOptions& options, Execution& execution);
absl::Status Execute(const Runnable& runnable, absl::Span<const DeviceArgument> arguments,
                     const RunOptions& options, Execution& execution);

// The same for a program that has no image yet.
absl::StatusOr<Execution> Execute(const DeviceProgram& program, absl::Span<const Literal> arguments,
                                  const RunOptions& options);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_EXECUTOR_H_
