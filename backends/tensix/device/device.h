#ifndef TILEWRIGHT_BACKENDS_TENSIX_DEVICE_DEVICE_H_
#define TILEWRIGHT_BACKENDS_TENSIX_DEVICE_DEVICE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "backends/tensix/kernel/tile.h"

namespace tilewright::tensix {

// A router, in the physical coordinates of NoC 0.
struct Node {
  int32_t x = 0;
  int32_t y = 0;
  bool operator==(const Node&) const = default;
};

// The fields of these six are explained in description.proto, and priced by costs.h.

struct NocConstants {
  int32_t size_x = 0;
  int32_t size_y = 0;
  int64_t flit_bytes = 0;
  int64_t max_packet_bytes = 0;
  double hop_cycles = 0;
  double backpressure = 0;
  double arbitration_loss = 0;
  double endpoint_cycles = 0;
  double read_issue_cycles = 0;
  double write_issue_cycles = 0;
  double read_bytes_per_cycle = 0;
  double write_bytes_per_cycle = 0;
  double acknowledge_cycles = 0;
};

struct DramConstants {
  std::vector<Node> nodes;    // By bank.
  int32_t most_in_a_row = 0;  // Of the NoC.
  double efficiency = 0;
  double latency_cycles = 0;
  double request_cycles = 0;
};

struct ScalarConstants {
  double multiply_cycles = 0;
  double divide_cycles = 0;
  double branch_cycles = 0;
  double load_cycles = 0;
  double store_cycles = 0;
  double buffer_call_cycles = 0;
};

struct ComputeConstants {
  double phase_cycles = 0;
  double elementwise_cycles = 0;
  double unpack_bytes_per_cycle = 0;
  double unpack_tile_cycles = 0;
  double exposed_unpack_share = 0;
  double pack_bytes_per_cycle = 0;
  double pack_tile_cycles = 0;
  double dst_handover_cycles = 0;
  double reconfigure_cycles = 0;
  double wide_shuffle_cycles = 0;
  double vector_call_cycles = 0;
  Fidelity default_fidelity = Fidelity::kHiFi4;
};

struct LaunchConstants {
  double gap_cycles = 0;
  double setup_cycles = 0;
  double stagger_cycles = 0;
  double dispatch_cycles = 0;
  double group_cycles = 0;
  double core_cycles = 0;
  double argument_cycles = 0;
};

struct HostConstants {
  double latency_seconds = 0;
  double read_bytes_per_second = 0;
  double write_bytes_per_second = 0;
};

// A checked device description, as plain data.
struct Device {
  std::string name;
  Architecture architecture = Architecture::kWormhole;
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
  // The physical position of each logical column and row that harvesting left. There may be more
  // of them than the grid uses.
  std::vector<int32_t> columns;
  std::vector<int32_t> rows;
  NocConstants noc;
  DramConstants dram;
  ScalarConstants scalar;
  ComputeConstants compute;
  LaunchConstants launch;
  HostConstants host;
  bool has_mesh = false;              // Its description is that of a System.
  std::vector<std::string> warnings;  // About its description.
};

// `wormhole`, `blackhole`, or the path of a description file.
absl::StatusOr<Device> LoadDevice(absl::string_view name);

absl::StatusOr<std::string> ReadDescriptionFile(absl::string_view path);

// From the text of a description. Errors name `place`.
absl::StatusOr<Device> ParseDevice(absl::string_view text, absl::string_view place);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_DEVICE_DEVICE_H_
