#ifndef TILEWRIGHT_BACKENDS_TENSIX_SIM_NETWORK_H_
#define TILEWRIGHT_BACKENDS_TENSIX_SIM_NETWORK_H_

#include <array>
#include <cstdint>
#include <vector>

#include "backends/tensix/device/device.h"
#include "backends/tensix/sim/execution.h"
#include "backends/tensix/sim/profile.h"

namespace tilewright::tensix {

// The time that packets take on the two NoCs and in the DRAM banks.
//
// Each bank, port and link is a queue that serves packets in the order of their issue, and a packet
// cuts through all of those on its route at once. So its arrival is known as soon as it is issued,
// and the network needs no events of its own.
class Network {
 public:
  struct Packet {
    int32_t noc;
    int32_t issuer;  // A memory, as are the other ends below.
    int64_t bytes;
    double issued;
  };

  struct Delivery {
    double sent;  // When the last byte has left the issuer.
    double arrived;
    double acknowledged;
  };

  explicit Network(const Device& device);

  // No packet will be issued before `now`. Those that follow it closely may come in any order.
  void AdvanceTo(double now) { now_ = now; }

  // Returns when the data has arrived.
  double Read(const Packet& packet, int32_t source);
  Delivery Write(const Packet& packet, int32_t target);
  // `has_path` says that the packet before was linked to this one.
  Delivery Multicast(const Packet& packet, const Rectangle& cores, bool has_path);

  // Adds the loads of banks and links, and returns the busy cycles of the busiest port.
  double Report(KernelProfile& profile) const;

 private:
  struct Queue {
    double free_at = 0;
    double busy = 0;
  };

  // Coordinates are mirrored on NoC 1, so that both NoCs run towards higher ones.
  struct Endpoint {
    Node node;
    Queue out;
    Queue in;
  };

  // The links along one axis, by the other coordinate and then by the node that they leave.
  struct Rings {
    int32_t size = 0;
    std::vector<Queue> links;

    int32_t Distance(int32_t from, int32_t to) const { return to - from + (to < from ? size : 0); }
  };

  struct Noc {
    std::vector<Endpoint> endpoints;
    Rings x;
    Rings y;
  };

  double Serve(Queue& queue, double cycles) const;
  double Serve(Rings& rings, int32_t ring, int32_t from, int32_t hops, double cycles) const;
  double ServeRoute(int32_t noc, Node from, Node to, double cycles);
  double ServeBank(int32_t memory, int64_t bytes, double issued);
  double Flits(int64_t bytes) const;
  double HopCycles(int32_t noc, Node from, Node to) const;
  Node Mirrored(int32_t noc, Node node) const;

  const Device& device_;
  int flit_shift_;
  double read_cycles_per_byte_;
  double write_cycles_per_byte_;
  double bank_cycles_per_byte_;
  std::array<Noc, 2> nocs_;
  std::vector<Queue> banks_;
  double now_ = 0;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_SIM_NETWORK_H_
