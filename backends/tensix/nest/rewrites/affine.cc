#include "backends/tensix/nest/rewrites/affine.h"

#include <optional>
#include <utility>
#include <vector>

namespace tilewright::tensix {
namespace {

using enum VectorOp;

// The offset takes a stage of its own, which so many uses of each element repay.
constexpr int64_t kLeastUses = 128;

struct Affine {
  NodeId x, mean, scale, bias;
};

std::optional<Affine> Match(const Graph& g, const std::vector<int>& uses, NodeId id) {
  if (!g[id].Is(kAdd)) return std::nullopt;
  const NodeId product = g[id].operands[0];
  if (!g[product].Is(kMultiply) || uses[product] != 1) return std::nullopt;
  const NodeId centred = g[product].operands[0];
  if (!g[centred].Is(kSubtract) || uses[centred] != 1) return std::nullopt;
  const Affine affine{g[centred].operands[0], g[centred].operands[1], g[product].operands[1],
                      g[id].operands[1]};
  const VarSet shared = g[affine.mean].free | g[affine.scale].free | g[affine.bias].free;
  // The matrix unit has already rounded such an x by more than the offset will be.
  const bool pays =
      g[affine.x].follows_product && g.Steps(g[affine.x].free & ~shared) >= kLeastUses;
  return pays ? std::optional(affine) : std::nullopt;
}

}  // namespace

void FoldAffineSteps(Graph& graph) {
  const std::vector<int> uses = graph.UseCounts();
  std::vector<std::optional<Affine>> matches(uses.size());
  bool has_any = false;
  for (NodeId id = 0; id < graph.size(); ++id)
    has_any |= uses[id] > 0 && (matches[id] = Match(graph, uses, id)).has_value();
  if (!has_any) return;
  std::vector<NodeId> now(uses.size());
  graph.Transform([&](NodeId id, GraphNode node) {
    if (!matches[id]) return now[id] = graph.Add(std::move(node));
    const auto [x, mean, scale, bias] = *matches[id];
    const NodeId offset =
        graph.Op(kSubtract, {now[bias], graph.Op(kMultiply, {now[mean], now[scale]})});
    return now[id] = graph.Op(kAdd, {graph.Op(kMultiply, {now[x], now[scale]}), offset});
  });
}

}  // namespace tilewright::tensix
