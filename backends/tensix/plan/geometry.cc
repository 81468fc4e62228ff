#include "backends/tensix/plan/geometry.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

namespace tilewright::tensix {
namespace {

// Whether cores that each take a part of `v` can combine their results.
// Updates that may collide stay on one core, since only it knows when the last was written.
bool CanShareReduction(const Nest& nest, int v) {
  return nest.graph.carried.variable < 0 &&
         std::ranges::none_of(nest.graph.variables, &Variable::serial) &&
         std::ranges::none_of(
             nest.stages,
             [&](const Stage& stage) { return Has(stage.reduced, v) && !stage.CombinerOf(0); });
}

// The shapes of groups, leaving out those that would do no more with `steps` than a smaller one.
std::vector<std::pair<int, int>> Rectangles(const Resources& resources, int64_t steps,
                                            bool powers_of_two) {
  std::vector<std::pair<int, int>> rectangles;
  for (int y = 1; y <= resources.grid_y; ++y) {
    for (int x = 1; x <= resources.grid_x; ++x) {
      const int count = x * y;
      if (count == 1) continue;
      if (powers_of_two) {
        const bool is_flattest = y == 1 || 2 * x > resources.grid_x;
        if (std::has_single_bit(static_cast<unsigned>(count)) && count < 2 * steps && is_flattest)
          rectangles.emplace_back(x, y);
        continue;
      }
      const bool is_line = x == 1 || y == 1;
      const int fewer = is_line ? count - 1 : count - x;
      // A square grid's columns are as good as its rows.
      const bool is_mirror = x == 1 && resources.grid_x == resources.grid_y;
      if ((is_line || x == resources.grid_x) && !is_mirror &&
          CeilDivide(steps, count) < CeilDivide(steps, fewer)) {
        rectangles.emplace_back(x, y);
      }
    }
  }
  return rectangles;
}

bool MayMulticast(const PlacedNest& placed) {
  return placed.product_loops != 0 && !placed.nest.graph.carried.skips_blocks();
}

// Groups that deal the cut loops as the cuts say. If `splits`, members share the first.
Plan PlanFor(const PlacedNest& placed, absl::Span<const Cut> cuts, const CoreOrder& cores,
             bool splits) {
  const Graph& graph = placed.nest.graph;
  const auto parts = [&](const Cut& cut) {
    return static_cast<int>(CeilDivide(graph.variables[cut.loop].steps(), cut.share));
  };
  Plan plan{.blocks = {}};
  plan.blocks.resize(graph.variables.size());
  if (splits) {
    const int members = cuts.size() > 1 ? static_cast<int>(cuts[1].weight) : parts(cuts[0]);
    const bool has_rectangles = cores.width * cores.height > 1;
    plan.split = cuts[0].loop;
    plan.members_x = has_rectangles ? cores.width : std::min(members, cores.across);
    plan.members_y = static_cast<int>(CeilDivide(members, plan.members_x));
    cuts.remove_prefix(1);
  }
  for (const Cut& cut : cuts) {
    plan.blocks[cut.loop] = cut.share;
    plan.most_groups *= parts(cut);
  }
  return plan;
}

void AddAtHome(const PlacedNest& placed, const PageMap& map, const Distribution& distribution,
               std::vector<Plan>& plans) {
  if (distribution.memory != MemoryKind::kL1 || !distribution.shards) return;
  const std::optional<Cuts> cuts = CutsFor(placed.nest.graph, map, *distribution.shards);
  if (!cuts) return;
  const auto add = [&](const Plan& plan) {
    Plan whole = plan;
    whole.promoted = placed.must_promote;
    const bool deals_only_parallel_loops = std::ranges::all_of(*cuts, [&](const Cut& cut) {
      return cut.loop == plan.split || Has(placed.nest.shared & ~placed.one_core, cut.loop);
    });
    if (deals_only_parallel_loops && Objection(placed, whole).empty() &&
        std::ranges::count(plans, plan) == 0)
      plans.push_back(plan);
  };
  add(PlanFor(placed, *cuts, distribution.cores, /*splits=*/false));
  if (cuts->empty()) return;
  Plan plan = PlanFor(placed, *cuts, distribution.cores, /*splits=*/true);
  add(plan);
  if (!MayMulticast(placed)) return;
  plan.multicast_in_group = Has(placed.nest.shared, plan.split);
  add(plan);
  plan.multicast_across_groups = plan.most_groups > 1;
  add(plan);
}

}  // namespace

std::vector<Plan> GeometriesAtHome(const PlacedNest& placed) {
  const Nest& nest = placed.nest;
  std::vector<Plan> plans;
  for (size_t i = 0; i < nest.values.size(); ++i) {
    if (placed.input_maps[i].is_exact)
      AddAtHome(placed, placed.input_maps[i], placed.PlacementOf(nest.values[i]).distribution,
                plans);
  }
  for (size_t s = 0; s < nest.stages.size(); ++s) {
    if (placed.store_maps[s].is_exact)
      AddAtHome(placed, placed.store_maps[s], placed.PlacementOf(nest.stages[s]).distribution,
                plans);
  }
  return plans;
}

Plan SmallestPlan(const PlacedNest& placed, Holding holding) {
  Plan plan{.holding = holding,
            .blocks = {},
            .stream_tiles = 1,
            .promoted = placed.must_promote,
            .depth = 1};
  plan.blocks.assign(placed.nest.graph.variables.size(), 1);
  return plan;
}

std::vector<Plan> Geometries(const PlacedNest& placed) {
  const Nest& nest = placed.nest;
  const Resources& resources = placed.resources;
  const bool may_multicast = MayMulticast(placed);
  std::vector<Plan> plans = {{.most_groups = resources.cores(), .blocks = {}}};
  for (const int v : Members((nest.shared & ~placed.one_core) | placed.inner)) {
    const bool is_shared = Has(nest.shared, v);
    const int64_t steps = nest.graph.variables[v].steps();
    if (steps < 2 || (!is_shared && !CanShareReduction(nest, v))) continue;
    // Without factors to share, groups of one can do all that larger ones can.
    if (is_shared && !may_multicast && placed.one_core == 0) continue;
    if (is_shared) plans.push_back({.split = v, .most_groups = resources.cores(), .blocks = {}});
    for (const auto& [x, y] : Rectangles(resources, steps, !is_shared)) {
      Plan plan{.split = v, .members_x = x, .members_y = y, .blocks = {}};
      plan.most_groups = plan.RoomForGroups(resources);
      plans.push_back(plan);
      if (!may_multicast) continue;
      plan.multicast_in_group = is_shared;
      if (is_shared) plans.push_back(plan);
      // A multicast across groups needs each to have a row, or a column, to itself.
      const bool fills_a_line =
          y == 1 ? 2 * x > resources.grid_x : x == 1 && 2 * y > resources.grid_y;
      if (!fills_a_line) continue;
      plan.multicast_across_groups = true;
      plans.push_back(plan);
      plan.multicast_in_group = false;
      if (is_shared) plans.push_back(plan);
    }
  }
  return plans;
}

std::string Objection(const PlacedNest& placed, const Plan& plan) {
  const Nest& nest = placed.nest;
  const Resources& resources = placed.resources;
  const bool splits_reduction = plan.split >= 0 && !Has(nest.shared, plan.split);
  if (plan.members_x > resources.grid_x || plan.members_y > resources.grid_y) {
    return absl::StrCat("a group of ", plan.members_x, "x", plan.members_y,
                        " cores is larger than the ", resources.grid_x, "x", resources.grid_y,
                        " grid");
  }
  if (const int room = plan.RoomForGroups(resources); plan.most_groups > room) {
    return absl::StrCat("the grid has room for ", room, " such groups, not ", plan.most_groups);
  }
  if (plan.split < 0 && plan.members() > 1) return "a group of several cores needs a loop to split";
  if (Has(placed.one_core, plan.split))
    return "cores that split that loop could write the same element";
  if (splits_reduction && (!Has(placed.inner, plan.split) || !CanShareReduction(nest, plan.split)))
    return "that loop has to run in order";
  if (splits_reduction && !std::has_single_bit(static_cast<unsigned>(plan.members()))) {
    return absl::StrCat("the cores that share a reduction must be a power of two, not ",
                        plan.members());
  }
  if ((plan.multicast_in_group && splits_reduction) ||
      ((plan.multicast_in_group || plan.multicast_across_groups) &&
       nest.graph.carried.skips_blocks())) {
    return "cores that take different numbers of steps cannot share a multicast";
  }
  if (plan.multicast_across_groups && resources.grid_x / plan.members_x > 1 &&
      resources.grid_y / plan.members_y > 1) {
    return "a multicast across groups needs them to be rows or columns of the grid";
  }
  // The rectangle round the receivers must hold no other member.
  const int thickness = resources.grid_x / plan.members_x > 1 ? plan.members_x : plan.members_y;
  if (plan.multicast_across_groups && plan.most_groups > 1 && thickness > 1)
    return "a multicast across groups needs them to be one core thick";
  for (const int v : Members(nest.shared)) {
    if (nest.graph.variables[v].serial && plan.blocks[v] > 1)
      return "a scatter's updates go one at a time";
  }
  if (!Includes(plan.promoted, placed.must_promote))
    return "what a scatter updates has to be promoted";
  return "";
}

}  // namespace tilewright::tensix
