#include "backends/tensix/ethernet/fabric.h"

#include <algorithm>
#include <functional>
#include <queue>
#include <tuple>

#include "xla/division.h"

namespace tilewright::tensix {
namespace {

constexpr int64_t kHeaderBytes = 48;
constexpr int64_t kFrameBytes = 1500;
constexpr int64_t kFrameOverheadBytes = 50;
// By then every queue is full, and each further packet only adds its time at the busiest link.
constexpr int64_t kMostPacketsOnALink = 32;

// The next position from `from` to `to` on an axis. Half way round a ring, neighbours go opposite
// ways.
int64_t StepTowards(int64_t from, int64_t to, int64_t size, bool wraps) {
  const int64_t ahead = (to - from + size) % size;
  const bool goes_up =
      !wraps || size == 2 ? to > from : 2 * ahead < size || (2 * ahead == size && from % 2 == 0);
  return (from + (goes_up ? 1 : size - 1)) % size;
}

class Fabric {
 public:
  Fabric(const System& system, Pace pace)
      : system_(system), ethernet_(system.ethernet), pace_(pace) {}

  Traffic Run(absl::Span<const Stream> streams) {
    for (const Stream& stream : streams) Open(stream);
    while (!events_.empty()) {
      const Event event = events_.top();
      events_.pop();
      Serve(event);
    }
    double rest = 0;
    for (const auto& [ends, edge] : edges_) {
      rest = std::max(rest, edge.skipped_seconds);
      traffic_.loads[ends] = edge.load;
    }
    traffic_.seconds += rest;
    return std::move(traffic_);
  }

 private:
  // The links from one chip to a neighbour.
  struct Edge {
    std::vector<double> free_at;
    Traffic::Load load;
    double skipped_seconds = 0;
  };
  struct Hop {
    Edge* edge;
    double seconds_after;
  };
  struct Flow {
    std::vector<Hop> hops;
    int64_t unsent_bytes = 0;
  };
  // When a packet comes to a hop, its flow, that hop, and its bytes.
  using Event = std::tuple<double, size_t, size_t, int64_t>;

  double WireSeconds(int64_t payload) const {
    const int64_t bytes = payload + kHeaderBytes;
    return static_cast<double>(bytes + kFrameOverheadBytes * CeilDivide(bytes, kFrameBytes)) /
           ethernet_.link_bytes_per_second;
  }
  double BusySeconds(int64_t payload) const {
    return std::max(WireSeconds(payload) / pace_.share, pace_.packet_seconds);
  }

  void Open(const Stream& stream) {
    const int64_t full = ethernet_.packet_bytes;
    const int64_t skipped =
        std::max<int64_t>(stream.bytes / full - kMostPacketsOnALink * system_.links, 0);
    const double each = BusySeconds(full) / static_cast<double>(system_.links);
    Flow flow = {{}, stream.bytes - skipped * full};
    int64_t at = stream.stops[0];
    for (size_t stop = 1; stop < stream.stops.size(); ++stop) {
      if (!flow.hops.empty()) flow.hops.back().seconds_after += stream.seconds_at_a_stop;
      for (const int64_t next : Route(system_, at, stream.stops[stop])) {
        Edge& edge = edges_[{std::exchange(at, next), next}];
        edge.free_at.resize(system_.links);
        edge.load.bytes += static_cast<double>(stream.bytes);
        edge.load.busy_seconds += static_cast<double>(skipped) * each;
        edge.skipped_seconds += static_cast<double>(skipped) * each;
        flow.hops.push_back({&edge, ethernet_.hop_seconds});
      }
    }
    if (flow.hops.empty()) return;
    flows_.push_back(std::move(flow));
    const auto first = static_cast<double>(std::min(stream.bytes, full));
    for (int64_t link = 0; link < system_.links; ++link)
      Inject(flows_.size() - 1,
             ethernet_.endpoint_seconds + first / ethernet_.copy_bytes_per_second);
  }

  void Inject(size_t flow, double when) {
    const int64_t bytes = std::min(flows_[flow].unsent_bytes, ethernet_.packet_bytes);
    if (bytes == 0) return;
    flows_[flow].unsent_bytes -= bytes;
    events_.emplace(when, flow, 0, bytes);
  }

  void Serve(const Event& event) {
    const auto [when, flow, hop, bytes] = event;
    const auto& [edge, seconds_after] = flows_[flow].hops[hop];
    double& free_at = *std::ranges::min_element(edge->free_at);
    const double start = std::max(when, free_at);
    free_at = start + BusySeconds(bytes);
    edge->load.busy_seconds += BusySeconds(bytes) / static_cast<double>(system_.links);
    if (hop == 0) Inject(flow, free_at);
    const double arrived = start + WireSeconds(bytes) + seconds_after;
    if (hop + 1 < flows_[flow].hops.size()) events_.emplace(arrived, flow, hop + 1, bytes);
    traffic_.seconds = std::max(traffic_.seconds, arrived);
  }

  const System& system_;
  const EthernetConstants& ethernet_;
  Pace pace_;
  std::map<std::pair<int64_t, int64_t>, Edge> edges_;
  std::vector<Flow> flows_;
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  Traffic traffic_;
};

}  // namespace

void Traffic::Append(const Traffic& later) {
  seconds += later.seconds;
  for (const auto& [ends, load] : later.loads) {
    loads[ends].bytes += load.bytes;
    loads[ends].busy_seconds += load.busy_seconds;
  }
}

double Traffic::bytes() const {
  double total = 0;
  for (const auto& [ends, load] : loads) total += load.bytes;
  return total;
}

Chips Route(const System& system, int64_t from, int64_t to) {
  Chips route;
  int64_t row = from / system.columns;
  int64_t column = from % system.columns;
  while (row * system.columns + column != to) {
    if (column != to % system.columns) {
      column = StepTowards(column, to % system.columns, system.columns, system.wraps);
    } else {
      row = StepTowards(row, to / system.columns, system.rows, system.wraps);
    }
    route.push_back(row * system.columns + column);
  }
  return route;
}

Traffic Send(const System& system, absl::Span<const Stream> streams, Pace pace) {
  return Fabric(system, pace).Run(streams);
}

}  // namespace tilewright::tensix
