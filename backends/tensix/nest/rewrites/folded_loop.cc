#include "backends/tensix/nest/rewrites/folded_loop.h"

#include <utility>
#include <vector>

namespace tilewright::tensix {
namespace {

using Kind = GraphNode::Kind;

// A shorter loop gives each core a tile or two as it is.
constexpr int64_t kShortestFolded = 8192;

std::optional<int> LoneLongLoop(const Graph& graph) {
  const std::vector<int> uses = graph.UseCounts();
  VarSet in_use = 0;
  VarSet fixed = 0;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (uses[id] == 0) continue;
    const GraphNode& node = graph[id];
    in_use |= node.free | node.bound;
    if (node.is_reduction() && node.kind != Kind::kReduce) fixed |= node.free | node.bound;
  }
  for (const Store& store : graph.stores) in_use |= graph.VariablesOf(store.access);
  for (const int v : Members(in_use & ~fixed)) {
    const Variable& loop = graph.variables[v];
    if (loop.size >= kShortestFolded && loop.size % kTileSide == 0 && !loop.dynamic &&
        !loop.serial && !loop.one_core && graph.Steps(in_use & ~Only(v)) <= kFaceSide)
      return v;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Graph> WithFoldedLoop(const Graph& graph) {
  const std::optional<int> slow = LoneLongLoop(graph);
  if (!slow) return std::nullopt;
  Graph folded = graph;
  folded.variables[*slow].size /= kTileSide;
  const int fast = folded.AddVariable({kTileSide});
  const auto in_two = [&](int v) {
    return v == *slow ? folded.Expr(v) * kTileSide + folded.Expr(fast) : folded.Expr(v);
  };
  folded.Transform([&](NodeId id, GraphNode node) {
    if (node.kind == Kind::kLoad) return folded.Load(folded.Substitute(folded.access(id), in_two));
    if (node.kind == Kind::kIndex)
      return folded.IndexValue(folded.Substitute(IndexExpr(folded.expression(id)), in_two));
    for (VarSet* set : {&node.bound, &node.settles}) *set |= Has(*set, *slow) ? Only(fast) : 0;
    return folded.Add(std::move(node));
  });
  for (Store& store : folded.stores) store.access = folded.Substitute(store.access, in_two);
  return folded;
}

}  // namespace tilewright::tensix
