#ifndef TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_AUTHORSHIP_H_
#define TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_AUTHORSHIP_H_

#include <optional>

#include "backends/tensix/program/device_program.h"

namespace tilewright::tensix {

// The core that writes an element of one of a kernel's tensors, unless that depends on data or on a
// dynamic size. It searches all that the kernel stores, so it is for messages only.
std::optional<Core> CoreThatWrites(const PlannedKernel& kernel, int tensor, DimSpan element);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_AUTHORSHIP_H_
