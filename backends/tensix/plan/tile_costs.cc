#include "backends/tensix/plan/tile_costs.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>

#include "absl/container/inlined_vector.h"
#include "backends/tensix/device/costs.h"
#include "backends/tensix/nest/costs.h"

namespace tilewright::tensix {
namespace {

using Mode = TileAccess::Mode;

// The tiles that a mask of indices reaches, unless its blocks are skipped.
constexpr double kMaskedShare = 0.55;

BodyTime TimeOf(const PlacedNest& placed, const Body& body, BodyUse use, int tiles = 1) {
  use.tiles = tiles;
  use.full_sync = placed.nest.full_sync;
  return TimeOf(*placed.resources.device, body, use, [&](const Body::Copy& copy) {
    return placed.FormatOf(placed.nest.values[copy.value]);
  });
}

TileCodeCost CostOfCode(const PlacedNest& placed, const TileCode& tile_code, VarSet loops,
                        BodyUse packed) {
  const BodyTime single = TimeOf(placed, tile_code.interior, packed);
  const BodyTime paired = tile_code.pair ? TimeOf(placed, *tile_code.pair, packed, 2) : single;
  TileCodeCost cost{single, paired, tile_code.paired_along};
  if (!tile_code.at_edge) return cost;
  const Graph& graph = placed.nest.graph;
  int64_t longest = 1;
  for (const int v : Members(loops & graph.tiled()))
    longest = std::max(longest, graph.variables[v].steps());
  const bool is_masked = std::ranges::any_of(tile_code.at_edge->edges,
                                             [&](NodeId edge) { return graph[edge].bound == 0; });
  const double share_at_edge =
      std::max(1 / static_cast<double>(longest),
               is_masked && !graph.carried.skips_blocks() ? kMaskedShare : 0);
  const BodyTime at_edge = TimeOf(placed, *tile_code.at_edge, packed);
  for (BodyTime* average : {&cost.single, &cost.paired}) {
    const double cycles = std::lerp(average->cycles(), at_edge.cycles(), share_at_edge);
    *average = {std::lerp(average->math, at_edge.math, share_at_edge), cycles};
  }
  return cost;
}

DataFormat ResultFormat(const PlacedNest& placed, const Stage& stage) {
  return stage.output() != nullptr ? placed.PlacementOf(stage).format
                                   : placed.nest.values[stage.results[0]].format;
}

TileCodeCost CostOfOwnCode(const PlacedNest& placed, const Stage& stage, bool after_product) {
  return CostOfCode(
      placed, *stage.tile_code(), stage.loops(),
      {.packed = stage.map() != nullptr ? std::optional(ResultFormat(placed, stage)) : std::nullopt,
       .untilizes = stage.output() != nullptr && stage.output()->access.mode == Mode::kStrips,
       .after_product = after_product});
}

// Nothing is moved where a constraint fails, as in most of each operand of a concatenation.
double ShareInBounds(const Access& access) {
  double share = 1;
  for (const auto& [value, size] : access.constraints) {
    // Plans are made for data that rules nothing out.
    if (std::ranges::any_of(value.terms(), [](const IndexExpr::Term& term) {
          return term.dividend == nullptr && term.variable >= kMaxVariables;
        }))
      continue;
    const int64_t inside = std::min(value.max() + 1, size) - std::max<int64_t>(value.min(), 0);
    share *= static_cast<double>(std::max<int64_t>(inside, 1)) /
             static_cast<double>(value.max() - value.min() + 1);
  }
  return share;
}

TransferCost CostOfTransfer(const PlacedNest& placed, const Access& access, const TileAccess& how,
                            bool is_store) {
  const Device& device = *placed.resources.device;
  const Placement& placement = placed.resources.tensors[access.tensor];
  const DataFormat format = placement.format;
  const double share = ShareInBounds(access);
  const Direction direction = is_store ? Direction::kWrite : Direction::kRead;
  const double issue =
      IssueCycles(device, how, format, direction, LatencyCycles(device, placement));
  // A tile is filled by runs or by pages at about the price of reading it, but not by elements.
  return {how.mode == Mode::kElements ? share * issue : issue,
          share * how.share_of_page * static_cast<double>(TileBytes(format)),
          share * how.transfers,
          SharedIssueCycles(device, how, direction),
          how.column,
          CutStripCycles(device, how, direction)};
}

}  // namespace

double LatencyCycles(const Device& device, const Placement& tensor) {
  return tensor.in_l1() ? CoreLatencyCycles(device) : DramLatencyCycles(device);
}

TransferCost CostOfReading(const PlacedNest& placed, int value) {
  const Value& input = placed.nest.values[value];
  if (input.source != Value::Source::kInput) return {};
  TransferCost cost =
      CostOfTransfer(placed, placed.nest.graph.access(input.node), placed.accesses[value],
                     /*is_store=*/false);
  // Columns that end within a face are cleared row by row.
  if (const int column = placed.accesses[value].column; Has(placed.cleared[value], column)) {
    const Variable& edge = placed.nest.graph.variables[column];
    const int row = placed.accesses[value].row;
    const int64_t rows = row < 0 ? 1 : std::min(placed.nest.graph.variables[row].size, kTileSide);
    if (edge.size % kFaceSide != 0) {
      cost.issue += static_cast<double>(rows) / static_cast<double>(edge.steps()) *
                    IssueCycles(*placed.resources.device, Direction::kRead, kFaceSide);
    }
  }
  return cost;
}

StageCosts CostsOfStage(const PlacedNest& placed, const Stage& stage) {
  const Device& device = *placed.resources.device;
  const Nest& nest = placed.nest;
  StageCosts costs;
  if (stage.tile_code() != nullptr)
    costs.tile_code = CostOfOwnCode(placed, stage, /*after_product=*/false);
  if (stage.output() != nullptr) {
    costs.store = CostOfTransfer(placed, nest.graph.stores[stage.output()->store].access,
                                 stage.output()->access,
                                 /*is_store=*/true);
  }
  if (const ContractionWork* contraction = stage.contraction()) {
    for (const auto& [number, code] : contraction->prologues) {
      const Value& value = nest.values[number];
      costs.prologues.push_back(CostOfCode(placed, code, value.loops, {value.format}));
    }
    if (const std::optional<int> epilogue = contraction->epilogue)
      costs.epilogue = CostOfOwnCode(placed, nest.stages[*epilogue], /*after_product=*/true);
  }
  if (const ReductionWork* reduction = stage.reduction()) {
    costs.finish = TimeOf(placed, reduction->initial, {ResultFormat(placed, stage)}).cycles();
    for (const VectorRoutine& routine : reduction->finish)
      costs.finish += RoutineCycles(device, routine);
  }
  return costs;
}

}  // namespace tilewright::tensix
