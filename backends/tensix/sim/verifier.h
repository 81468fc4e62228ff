#ifndef TILEWRIGHT_BACKENDS_TENSIX_SIM_VERIFIER_H_
#define TILEWRIGHT_BACKENDS_TENSIX_SIM_VERIFIER_H_

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "backends/tensix/device/device.h"
#include "backends/tensix/kernel/kernel.h"

namespace tilewright::tensix {

// Checks what can be known before a kernel runs:
// - its cores are distinct and on the grid, and it needs no more buffers, semaphores or arguments
//   than the chip has;
// - its buffers are aligned and lie in free L1;
// - each statement is well formed and in a program that can run it, and loops and branches close;
// - each routine keeps to the vector unit's registers and to DST, and reads only what it has set.
absl::Status VerifyKernel(const Device& device, const Kernel& kernel,
                          absl::Span<const std::vector<int64_t>> arguments);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_SIM_VERIFIER_H_
