#include "backends/tensix/runtime/authorship.h"

#include <algorithm>

#include "backends/tensix/emit/loop_emitter.h"
#include "xla/strided_copy.h"

namespace tilewright::tensix {
namespace {

// A value for each variable, with which `access` reaches `element`.
std::optional<Dims> Solve(const Graph& graph, const Access& access, DimSpan element) {
  Dims sizes(graph.variables.size(), 1);
  for (const int v : Members(graph.VariablesOf(access))) {
    if (graph.variables[v].dynamic) return std::nullopt;
    sizes[v] = graph.variables[v].size;
  }
  Dims values(sizes.size());
  bool is_looked_up = false;
  const auto evaluate = [&](const IndexExpr& expr) {
    return expr.Evaluate([&](int32_t v) {
      is_looked_up |= v >= kMaxVariables;
      return is_looked_up ? 0 : values[v];
    });
  };
  do {
    if (std::ranges::equal(access.index, element, {}, evaluate) && !is_looked_up) return values;
  } while (!is_looked_up && NextIndex(values, sizes));
  return std::nullopt;
}

// The inverse of how LoopEmitter deals out the loops.
Seat SeatOf(const Schedule& schedule, DimSpan values) {
  const auto step = [&](int v) {
    return schedule.graph().variables[v].tiled ? values[v] / kTileSide : values[v];
  };
  int64_t unit = 0;
  for (const int v : schedule.unit_loops())
    unit = unit * schedule.Passes(v) + step(v) / schedule.Range(v);
  int64_t group = unit / schedule.units_per_group();
  if (schedule.deals_in_turn()) {
    const int64_t groups = schedule.groups();
    group = unit / groups % 2 == 0 ? unit % groups : groups - 1 - unit % groups;
  }
  const int split = schedule.plan().split;
  return {static_cast<int>(group),
          split < 0 ? 0 : static_cast<int>(step(split) / schedule.split_share())};
}

}  // namespace

std::optional<Core> CoreThatWrites(const PlannedKernel& kernel, int tensor, DimSpan element) {
  const PlacedNest placed(kernel.nest(), kernel.resources);
  const Schedule schedule(placed, kernel.plan());
  for (const Store& store : schedule.graph().stores) {
    if (store.access.tensor != tensor) continue;
    if (const std::optional<Dims> values = Solve(schedule.graph(), store.access, element))
      return schedule.CoreAt(SeatOf(schedule, *values));
  }
  return std::nullopt;
}

}  // namespace tilewright::tensix
