#include "backends/tensix/sim/network.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "backends/tensix/device/costs.h"

namespace tilewright::tensix {

Network::Network(const Device& device)
    : device_(device),
      flit_shift_(std::countr_zero(static_cast<uint64_t>(device.noc.flit_bytes))),
      read_cycles_per_byte_(1 / LinkBytesPerCycle(device, Direction::kRead)),
      write_cycles_per_byte_(1 / LinkBytesPerCycle(device, Direction::kWrite)),
      bank_cycles_per_byte_(1 / BankBytesPerCycle(device)),
      banks_(device.dram_banks) {
  for (int32_t index = 0; index < 2; ++index) {
    Noc& noc = nocs_[index];
    const std::vector<Queue> links(device.noc.size_x * device.noc.size_y);
    noc.x = {device.noc.size_x, links};
    noc.y = {device.noc.size_y, links};
    for (int32_t y = 0; y < device.grid_y; ++y) {
      for (int32_t x = 0; x < device.grid_x; ++x) {
        noc.endpoints.push_back({Mirrored(index, {device.columns[x], device.rows[y]}), {}, {}});
      }
    }
    for (const Node node : device.dram.nodes)
      noc.endpoints.push_back({Mirrored(index, node), {}, {}});
  }
}

Node Network::Mirrored(int32_t noc, Node node) const {
  return noc == 0 ? node : Node{device_.noc.size_x - 1 - node.x, device_.noc.size_y - 1 - node.y};
}

// With the header.
inline double Network::Flits(int64_t bytes) const {
  return static_cast<double>(((bytes - 1) >> flit_shift_) + 2);
}

inline double Network::HopCycles(int32_t noc, Node from, Node to) const {
  return device_.noc.hop_cycles *
         (nocs_[noc].x.Distance(from.x, to.x) + nocs_[noc].y.Distance(from.y, to.y));
}

inline double Network::Serve(Queue& queue, double cycles) const {
  queue.busy += cycles;
  return queue.free_at = std::max(queue.free_at, now_) + cycles;
}

inline double Network::Serve(Rings& rings, int32_t ring, int32_t from, int32_t hops,
                             double cycles) const {
  Queue* const links = &rings.links[ring * rings.size];
  double done = 0;
  for (int32_t at = from; hops > 0; --hops) {
    done = std::max(done, Serve(links[at], cycles));
    at = at + 1 == rings.size ? 0 : at + 1;
  }
  return done;
}

// NoC 0 goes along x first, and NoC 1 along y.
inline double Network::ServeRoute(int32_t index, Node from, Node to, double cycles) {
  Noc& noc = nocs_[index];
  return std::max(
      Serve(noc.x, index == 0 ? from.y : to.y, from.x, noc.x.Distance(from.x, to.x), cycles),
      Serve(noc.y, index == 0 ? to.x : from.x, from.y, noc.y.Distance(from.y, to.y), cycles));
}

inline double Network::ServeBank(int32_t memory, int64_t bytes, double issued) {
  const int64_t whole_words = ((bytes - 1) | (device_.dram_read_alignment - 1)) + 1;
  const double cycles = static_cast<double>(whole_words) * bank_cycles_per_byte_;
  return std::max(Serve(banks_[memory - BankMemory(device_, 0)], cycles), issued + cycles);
}

double Network::Read(const Packet& packet, int32_t source) {
  Endpoint& from = nocs_[packet.noc].endpoints[source];
  Endpoint& to = nocs_[packet.noc].endpoints[packet.issuer];
  double latency = device_.noc.endpoint_cycles + HopCycles(packet.noc, to.node, from.node) +
                   HopCycles(packet.noc, from.node, to.node);
  double done = 0;
  if (IsBank(device_, source)) {
    done = ServeBank(source, packet.bytes, packet.issued);
    latency += device_.dram.latency_cycles;
  } else {
    const double cycles = static_cast<double>(packet.bytes) * read_cycles_per_byte_;
    done = std::max(Serve(from.out, cycles), packet.issued + cycles);
  }
  const double flits = Flits(packet.bytes);
  return std::max({done, ServeRoute(packet.noc, from.node, to.node, flits), Serve(to.in, flits)}) +
         latency;
}

Network::Delivery Network::Write(const Packet& packet, int32_t target) {
  Endpoint& from = nocs_[packet.noc].endpoints[packet.issuer];
  Endpoint& to = nocs_[packet.noc].endpoints[target];
  const double cycles = static_cast<double>(packet.bytes) * write_cycles_per_byte_;
  const double flits = Flits(packet.bytes);
  const bool is_bank = IsBank(device_, target);
  from.out.free_at = std::max(from.out.free_at, packet.issued);
  const double sent = Serve(from.out, cycles);
  const double done =
      std::max({sent, ServeRoute(packet.noc, from.node, to.node, flits),
                is_bank ? ServeBank(target, packet.bytes, packet.issued) : Serve(to.in, flits)});
  const double arrived = done + device_.noc.endpoint_cycles / 2 +
                         HopCycles(packet.noc, from.node, to.node) +
                         (is_bank ? device_.dram.latency_cycles : 0);
  return {done, arrived,
          arrived + device_.noc.endpoint_cycles / 2 + HopCycles(packet.noc, to.node, from.node)};
}

Network::Delivery Network::Multicast(const Packet& packet, const Rectangle& cores, bool has_path) {
  Noc& noc = nocs_[packet.noc];
  Endpoint& from = noc.endpoints[packet.issuer];
  Node first = noc.endpoints[L1Memory(device_, cores.x0, cores.y0)].node;
  Node last = noc.endpoints[L1Memory(device_, cores.x1, cores.y1)].node;
  if (packet.noc == 1) std::swap(first, last);
  const Node span{last.x - first.x, last.y - first.y};
  const int32_t hops =
      noc.x.Distance(from.node.x, first.x) + noc.y.Distance(from.node.y, first.y) + span.x + span.y;
  const int64_t receivers = (cores.x1 - cores.x0 + 1) * (cores.y1 - cores.y0 + 1) - 1;
  const double overhead =
      has_path ? device_.noc.acknowledge_cycles * receivers : MulticastReserveCycles(device_, hops);
  from.out.free_at = std::max(from.out.free_at, packet.issued);
  double done =
      Serve(from.out, overhead + static_cast<double>(packet.bytes) * write_cycles_per_byte_);

  // The tree: to the first corner, along the NoC's first axis, and from there along the other.
  const double flits = Flits(packet.bytes);
  done = std::max(done, ServeRoute(packet.noc, from.node, first, flits));
  const int32_t last_row = packet.noc == 0 ? first.y : last.y;
  const int32_t last_column = packet.noc == 0 ? last.x : first.x;
  for (int32_t y = first.y; y <= last_row; ++y)
    done = std::max(done, Serve(noc.x, y, first.x, span.x, flits));
  for (int32_t x = first.x; x <= last_column; ++x)
    done = std::max(done, Serve(noc.y, x, first.y, span.y, flits));
  for (int64_t y = cores.y0; y <= cores.y1; ++y) {
    for (int64_t x = cores.x0; x <= cores.x1; ++x) {
      Endpoint& to = noc.endpoints[L1Memory(device_, x, y)];
      if (&to != &from) done = std::max(done, Serve(to.in, flits));
    }
  }
  const double arrived = done + device_.noc.endpoint_cycles / 2 + device_.noc.hop_cycles * hops;
  return {done, arrived,
          arrived + device_.noc.endpoint_cycles / 2 + HopCycles(packet.noc, last, from.node)};
}

double Network::Report(KernelProfile& profile) const {
  for (const Queue& bank : banks_) profile.bank_busy.push_back(bank.busy);
  double port_busy = 0;
  for (int32_t index = 0; index < 2; ++index) {
    const Noc& noc = nocs_[index];
    for (const Endpoint& endpoint : noc.endpoints) {
      port_busy = std::max({port_busy, endpoint.in.busy, endpoint.out.busy});
    }
    for (int32_t y = 0; y < noc.y.size; ++y) {
      for (int32_t x = 0; x < noc.x.size; ++x) {
        for (const bool along_x : {true, false}) {
          const Queue& link =
              along_x ? noc.x.links[y * noc.x.size + x] : noc.y.links[x * noc.y.size + y];
          if (link.busy > 0)
            profile.links.push_back({index, Mirrored(index, {x, y}), along_x, link.busy});
        }
      }
    }
  }
  return port_busy;
}

}  // namespace tilewright::tensix
