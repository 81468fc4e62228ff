#include "backends/tensix/ethernet/collectives.h"

#include <algorithm>
#include <set>
#include <utility>

#include "xla/division.h"

namespace tilewright::tensix {
namespace {

using Kind = Collective::Kind;

// To and fro along the rows, so that each chip is near the next.
Chips Winding(const System& system, Chips chips) {
  std::set<int64_t> rows;
  for (const int64_t chip : chips) rows.insert(chip / system.columns);
  std::ranges::sort(chips, {}, [&](int64_t chip) {
    const auto turn = std::distance(rows.begin(), rows.find(chip / system.columns));
    return std::pair(turn, turn % 2 == 0 ? chip : -chip);
  });
  return chips;
}

// So many steps from the chip at `first`, each of `step` places round the group.
Chips Walk(const Chips& group, int64_t first, int64_t step, int64_t steps) {
  const auto size = std::ssize(group);
  Chips stops;
  for (int64_t i = 0; i <= steps; ++i) stops.push_back(group[(first + i * step + size) % size]);
  return stops;
}

// One barrier, and then one set of streams.
class Phase {
 public:
  Phase(const System& system, const std::vector<Chips>& groups)
      : system_(system), ethernet_(system.ethernet) {
    for (const Chips& group : groups) {
      const Chips& line = groups_.emplace_back(Winding(system, group));
      int64_t hops = 0;
      for (size_t i = 1; i < line.size(); ++i)
        hops += std::ssize(Route(system, line[i - 1], line[i]));
      longest_line_ = std::max(longest_line_, hops);
      largest_ = std::max(largest_, std::ssize(line));
    }
  }

  int64_t largest_group() const { return largest_; }

  // Each chip's block spreads to the others. A sum is the reverse: its terms converge.
  Traffic Relay(int64_t block, Algorithm algorithm, bool adds) const {
    const bool is_ring = algorithm != Algorithm::kLine && largest_ > 2;
    std::vector<Stream> streams;
    for (const Chips& group : groups_) {
      const int64_t last = std::ssize(group) - 1;
      for (int64_t i = 0; i <= last; ++i) {
        for (const int64_t step : {1, -1}) {
          Chips stops = Walk(group, i, step, is_ring ? last : step > 0 ? last - i : i);
          if (adds) std::ranges::reverse(stops);
          streams.push_back({std::move(stops), is_ring ? CeilDivide(block, 2) : block,
                             adds ? ethernet_.add_seconds : 0});
        }
      }
    }
    const LinkShares& shares = adds ? ethernet_.adding : ethernet_.moving;
    return Run(streams,
               is_ring ? Pace{shares.ring, ethernet_.ring_packet_seconds} : LinePace(shares));
  }

  Traffic EachToEach(int64_t block, bool adds) const {
    std::vector<Stream> streams;
    for (const Chips& group : groups_) {
      for (const int64_t from : group) {
        for (const int64_t to : group) streams.push_back({{from, to}, block});
      }
    }
    Traffic traffic = Direct(streams, adds ? ethernet_.adding : ethernet_.moving);
    if (adds && largest_ > 2) traffic.seconds += ethernet_.add_seconds;
    return traffic;
  }

  Traffic FromTheFirst(const std::vector<Chips>& groups, int64_t bytes) const {
    std::vector<Stream> streams;
    for (size_t g = 0; g < groups.size(); ++g) {
      const Chips& line = groups_[g];
      const int64_t root = std::ranges::find(line, groups[g][0]) - line.begin();
      streams.push_back({Walk(line, root, 1, std::ssize(line) - 1 - root), bytes});
      streams.push_back({Walk(line, root, -1, root), bytes});
    }
    return Direct(streams, ethernet_.moving);
  }

 private:
  Pace LinePace(const LinkShares& shares) const {
    return {largest_ > 2 ? shares.line : shares.pair, ethernet_.line_packet_seconds};
  }

  // Routes that turn or wrap could block each other, and guarding against that slows every link.
  Traffic Direct(const std::vector<Stream>& streams, const LinkShares& shares) const {
    const auto is_straight = [&](const Chips& group) {
      const auto shares_row = [&](int64_t chip) {
        return chip / system_.columns == group[0] / system_.columns;
      };
      const auto shares_column = [&](int64_t chip) {
        return chip % system_.columns == group[0] % system_.columns;
      };
      return std::ranges::all_of(group, shares_row) || std::ranges::all_of(group, shares_column);
    };
    Pace pace = LinePace(shares);
    if (system_.wraps || !std::ranges::all_of(groups_, is_straight))
      pace = {std::min(pace.share, ethernet_.routed_share), ethernet_.ring_packet_seconds};
    return Run(streams, pace);
  }

  Traffic Run(const std::vector<Stream>& streams, Pace pace) const {
    Traffic traffic = Send(system_, streams, pace);
    traffic.seconds +=
        ethernet_.setup_seconds + static_cast<double>(longest_line_) * ethernet_.hop_seconds;
    return traffic;
  }

  const System& system_;
  const EthernetConstants& ethernet_;
  std::vector<Chips> groups_;
  int64_t longest_line_ = 0;  // In hops.
  int64_t largest_ = 1;
};

}  // namespace

absl::string_view Name(Algorithm algorithm) {
  constexpr absl::string_view kNames[] = {"line", "ring", "direct"};
  return kNames[static_cast<int>(algorithm)];
}

Traffic Simulate(const System& system, const Collective& collective, Algorithm algorithm) {
  const Phase phase(system, collective.groups);
  const int64_t block = CeilDivide(collective.bytes, phase.largest_group());
  switch (collective.kind) {
    case Kind::kAllGather:
      return phase.Relay(collective.bytes, algorithm, false);
    case Kind::kAllToAll:
      return phase.EachToEach(block, false);
    case Kind::kBroadcast:
    case Kind::kPermute:
      return phase.FromTheFirst(collective.groups, collective.bytes);
    default:
      break;
  }
  Traffic traffic = algorithm == Algorithm::kDirect ? phase.EachToEach(block, true)
                                                    : phase.Relay(block, algorithm, true);
  if (collective.kind == Kind::kAllReduce) traffic.Append(phase.Relay(block, algorithm, false));
  return traffic;
}

TimedCollective Quickest(const System& system, const Collective& collective) {
  std::vector<Algorithm> algorithms = {Algorithm::kLine, Algorithm::kRing, Algorithm::kDirect};
  if (collective.kind == Kind::kAllGather) algorithms.pop_back();
  if (collective.kind > Kind::kAllReduce) algorithms = {Algorithm::kDirect};
  std::vector<TimedCollective> timed;
  timed.reserve(algorithms.size());
  for (const Algorithm algorithm : algorithms)
    timed.push_back({algorithm, Simulate(system, collective, algorithm)});
  return *std::ranges::min_element(timed, {},
                                   [](const TimedCollective& t) { return t.traffic.seconds; });
}

}  // namespace tilewright::tensix
