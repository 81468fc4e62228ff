#ifndef TILEWRIGHT_BACKENDS_TENSIX_PROGRAM_PINNING_H_
#define TILEWRIGHT_BACKENDS_TENSIX_PROGRAM_PINNING_H_

#include <string>
#include <vector>

#include "backends/tensix/pins/pins.h"
#include "backends/tensix/program/device_program.h"

namespace tilewright::tensix {

// By step, what listings and pins call its kernel: the fusion's name, and "name@2" where a
// computation is called from a second place. Empty for the other steps.
std::vector<std::string> KernelNames(const DeviceProgram& program);
// The same from the names of the steps' fusions.
std::vector<std::string> NumberRepeats(absl::Span<const absl::string_view> fusions);

// By step, its pin or null.
using StepPins = std::vector<const KernelPin*>;

// Finds each pin's step, and gives the tensors that it names their memory or their distribution.
absl::StatusOr<StepPins> AttachPins(DeviceProgram& program, const Pins& pins);

// Refuses a pin to L1 that placement could not keep.
absl::Status CheckPinnedToL1(const DeviceProgram& program, const StepPins& pins);

// Why a step's kernel, which needs `needed` bytes of L1, has only `available`.
absl::Status CrowdedOut(const DeviceProgram& program, const StepPins& pins, size_t step,
                        int64_t needed, int64_t available);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_PROGRAM_PINNING_H_
