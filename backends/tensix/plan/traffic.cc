#include "backends/tensix/plan/traffic.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

namespace tilewright::tensix {
namespace {

// These stand for queues that the simulator has and an estimate cannot. They are fitted to it.
// The share of a link's rate that each core gets when all read each other's L1 at once.
constexpr double kCrowdedLinkShare = 0.24;
// How many links' worth one core's L1 serves, since its readers use both NoCs.
constexpr double kPortsOfACore = 2;
// What DRAM traffic costs the busier NoC, since some cores use the other.
constexpr double kDramShareOfNoc = 0.87;
// Few cores cannot keep every bank busy, even where their links could carry it all.
constexpr double kIdleBankShare = 0.8;
// Where requests set the pace, half of the cores send them on each NoC.
constexpr double kRequestShareOfNoc = 0.5;
// When few places serve the traffic, their routes merge on the same links.
constexpr double kHotSpotPenalty = 0.5;

double Real(int64_t number) { return static_cast<double>(number); }

// The first and the last step of each loop that a core takes.
class Share {
 public:
  Share(const Schedule& schedule, Seat seat) : schedule_(schedule), seat_(seat) {}

  std::pair<int64_t, int64_t> Of(int v) const {
    const int64_t steps = schedule_.Steps(v);
    const auto part = [&](int64_t first, int64_t last, int64_t length) {
      return std::pair(std::min(first * length, steps - 1),
                       std::min((last + 1) * length, steps) - 1);
    };
    if (v == schedule_.plan().split)
      return part(seat_.member, seat_.member, schedule_.split_share());
    if (!Has(schedule_.nest().shared, v) || schedule_.deals_in_turn()) return {0, steps - 1};
    int64_t first = seat_.group * schedule_.units_per_group();
    int64_t last = std::min(first + schedule_.units_per_group(), schedule_.units()) - 1;
    for (const int faster : std::views::reverse(schedule_.unit_loops())) {
      if (faster == v) break;
      first /= schedule_.Passes(faster);
      last /= schedule_.Passes(faster);
    }
    const int64_t passes = schedule_.Passes(v);
    if (first / passes != last / passes) return {0, steps - 1};
    return part(first % passes, last % passes, schedule_.Range(v));
  }

 private:
  const Schedule& schedule_;
  Seat seat_;
};

// Under the steps that `steps_of` gives for each loop.
template <typename StepsOf>
PageBox BoxUnder(const PageMap& map, StepsOf steps_of) {
  PageBox box = map.first;
  for (const PageMap::Slope& slope : map.slopes) {
    const auto [first, last] = steps_of(slope.loop);
    box.top += std::min(slope.rows * Real(first), slope.rows * Real(last));
    box.bottom += std::max(slope.rows * Real(first), slope.rows * Real(last));
    box.left += std::min(slope.columns * Real(first), slope.columns * Real(last));
    box.right += std::max(slope.columns * Real(first), slope.columns * Real(last));
  }
  return box;
}

// Of what a core reaches, the part in its own L1. Two cores speak for all.
double ShareAtHome(const Schedule& schedule, const PageMap& map, const Distribution& distribution) {
  const int members = schedule.plan().members();
  double sum = 0;
  for (const int core : {schedule.cores() / 3, schedule.cores() * 5 / 6}) {
    const Seat seat = {core / members, core % members};
    const Share share(schedule, seat);
    sum += distribution.ShareOn(schedule.CoreAt(seat),
                                BoxUnder(map, [&](int v) { return share.Of(v); }));
  }
  return sum / 2;
}

// The columns of a narrow tensor each lie in only some of the places. While all cores keep to the
// same few columns, the others idle.
double PlacesOfColumns(const Schedule& schedule, const Buffer& buffer,
                       const Distribution& distribution) {
  const Nest& nest = schedule.nest();
  const TileAccess& how = schedule.placed().AccessOf(buffer);
  const bool are_together = schedule.groups() == 1 && how.mode != TileAccess::Mode::kElements &&
                            Has(nest.shared, how.column) && how.column != schedule.plan().split;
  if (!are_together || distribution.pages.rows == 1) return Real(distribution.places);
  const int64_t of_one = distribution.places / std::gcd(distribution.pitch, distribution.places);
  return Real(std::min(of_one * schedule.Range(how.column), distribution.places));
}

// Cores that need the same block ask for it at about the same time, from the places that hold it.
double PlacesAtWork(const Schedule& schedule, const Buffer& buffer, const Traffic& traffic,
                    const Distribution& distribution) {
  const Nest& nest = schedule.nest();
  const int split = schedule.plan().split;
  const VarSet loops =
      buffer.value >= 0 ? nest.values[buffer.value].loops : nest.stages[buffer.stage].loops();
  const double blocks = (Has(loops, split) ? schedule.plan().members() : 1) *
                        (schedule.VariesByUnit(loops) ? schedule.groups() : 1);
  const PageMap& map = schedule.placed().MapOf(buffer);
  if (map.pages.count() == 0) {
    // The tiles of a vector are pieces of the same few pages.
    const double pages = distribution.pages.rows > 1
                             ? traffic.tiles
                             : traffic.bytes / Real(TileBytes(buffer.format));
    return std::min({blocks * std::max(pages, 1.0), PlacesOfColumns(schedule, buffer, distribution),
                     std::max(Real(distribution.pages.count()), 1.0)});
  }
  const auto places_under = [&](VarSet whole) {
    const PageBox box = BoxUnder(map, [&](int v) {
      return std::pair<int64_t, int64_t>(
          0, (Has(whole, v) ? schedule.Steps(v) : schedule.Extent(buffer, v)) - 1);
    });
    return distribution.PlacesUnder(box.rows(), box.columns());
  };
  const VarSet dealt = Only(split) | (schedule.groups() > 1 ? nest.shared : 0);
  return std::min(blocks * places_under(0), places_under(dealt));
}

}  // namespace

double CrowdedBytesPerCycle(const Device& device, Direction direction) {
  return kCrowdedLinkShare * LinkBytesPerCycle(device, direction);
}

Load LoadOf(const Schedule& schedule, const Buffer& buffer, const Traffic& traffic) {
  const PlacedNest& placed = schedule.placed();
  const Device& device = *placed.resources.device;
  const Distribution& distribution = placed.resources.tensors[placed.TensorOf(buffer)].distribution;
  const bool reads = traffic.direction == Direction::kRead;
  const double link = LinkBytesPerCycle(device, traffic.direction);
  const double bytes = traffic.bytes * traffic.cores;
  const double places = PlacesAtWork(schedule, buffer, traffic, distribution);
  const int all_cores = device.grid_x * device.grid_y;
  Load load;
  double& noc = reads ? load.noc : load.write_noc;
  if (distribution.memory == MemoryKind::kL1) {
    // The link's rate allows for one header to a tile.
    const double headers =
        std::max(traffic.transfers - traffic.tiles, 0.0) * traffic.cores * device.noc.flit_bytes;
    const double away =
        (bytes + headers) * (1 - ShareAtHome(schedule, placed.MapOf(buffer), distribution));
    const double on_links = away / (CrowdedBytesPerCycle(device, traffic.direction) * all_cores);
    const double at_ports = away / (link * kPortsOfACore * places);
    noc = std::max(on_links, at_ports) + kHotSpotPenalty * std::min(on_links, at_ports);
    return load;
  }
  // The banks' rows of links are the ones that everything else has to share.
  const double crowded = kDramShareOfNoc / DramBytesPerCycle(device, traffic.direction, all_cores);
  const double sparse = kIdleBankShare / (std::max(traffic.cores, 1.0) * link);
  noc = bytes * std::sqrt(crowded * crowded + sparse * sparse);
  const double requests = reads ? traffic.transfers * traffic.cores * kRequestShareOfNoc : 0;
  load.dram =
      std::max(bytes / BankBytesPerCycle(device), requests * device.dram.request_cycles) / places;
  return load;
}

}  // namespace tilewright::tensix
