#include "backends/tensix/plan/page_map.h"

#include <algorithm>
#include <cmath>

namespace tilewright::tensix {
namespace {

using Side = double PageMap::Slope::*;
constexpr Side kRows = &PageMap::Slope::rows;
constexpr Side kColumns = &PageMap::Slope::columns;

bool IsPlainSum(const IndexExpr& expr) {
  return expr.constant() == 0 && std::ranges::all_of(expr.terms(), [](const IndexExpr::Term& term) {
           return term.dividend == nullptr && term.variable < kMaxVariables;
         });
}

// Whether the loops along a side count through its `size` pages, and go nowhere else.
bool CountsThrough(const Graph& graph, const PageMap& map, Side side, int64_t size) {
  int64_t covered = 1;
  for (const PageMap::Slope& slope : map.slopes) {
    if (slope.*side == 0) continue;
    if (slope.*side != static_cast<double>(covered) || slope.rows * slope.columns != 0)
      return false;
    covered *= graph.variables[slope.loop].steps();
  }
  return covered == size;
}

// The length of the shards along one side, and the step between their places. Past the first loop
// that is cut, a core may take only one step of each, and the cores must follow each other.
std::optional<std::pair<int64_t, int64_t>> ShardsAlong(const Graph& graph, const PageMap& map,
                                                       Side side, const Cuts& cuts) {
  std::pair<int64_t, int64_t> shards = {INT64_MAX, 0};
  std::optional<int64_t> next_weight;  // 0 after an uneven cut, which no loop can follow.
  for (const PageMap::Slope& slope : map.slopes) {
    if (slope.*side == 0) continue;
    const Cut* cut = std::ranges::find(cuts, slope.loop, &Cut::loop);
    if (cut == cuts.end() && !next_weight) continue;
    if (cut == cuts.end() || (next_weight && (cut->share != 1 || cut->weight != *next_weight)))
      return std::nullopt;
    if (!next_weight) shards = {static_cast<int64_t>(slope.*side) * cut->share, cut->weight};
    const int64_t steps = graph.variables[slope.loop].steps();
    next_weight = steps % cut->share == 0 ? cut->weight * (steps / cut->share) : 0;
  }
  return shards;
}

bool AddCutsAlong(const Graph& graph, const PageMap& map, Side side, int64_t length, int64_t step,
                  Cuts& cuts) {
  for (const PageMap::Slope& slope : map.slopes) {
    const auto pages = static_cast<int64_t>(slope.*side);
    const int64_t steps = graph.variables[slope.loop].steps();
    if (pages == 0 || pages * steps <= length) continue;
    if (length % pages != 0) return false;
    cuts.push_back({slope.loop, length / pages, step});
    step *= CeilDivide(steps, length / pages);
    length = pages * steps;
  }
  return true;
}

}  // namespace

PageMap PageMap::Of(const Graph& graph, const Access& access, const TileAccess& how) {
  const Storage storage(graph.tensors[access.tensor]);
  const Storage::Position position = storage.Locate(access.index, access.word);
  const auto per_page = static_cast<double>(storage.is_tiled() ? kTileSide : kTileElements);
  // In pages, with one loop at an element and the others at their first. What is looked up counts
  // as one place, since the indices may well be close to each other.
  const auto at = [&](const IndexExpr& expr, int loop, int64_t element) {
    return static_cast<double>(expr.Evaluate([&](int32_t v) { return v == loop ? element : 0; })) /
           per_page;
  };
  const double top = at(position.row, kNoVariable, 0);
  const double left = at(position.column, kNoVariable, 0);
  PageMap map{storage.pages(), {top, top + 1, left, left + 1}};
  bool is_static = true;
  for (const int v : Members(graph.VariablesOf(access))) {
    const Variable& loop = graph.variables[v];
    is_static &= !loop.dynamic;
    if (loop.steps() < 2) continue;
    const int64_t last = (loop.steps() - 1) * loop.step_size();
    const auto between = static_cast<double>(loop.steps() - 1);
    Slope slope{v, (at(position.row, v, last) - top) / between,
                (at(position.column, v, last) - left) / between};
    map.slopes.push_back(slope);
  }
  std::ranges::stable_sort(map.slopes, {}, [](const Slope& s) { return s.rows + s.columns; });
  map.is_exact = how.mode == TileAccess::Mode::kPages && is_static && access.constraints.empty() &&
                 IsPlainSum(position.row) && IsPlainSum(position.column) &&
                 CountsThrough(graph, map, kRows, map.pages.rows) &&
                 CountsThrough(graph, map, kColumns, map.pages.columns);
  return map;
}

std::optional<Shards> ShardsFor(const Graph& graph, const PageMap& map, const Cuts& cuts) {
  // Cores that differ only along another loop would need the same pages.
  const auto is_reached = [&](const Cut& cut) {
    return std::ranges::count(map.slopes, cut.loop, &PageMap::Slope::loop) > 0;
  };
  if (!map.is_exact || !std::ranges::all_of(cuts, is_reached)) return std::nullopt;
  const auto rows = ShardsAlong(graph, map, kRows, cuts);
  const auto columns = ShardsAlong(graph, map, kColumns, cuts);
  if (!rows || !columns) return std::nullopt;
  return Shards{rows->first, columns->first, rows->second, columns->second};
}

std::optional<Cuts> CutsFor(const Graph& graph, const PageMap& map, const Shards& shards) {
  Cuts cuts;
  if (!map.is_exact || !AddCutsAlong(graph, map, kRows, shards.rows, shards.row_step, cuts) ||
      !AddCutsAlong(graph, map, kColumns, shards.columns, shards.column_step, cuts))
    return std::nullopt;
  std::ranges::sort(cuts, {}, &Cut::weight);
  return cuts;
}

}  // namespace tilewright::tensix
