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

// The last reduction, if the kernel has one store. Only elementwise steps follow it, so the sums of
// such a product can stay in DST, which is quicker still.
NodeId LastBeforeTheStore(const Graph& graph) {
  const std::vector<int> uses = graph.UseCounts();
  for (NodeId id = graph.size(); graph.stores.size() == 1 && id-- > 0;) {
    if (uses[id] > 0 && graph[id].is_reduction()) return id;
  }
  return kNoNode;
}

}  // namespace

void RoundShortProducts(Graph& tiled) {
  bool has_any = false;
  for (NodeId id = 0; id < tiled.size(); ++id) has_any |= IsShort(tiled, tiled[id]);
  if (!has_any) return;
  const NodeId last = LastBeforeTheStore(tiled);
  tiled.Transform([&](NodeId id, GraphNode node) {
    if (node.Is(VectorOp::kRoundToBf16) && tiled[node.operands[0]].format == DataFormat::kBf16)
      return node.operands[0];
    if (IsShort(tiled, node) && id != last) node.rounding = Rounding::kToBf16;
    return tiled.Add(std::move(node));
  });
}

}  // namespace tilewright::tensix
