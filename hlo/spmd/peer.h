#ifndef TILEWRIGHT_HLO_SPMD_PEER_H_
#define TILEWRIGHT_HLO_SPMD_PEER_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "hlo/spmd/devices.h"
#include "xla/literal.h"

namespace tilewright {

// One of the devices that run a module together.
class Peer {
 public:
  using Offer = std::vector<Literal>;

  // Calls `run` for each device. They take turns in a fixed order, and hand over only where one
  // waits for another, so they may share what is not thread-safe. The first error ends all.
  static absl::Status RunAll(DeviceGrid grid, absl::FunctionRef<absl::Status(Peer&)> run);

  DeviceGrid grid() const { return grid_; }
  int64_t device() const { return device_; }

  // Waits until all `members`, of which this is one, have come to `place` equally often, and
  // returns what each of them offered.
  absl::StatusOr<std::vector<Offer>> Meet(const Instruction& place, DimSpan members, Offer offer);

 private:
  class Turns;
  Peer(Turns& turns, DeviceGrid grid, int64_t device)
      : turns_(turns), grid_(grid), device_(device) {}

  Turns& turns_;
  DeviceGrid grid_;
  int64_t device_;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_SPMD_PEER_H_
