#ifndef TILEWRIGHT_BACKENDS_TENSIX_ETHERNET_COLLECTIVES_H_
#define TILEWRIGHT_BACKENDS_TENSIX_ETHERNET_COLLECTIVES_H_

#include <compare>
#include <cstdint>
#include <vector>

#include "absl/strings/string_view.h"
#include "backends/tensix/ethernet/fabric.h"

// Collectives as streams of packets.

namespace tilewright::tensix {

struct Collective {
  enum class Kind : uint8_t {
    kAllGather,
    kReduceScatter,
    kAllReduce,
    kAllToAll,
    kBroadcast,
    kPermute
  };

  auto operator<=>(const Collective&) const = default;

  Kind kind = Kind::kAllReduce;
  int64_t bytes = 0;  // Of the operands on one chip.
  // They work at the same time. A permute has a group for each sender and its receiver.
  std::vector<Chips> groups;
};

enum class Algorithm : uint8_t {
  kLine,    // Each block goes from chip to chip, towards both ends.
  kRing,    // Half of each block goes round each way.
  kDirect,  // Each block goes straight to its owner. An all-reduce then gathers on a ring.
};
absl::string_view Name(Algorithm algorithm);

struct TimedCollective {
  Algorithm algorithm = Algorithm::kDirect;
  Traffic traffic;
};

// The kinds that neither gather nor add are always direct.
Traffic Simulate(const System& system, const Collective& collective, Algorithm algorithm);
TimedCollective Quickest(const System& system, const Collective& collective);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_ETHERNET_COLLECTIVES_H_
