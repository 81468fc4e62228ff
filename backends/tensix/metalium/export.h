#ifndef TILEWRIGHT_BACKENDS_TENSIX_METALIUM_EXPORT_H_
#define TILEWRIGHT_BACKENDS_TENSIX_METALIUM_EXPORT_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "backends/tensix/program/device_program.h"

// A compiled program as TT-Metalium C++. docs/metalium.md describes the result.

namespace tilewright::tensix {

// Each distinct kernel's reader, compute and writer.
absl::StatusOr<std::string> ListMetalium(const DeviceProgram& program);

// Writes those as files, with a manifest and all else that builds and launches them.
absl::Status ExportMetalium(const DeviceProgram& program, absl::string_view folder);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_METALIUM_EXPORT_H_
