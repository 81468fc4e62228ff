#ifndef TILEWRIGHT_BACKENDS_TENSIX_DEVICE_DEVICE_H_
#define TILEWRIGHT_BACKENDS_TENSIX_DEVICE_DEVICE_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace tilewright::tensix {

// A checked device description, as plain data.
struct Device {
  std::string name;
  double clock_hz = 0;
  // The cores that a program may use, in logical coordinates.
  int32_t grid_x = 0;
  int32_t grid_y = 0;
  int64_t l1_bytes = 0;
  int64_t l1_reserved_bytes = 0;  // Firmware and code, at the bottom.
  int32_t dram_banks = 0;
  int64_t dram_bank_bytes = 0;
  double dram_peak_bytes_per_second = 0;
  int64_t l1_alignment = 0;
  int64_t dram_read_alignment = 0;
  int64_t dram_write_alignment = 0;
  int32_t max_circular_buffers = 0;
  int32_t max_semaphores = 0;
  int32_t max_runtime_arguments = 0;
};

// `wormhole`, `blackhole`, or the path of a description file.
absl::StatusOr<Device> LoadDevice(absl::string_view name);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_DEVICE_DEVICE_H_
