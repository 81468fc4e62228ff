#ifndef TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_KERNEL_TIMING_H_
#define TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_KERNEL_TIMING_H_

#include <cstdint>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/tensix/runtime/image.h"
#include "backends/tensix/runtime/run_tensors.h"
#include "backends/tensix/sim/profile.h"

namespace tilewright::tensix {

// By kernel and the values of its circumstances. Addresses do not change a kernel's time, so equal
// layers are timed once.
using KnownProfiles =
    std::map<std::pair<int, std::vector<int64_t>>, std::shared_ptr<const KernelProfile>>;

// The runtime arguments of a step's kernel, for each of its cores.
std::vector<std::vector<int64_t>> ArgumentsOf(const Image& image, const ImageStep& step,
                                              const RunTensors& tensors);

// Times side by side the kernels that are sure to run, and whose time nothing in the run can
// change. It leaves out those that fail or are estimated above `most_cycles`, for the run to
// report.
absl::StatusOr<KnownProfiles> TimeAhead(const Image& image, const Device& device,
                                        const RunTensors& tensors, const RunOptions& options,
                                        double most_cycles);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_KERNEL_TIMING_H_
