#include "backends/tensix/nest/online_softmax.h"

#include <algorithm>
#include <limits>
#include <optional>

#include "backends/tensix/nest/tiling_search.h"

namespace tilewright::tensix {
namespace {

using Kind = GraphNode::Kind;
using enum VectorOp;

// product = sum over s of exp(scores - max scores) / (sum of those) * values.
struct Attention {
  NodeId product = 0;
  NodeId scores = 0;
  NodeId values = 0;
  bool weights_are_bf16 = false;
};

NodeId Unrounded(const Graph& g, NodeId id) {
  while (g[id].Is(kRoundToBf16) || g[id].Is(kRoundToF16)) id = g[id].operands[0];
  return id;
}

bool Reduces(const Graph& g, NodeId id, VectorOp op, NodeId operand, VarSet over) {
  const GraphNode& node = g[Unrounded(g, id)];
  return node.kind == Kind::kReduce && node.op == op && node.bound == over &&
         Unrounded(g, node.operands[0]) == Unrounded(g, operand);
}

std::optional<Attention> Match(const Graph& g, NodeId id, int side) {
  const GraphNode& product = g[id];
  const NodeId weights = Unrounded(g, product.operands[side]);
  const std::optional<NodeId> scores = SoftmaxInput(g, weights);
  if (!scores || g[Unrounded(g, g[weights].operands[1])].bound != product.bound)
    return std::nullopt;
  return Attention{id, *scores, product.operands[1 - side],
                   g[product.operands[side]].format == DataFormat::kBf16};
}

// Whether the variable serves only the softmax's two reductions and the product.
bool IsPrivate(const Graph& g, const std::vector<int>& uses, const Attention& attention) {
  const VarSet over = g[attention.product].bound;
  int reductions = 0;
  for (NodeId id = 0; id < g.size(); ++id) {
    if (uses[id] == 0) continue;
    if (g[id].is_reduction() && (g[id].bound & over) != 0) ++reductions;
    const bool is_statistic_user = std::ranges::any_of(g[id].operands, [&](NodeId operand) {
      return operand != attention.product && g[operand].is_reduction() && g[operand].bound == over;
    });
    if (is_statistic_user && id > attention.product) return false;
  }
  return reductions == 3 && std::ranges::none_of(g.stores, [&](const Store& store) {
           return store.value < attention.product || (g.VariablesOf(store.access) & over) != 0;
         });
}

// The mask of `select(mask, x, very negative)`, if it leaves every row its first element.
std::optional<IndexExpr> SkippableMask(const Graph& g, NodeId scores, int variable) {
  const GraphNode& select = g[Unrounded(g, scores)];
  if (!select.Is(kSelect)) return std::nullopt;
  const std::optional<IndexExpr> mask = g.MaskOf(select.operands[0]);
  const std::optional<uint32_t> masked = g.ConstantOf(select.operands[2]);
  if (!mask || !masked || !(std::bit_cast<float>(*masked) < -1e30F) ||
      mask->Substitute(variable, 0).min() < 0 ||
      !std::ranges::all_of(mask->terms(),
                           [](const IndexExpr::Term& t) { return t.dividend == nullptr; })) {
    return std::nullopt;
  }
  return mask;
}

void CarryAttention(Graph& g, const Attention& attention) {
  const VarSet over = g[attention.product].bound;
  auto new_state = [&](VarSet free) {
    return g.Add(
        {.kind = Kind::kState, .payload = static_cast<uint32_t>(g.size()), .bound = free & ~over});
  };
  auto exp = [&](NodeId a, NodeId b, bool rough) {
    return g.Function(VectorFunction::kExp, {g.Op(kSubtract, {a, b})}, rough);
  };
  const NodeId maximum = new_state(g[attention.scores].free);
  const NodeId sum = new_state(g[attention.scores].free);
  const NodeId output = new_state(g[attention.product].free);

  const NodeId new_maximum =
      g.Op(kMaximum, {maximum, g.Reduce(kMaximum, attention.scores, over, 0)});
  const NodeId rescale = exp(maximum, new_maximum, attention.weights_are_bf16);
  NodeId weights = exp(attention.scores, new_maximum, attention.weights_are_bf16);
  if (attention.weights_are_bf16) weights = g.Op(kRoundToBf16, {weights});
  const NodeId part =
      g.Add({.kind = Kind::kContract, .operands = {weights, attention.values}, .bound = over});

  g.carried = std::countr_zero(over);
  // Starting from a finite maximum keeps a block of -inf from making NaNs.
  g.carries = {
      {maximum, g.Float(std::numeric_limits<float>::lowest()), new_maximum},
      {sum, g.Float(0), g.Op(kMultiplyAdd, {sum, rescale, g.Reduce(kAdd, weights, over, 0)})},
      {output, g.Float(0), g.Op(kMultiplyAdd, {output, rescale, part})}};
  auto last = [&](NodeId state) {
    return g.Add({.kind = Kind::kCarried, .operands = {state}, .bound = over});
  };
  // The sum is at least 1, or else 0 or NaN, so its reciprocal needs no care.
  const NodeId result =
      g.Op(kMultiply, {last(output), g.Function(VectorFunction::kReciprocal, {last(sum)})});
  g.Transform([&](NodeId id, GraphNode node) {
    return id == attention.product ? result : g.Add(std::move(node));
  });
}

}  // namespace

std::optional<NodeId> SoftmaxInput(const Graph& g, NodeId id) {
  if (!g[id].Is(VectorFunction::kDivide)) return std::nullopt;
  const NodeId exponential = Unrounded(g, g[id].operands[0]);
  const NodeId sum = Unrounded(g, g[id].operands[1]);
  const VarSet over = g[sum].bound;
  if (!g[exponential].Is(VectorFunction::kExp) || !Reduces(g, sum, kAdd, exponential, over))
    return std::nullopt;
  const GraphNode& shifted = g[Unrounded(g, g[exponential].operands[0])];
  if (!shifted.Is(kSubtract) ||
      !Reduces(g, shifted.operands[1], kMaximum, shifted.operands[0], over))
    return std::nullopt;
  return shifted.operands[0];
}

void CarrySoftmax(Graph& graph, bool skip_masked_blocks) {
  const std::vector<int> uses = graph.UseCounts();
  for (NodeId id = 0; id < graph.size(); ++id) {
    const GraphNode& node = graph[id];
    if (uses[id] == 0 || node.kind != Kind::kContract || std::popcount(node.bound) != 1 ||
        !SuitsMatrixUnit(graph, node))
      continue;
    for (const int side : {0, 1}) {
      const std::optional<Attention> attention = Match(graph, id, side);
      if (!attention || !IsPrivate(graph, uses, *attention)) continue;
      CarryAttention(graph, *attention);
      if (skip_masked_blocks)
        graph.carry_mask = SkippableMask(graph, attention->scores, graph.carried);
      return;
    }
  }
}

}  // namespace tilewright::tensix
