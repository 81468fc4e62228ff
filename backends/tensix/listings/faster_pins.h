#ifndef TILEWRIGHT_BACKENDS_TENSIX_LISTINGS_FASTER_PINS_H_
#define TILEWRIGHT_BACKENDS_TENSIX_LISTINGS_FASTER_PINS_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "backends/tensix/program/device_program.h"

namespace tilewright::tensix {

// As Backend::FindFasterPins(), on one line. A pin also goes to the kernels that share its plan.
absl::StatusOr<std::string> ListFasterPins(const DeviceProgram& program,
                                           absl::Span<const std::string> names, const Watch& watch);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_LISTINGS_FASTER_PINS_H_
