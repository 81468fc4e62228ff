#ifndef TILEWRIGHT_BACKENDS_TENSIX_ETHERNET_FABRIC_H_
#define TILEWRIGHT_BACKENDS_TENSIX_ETHERNET_FABRIC_H_

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "backends/tensix/device/system.h"

// The time that packets take on the Ethernet links between chips.

namespace tilewright::tensix {

using Chips = std::vector<int64_t>;

// Bytes that go from the first of `stops` by way of the others to the last. Between two stops they
// go along their row first, and then along their column.
struct Stream {
  Chips stops;
  int64_t bytes = 0;
  double seconds_at_a_stop = 0;  // For each packet, at all but the first and the last.
};

struct Pace {
  double share = 1;           // Of a link's rate, that the senders can fill.
  double packet_seconds = 0;  // The least that a packet takes of a router's time.
};

struct Traffic {
  struct Load {
    double bytes = 0;
    double busy_seconds = 0;
  };

  void Append(const Traffic& later);
  double bytes() const;

  double seconds = 0;
  std::map<std::pair<int64_t, int64_t>, Load> loads;  // By sender and receiver.
};

// The chips after `from`, up to and with `to`.
Chips Route(const System& system, int64_t from, int64_t to);

// All streams start at once. Each link is a queue, and a router passes a packet on once it is
// whole.
Traffic Send(const System& system, absl::Span<const Stream> streams, Pace pace);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_ETHERNET_FABRIC_H_
