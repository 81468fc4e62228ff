#include "backends/tensix/nest/rewrites/short_products.h"

#include <utility>

#include "backends/tensix/nest/tiling/tiling_search.h"

namespace tilewright::tensix {
namespace {

// Both factors' tiles must fit the least L1 that a kernel may be given.
constexpr int64_t kMostSteps = 8;

bool IsShort(const Graph& graph, const GraphNode& node) {
  const auto is_bf16 = [&](int side) {
    return graph[node.operands[side]].format == DataFormat::kBf16;
  };
  return node.kind == GraphNode::Kind::kContract && node.rounding == Rounding::kAllowed &&
         graph.Steps(node.bound) <= kMostSteps && SuitsMatrixUnit(graph, node) && is_bf16(0) &&
         is_bf16(1);
}

}  // namespace

void RoundShortProducts(Graph& tiled) {
  bool has_any = false;
  for (NodeId id = 0; id < tiled.size(); ++id) has_any |= IsShort(tiled, tiled[id]);
  if (!has_any) return;
  tiled.Transform([&](NodeId /*id*/, GraphNode node) {
    if (node.Is(VectorOp::kRoundToBf16) && tiled[node.operands[0]].format == DataFormat::kBf16)
      return node.operands[0];
    if (IsShort(tiled, node)) node.rounding = Rounding::kToBf16;
    return tiled.Add(std::move(node));
  });
}

}  // namespace tilewright::tensix
