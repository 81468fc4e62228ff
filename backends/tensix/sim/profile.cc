#include "backends/tensix/sim/profile.h"

#include <algorithm>

namespace tilewright::tensix {
namespace {

Resource ResourceOf(const CoreProfile& core, Unit unit) {
  const auto unless_mostly = [&](double vector_cycles, Resource own) {
    return 2 * vector_cycles > core.units[static_cast<int>(unit)].busy ? Resource::kVectorUnit
                                                                       : own;
  };
  switch (unit) {
    case Unit::kReader:
      return Resource::kReader;
    case Unit::kWriter:
      return Resource::kWriter;
    case Unit::kUnpack:
      return Resource::kUnpack;
    case Unit::kPack:
      return unless_mostly(core.vector_cycles_on_pack, Resource::kPack);
    case Unit::kMath:
      break;
  }
  return unless_mostly(core.vector_cycles - core.vector_cycles_on_pack, Resource::kMatrixUnit);
}

}  // namespace

absl::string_view Name(Unit unit) {
  constexpr absl::string_view kNames[kUnitCount] = {"reader", "writer", "unpack", "math", "pack"};
  return kNames[static_cast<int>(unit)];
}

absl::string_view Name(Stall stall) {
  constexpr absl::string_view kNames[kStallCount] = {"empty buffer", "full buffer", "reads",
                                                     "writes",       "semaphore",   "unpack",
                                                     "math",         "pack",        "scalar code"};
  return kNames[static_cast<int>(stall)];
}

absl::string_view Name(Resource resource) {
  constexpr absl::string_view kNames[] = {"latency",     "launch", "DRAM",   "NoC",
                                          "reader",      "writer", "unpack", "matrix unit",
                                          "vector unit", "pack"};
  return kNames[static_cast<int>(resource)];
}

void Summarize(double port_busy, KernelProfile& profile) {
  double most = 0;
  const auto consider = [&](Resource resource, double busy) {
    if (busy <= most) return;
    most = busy;
    profile.limit = resource;
  };
  const auto cores = static_cast<double>(profile.cores.size());
  for (const CoreProfile& core : profile.cores) {
    consider(Resource::kLaunch, core.start);
    for (int unit = 0; unit < kUnitCount; ++unit) {
      consider(ResourceOf(core, static_cast<Unit>(unit)), core.units[unit].busy);
      profile.units[unit].busy += core.units[unit].busy / cores;
      for (int stall = 0; stall < kStallCount; ++stall) {
        profile.units[unit].stalled[stall] += core.units[unit].stalled[stall] / cores;
      }
    }
  }
  for (const double busy : profile.bank_busy) consider(Resource::kDram, busy);
  for (const LinkLoad& link : profile.links) consider(Resource::kNoc, link.busy);
  consider(Resource::kNoc, port_busy);
  profile.limit_share = most / static_cast<double>(std::max<int64_t>(profile.cycles, 1));
  if (profile.limit_share < 0.5) profile.limit = Resource::kLatency;
}

}  // namespace tilewright::tensix
