#ifndef TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_EXECUTION_H_
#define TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_EXECUTION_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "backends/backend.h"
#include "backends/tensix/sim/hazards.h"
#include "backends/tensix/sim/profile.h"

// What one run did.

namespace tilewright::tensix {

// How a count or a time stands to that of a run with values. A later one overrides an earlier.
enum class Certainty : uint8_t { kExact, kAtMost, kUnknown };

// What one step did, over all the times that it ran.
struct StepRecord {
  int64_t launches = 0;  // Of any kind of step but a jump.
  int64_t cycles = 0;
  int64_t dram_bytes = 0;
  int64_t noc_bytes = 0;
  double matrix_flops = 0;
  Hazards hazards;
  // Its time rests on a guess at values that were not computed.
  bool assumed_data = false;
  std::shared_ptr<const KernelProfile> longest;  // The profile of its slowest launch.

  int64_t saved_cycles = 0;  // Of a collective, by running beside a kernel.

  // Of a loop's test.
  int64_t exits = 0;
  int64_t iterations = 0;
  Certainty certainty = Certainty::kExact;
  // Of a conditional whose branch was not known.
  std::vector<int64_t> branch_cycles;
};

struct Execution {
  Literal result;
  DeviceArrays result_arrays;  // In its place, if the arguments were on the device.
  std::vector<StepRecord> steps;
  // Of the arguments, the constants, and the results that are not updated arguments, at their
  // actual sizes.
  double boundary_bytes = 0;
  Certainty certainty = Certainty::kExact;
};

// The steps that launched a kernel, which are the report's kernels.
std::vector<int> LaunchingSteps(const Execution& execution);

// Steps from `begin` up to, and not including, `end`.
struct StepRange {
  int begin = 0;
  int end = 0;
};

int64_t CyclesIn(StepRange range, const Execution& execution);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_EXECUTION_H_
