// The rows of ethernet.csv and collectives.csv.

#include <numeric>

#include "absl/strings/match.h"
#include "backends/tensix/calibration/experiment.h"
#include "backends/tensix/ethernet/collectives.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

constexpr int64_t kMostChips = 64;
constexpr int64_t kLargestPacket = 1 << 20;

// A row of chips, with the links of the bench's architecture.
absl::StatusOr<System> LineOf(int64_t chips, const Bench& bench) {
  const bool is_wormhole = bench.device.architecture == Architecture::kWormhole;
  ASSIGN_OR_RETURN(System system, SystemFor(1, is_wormhole ? "wormhole" : "blackhole"));
  system.columns = chips;
  return system;
}

}  // namespace

bool IsPlainFabricRow(const Row& row) {
  if (row.Text("layer") != "fabric") return false;
  // An increment in each packet changes the rate, and our collectives send none.
  return row.Text("quantity") != "bandwidth_per_link" || row.Text("packet_kind") == "write";
}

absl::StatusOr<Outcome> RunFabricRow(Row& row, Bench& bench) {
  enum Quantity { kLatency, kEachHop, kBandwidth };
  constexpr int64_t kPackets = 10'000;
  const auto quantity = row.Choice<Quantity>("quantity", {{"one_way_latency", kLatency},
                                                          {"latency_per_hop", kEachHop},
                                                          {"bandwidth_per_link", kBandwidth}});
  const double measured = ReadMeasurement(row, "value");
  const int64_t payload = row.Integer("payload_bytes", 1, kLargestPacket, 16);
  RETURN_IF_ERROR(row.status());
  ASSIGN_OR_RETURN(System system, LineOf(3, bench));
  system.ethernet.packet_bytes = payload;
  const bool has_cycles = row.Text("topology") == "ring" || row.Text("topology") == "mesh";
  const Pace pace = {
      1, has_cycles ? system.ethernet.ring_packet_seconds : system.ethernet.line_packet_seconds};
  const auto nanoseconds = [&](int64_t hops, int64_t bytes) {
    return Send(system, {Stream{{0, hops}, bytes}}, pace).seconds * 1e9;
  };
  if (quantity == kLatency) return Outcome{measured, nanoseconds(1, payload)};
  if (quantity == kEachHop)
    return Outcome{measured, nanoseconds(2, payload) - nanoseconds(1, payload)};
  return Outcome{static_cast<double>(payload) / measured,
                 nanoseconds(1, kPackets * payload) / kPackets};
}

bool IsWholeCollectiveRow(const Row& row) {
  return !row.Text("topology").empty() && !row.Text("full_tensor_bytes").empty() &&
         !row.Text("chips").empty() && !absl::StrContains(row.Text("op"), " ");
}

absl::StatusOr<Outcome> RunCollectiveRow(Row& row, Bench& bench) {
  using Kind = Collective::Kind;
  // Up to this size the vendor's ring sends its terms straight to their owners.
  constexpr int64_t kLargestDirect = 512 << 10;
  const auto kind = row.Choice<Kind>("op", {{"all_gather", Kind::kAllGather},
                                            {"reduce_scatter", Kind::kReduceScatter},
                                            {"all_reduce", Kind::kAllReduce},
                                            {"all_to_all", Kind::kAllToAll}});
  const int64_t chips = row.Integer("chips", 2, kMostChips);
  const int64_t bytes = row.Integer("full_tensor_bytes", 1, int64_t{1} << 40);
  const double measured = ReadMeasurement(row, "time_us");
  ASSIGN_OR_RETURN(System system, LineOf(chips, bench));
  EthernetConstants& ethernet = system.ethernet;
  system.wraps = row.Choice<bool>("topology", {{"line", false}, {"ring", true}});
  system.links = row.Integer("links", 1, 16, 1);
  ethernet.packet_bytes = row.Integer("packet_bytes", 16, kLargestPacket, ethernet.packet_bytes);
  ethernet.link_bytes_per_second =
      1e9 * row.Number("link_gb_per_s", 0.001, 1e6, ethernet.link_bytes_per_second / 1e9);
  RETURN_IF_ERROR(row.status());
  Chips group(chips);
  std::iota(group.begin(), group.end(), 0);
  const Algorithm algorithm = !system.wraps             ? Algorithm::kLine
                              : bytes <= kLargestDirect ? Algorithm::kDirect
                                                        : Algorithm::kRing;
  const Collective collective = {kind, kind == Kind::kAllGather ? bytes / chips : bytes, {group}};
  return Outcome{measured, Simulate(system, collective, algorithm).seconds * 1e6};
}

}  // namespace tilewright::tensix
