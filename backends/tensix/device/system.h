#ifndef TILEWRIGHT_BACKENDS_TENSIX_DEVICE_SYSTEM_H_
#define TILEWRIGHT_BACKENDS_TENSIX_DEVICE_SYSTEM_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace tilewright::tensix {

// The fields of these are explained in description.proto.

struct LinkShares {
  double pair = 0;
  double line = 0;
  double ring = 0;
};

struct EthernetConstants {
  double link_bytes_per_second = 0;
  int64_t packet_bytes = 0;
  double hop_seconds = 0;
  double endpoint_seconds = 0;
  double copy_bytes_per_second = 0;
  double line_packet_seconds = 0;
  double ring_packet_seconds = 0;
  double setup_seconds = 0;
  double add_seconds = 0;
  LinkShares moving;
  LinkShares adding;
  double routed_share = 0;
};

// Equal chips in a grid, numbered row by row, with Ethernet links between neighbours.
struct System {
  int64_t chips() const { return rows * columns; }

  std::string name;
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t links = 1;
  bool wraps = false;
  int64_t host_chips = 1;
  EthernetConstants ethernet;
};

// The system in which `chips` of a description's chips work together. If the description has no
// mesh, that is the smallest built-in one that is large enough. Errors name `place`.
absl::StatusOr<System> SystemFor(int64_t chips, absl::string_view description,
                                 absl::string_view place);
// For a built-in description.
absl::StatusOr<System> SystemFor(int64_t chips, absl::string_view name);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_DEVICE_SYSTEM_H_
