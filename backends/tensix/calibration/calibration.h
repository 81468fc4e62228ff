#ifndef TILEWRIGHT_BACKENDS_TENSIX_CALIBRATION_CALIBRATION_H_
#define TILEWRIGHT_BACKENDS_TENSIX_CALIBRATION_CALIBRATION_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "backends/tensix/device/device.h"

// Sets the simulator's times beside measurements on silicon. docs/fidelity.md gives the files'
// forms.

namespace tilewright::tensix {

struct CalibrationOptions {
  // Replaces the built-in device that each row names.
  std::optional<Device> device;
  // Takes the context rows, also of a file that has gate rows.
  bool context = false;
  int host_threads = 1;
};

struct RowResult {
  double error() const { return simulated / measured - 1; }

  int64_t line = 0;
  std::string chip;
  double measured = 0;
  double simulated = 0;
};

struct Calibration {
  std::string name;  // Of the file, without its folder.
  std::string unit;
  bool are_gate_rows = false;
  bool has_gate_rows = false;
  std::vector<RowResult> rows;
};

absl::StatusOr<Calibration> Calibrate(absl::string_view path, const CalibrationOptions& options);

// Of the errors' magnitudes, interpolating between ranks. There must be a row.
double ErrorQuantile(absl::Span<const RowResult> rows, double share);

// The file's one line, followed by an indented one for each chip and each row if asked for.
std::string ToString(const Calibration& calibration, bool with_chips, bool with_rows);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_CALIBRATION_CALIBRATION_H_
