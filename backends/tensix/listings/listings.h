#ifndef TILEWRIGHT_BACKENDS_TENSIX_LISTINGS_LISTINGS_H_
#define TILEWRIGHT_BACKENDS_TENSIX_LISTINGS_LISTINGS_H_

#include <string>

#include "absl/status/statusor.h"
#include "backends/tensix/program/device_program.h"

// The stages of a compiled program, as text.

namespace tilewright::tensix {

// Each distinct kernel's buffers and programs.
absl::StatusOr<std::string> ListKernels(const DeviceProgram& program);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_LISTINGS_LISTINGS_H_
