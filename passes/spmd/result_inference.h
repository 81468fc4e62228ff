#ifndef TILEWRIGHT_PASSES_SPMD_RESULT_INFERENCE_H_
#define TILEWRIGHT_PASSES_SPMD_RESULT_INFERENCE_H_

#include <vector>

#include "absl/status/statusor.h"
#include "hlo/annotations.h"
#include "hlo/module.h"

namespace tilewright::spmd {

// XLA's text of a partitioned module says how the arguments are cut, and not how the results are.
// This follows the arguments' axes through the module, and gives a sharding for each leaf. It
// refuses a result that may differ between devices in a way that no dimension accounts for.
absl::StatusOr<std::vector<Sharding>> InferResultShardings(const Module& module,
                                                           const std::vector<Sharding>& arguments);

}  // namespace tilewright::spmd

#endif  // TILEWRIGHT_PASSES_SPMD_RESULT_INFERENCE_H_
