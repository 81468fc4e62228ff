#include "backends/tensix/nest/rewrites/online_softmax.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "backends/tensix/nest/tiling/tiling_search.h"

namespace tilewright::tensix {
namespace {

using Kind = GraphNode::Kind;
using enum VectorOp;

// Rows of scores up to this many tiles are held whole: carrying costs more than it could skip.
constexpr int64_t kShortRow = 32;
constexpr int64_t kShortMaskedRow = 12;
// A score this low stands for one that a mask rules out.
constexpr float kMaskedScore = -1e30F;
constexpr auto kLowestBf16 = std::bit_cast<float>(0xff7f0000);

// product = sum over s of exp(scores - max scores) / (sum of those) * values.
struct Attention {
  NodeId product = 0;
  NodeId scores = 0;
  NodeId values = 0;
  bool weights_are_bf16 = false;
  float scale = 1;  // Of the scores, which it has been taken out of.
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

// Whether the score that stands for a masked one has no weight beside any real one.
bool RulesOut(const Graph& g, const GraphNode& select) {
  // The exponential of this is 0 in f32.
  constexpr float kVanishingGap = -200;
  const std::optional<uint32_t> bits = g.ConstantOf(select.operands[2]);
  if (!bits) return false;
  const auto masked = std::bit_cast<float>(*bits);
  return masked <= kMaskedScore || masked - g[select.operands[1]].range.low <= kVanishingGap;
}

// Whether some value of `variable` meets all the guards, whatever the other variables are.
bool LeavesEveryRowAnElement(const std::vector<IndexExpr>& guards, int variable, int64_t size) {
  std::vector<IndexExpr> lows = {0};
  std::vector<IndexExpr> highs = {size - 1};
  for (const IndexExpr& guard : guards) {
    const int64_t slope = guard.Slope(variable);
    const IndexExpr rest = guard.Substitute(variable, 0);
    if (slope < 0) highs.push_back(rest.FloorDiv(-slope));
    if (slope > 0) lows.push_back(rest.FloorDiv(slope) * -1);
  }
  return std::ranges::all_of(lows, [&](const IndexExpr& low) {
    return std::ranges::all_of(highs,
                               [&](const IndexExpr& high) { return (high - low).min() >= 0; });
  });
}

// The guards of `select(mask, x, very negative)`, or none unless its blocks can be skipped.
std::vector<IndexExpr> GuardsOf(const Graph& g, NodeId scores, int variable) {
  const GraphNode& select = g[Unrounded(g, scores)];
  if (!select.Is(kSelect) || !RulesOut(g, select)) return {};
  const std::vector<IndexExpr> guards = g.MasksOf(select.operands[0]);
  const auto is_linear = [&](const IndexExpr& guard) {
    return guard.Slope(variable) != 0 &&
           std::ranges::all_of(guard.terms(), [](auto& term) { return term.dividend == nullptr; });
  };
  const bool can_skip = std::ranges::all_of(guards, is_linear) &&
                        LeavesEveryRowAnElement(guards, variable, g.variables[variable].size);
  return can_skip ? guards : std::vector<IndexExpr>();
}

// A scale up to 1 can wait until the maximum has been subtracted, where the exponential absorbs it.
void TakeOutScale(Graph& g, Attention& attention) {
  const GraphNode top = g[attention.scores];
  const std::optional<uint32_t> masked =
      top.Is(kSelect) ? g.ConstantOf(top.operands[2]) : std::nullopt;
  const GraphNode product = masked ? g[top.operands[1]] : top;
  if (!attention.weights_are_bf16 || !product.Is(kMultiply) || !g.ConstantOf(product.operands[1]))
    return;
  const auto scale = std::bit_cast<float>(*g.ConstantOf(product.operands[1]));
  const float floor = masked ? std::bit_cast<float>(*masked) : kMaskedScore;
  const bool can_wait = scale > 0x1p-20F && scale <= 1 && floor <= kMaskedScore;
  if (!can_wait) return;
  attention.scale = scale;
  attention.scores = masked ? g.Select(top.operands[0], product.operands[0],
                                       g.Float(std::isinf(floor) ? floor : kLowestBf16))
                            : product.operands[0];
}

// exp(x - maximum), as the matrix unit will take it.
NodeId Weight(Graph& g, const Attention& attention, NodeId x, NodeId maximum) {
  const Leeway leeway = attention.weights_are_bf16 ? Leeway::kRough : Leeway::kNone;
  NodeId below =
      g.Add({.kind = Kind::kVector, .op = kSubtract, .leeway = leeway, .operands = {x, maximum}});
  if (attention.scale != 1) below = g.Op(kMultiply, {below, g.Float(attention.scale)});
  return g.Function(VectorFunction::kExp, {below},
                    attention.weights_are_bf16 ? Leeway::kRoughOfNegative : Leeway::kNone);
}

// The weights' sum, and their product with the values.
std::pair<NodeId, NodeId> Totals(Graph& g, const Attention& attention, NodeId maximum,
                                 VarSet settles) {
  const VarSet over = g[attention.product].bound;
  NodeId weights = Weight(g, attention, attention.scores, maximum);
  if (attention.weights_are_bf16) weights = g.Op(kRoundToBf16, {weights});
  const auto weighted = [&](NodeId values) {
    return g.Add({.kind = Kind::kContract,
                  .factors = g[attention.product].factors,
                  .operands = {weights, values},
                  .bound = over,
                  .settles = settles});
  };
  // A product with ones leaves no lanes to combine.
  const NodeId sum =
      attention.weights_are_bf16 ? weighted(g.Float(1)) : g.Reduce(kAdd, weights, over, settles);
  if (!g.options.guards_against_erratum) return {sum, weighted(attention.values)};
  // Small weights fill a sum's last bits, and so let it cancel to the -1 that the erratum needs.
  // Terms of one sign cannot cancel.
  const auto of_positive = [&](NodeId values) {
    return weighted(g.Op(kMaximum, {values, g.Float(0)}));
  };
  const NodeId gains = of_positive(attention.values);
  // Only a product sees it, so the matrix unit may negate it.
  const NodeId negated = g.Add({.kind = Kind::kVector,
                                .op = kNegate,
                                .leeway = Leeway::kRough,
                                .operands = {attention.values},
                                .follows_product = true});
  return {sum, g.Op(kSubtract, {gains, of_positive(negated)})};
}

// The same totals, carried from block to block.
std::pair<NodeId, NodeId> CarriedTotals(Graph& g, const Attention& attention) {
  const VarSet over = g[attention.product].bound;
  auto new_state = [&](VarSet free, VectorOp rounding = kNone, Range range = {}) {
    return g.Add({.kind = Kind::kState,
                  .op = rounding,
                  .state = g.size(),
                  .bound = free & ~over,
                  .range = range});
  };
  const bool is_bf16 = g[attention.scores].format == DataFormat::kBf16;
  const float lowest = is_bf16 ? kLowestBf16 : std::numeric_limits<float>::lowest();
  const NodeId maximum =
      new_state(g[attention.scores].free, is_bf16 ? kRoundToBf16 : kNone,
                {lowest, g[attention.scores].range.high, g[attention.scores].range.may_be_nan});
  const NodeId sum = new_state(g[attention.scores].free);
  const NodeId output = new_state(g[attention.product].free);

  const NodeId new_maximum =
      g.Op(kMaximum, {maximum, g.Reduce(kMaximum, attention.scores, over, 0)});
  const NodeId rescale = Weight(g, attention, maximum, new_maximum);
  const auto [block_sum, block_output] = Totals(g, attention, new_maximum, 0);
  g.carried.variable = std::countr_zero(over);
  // Starting from a finite maximum keeps a block of -inf from making NaNs.
  g.carried.carries = {{maximum, g.Float(lowest), new_maximum},
                       {sum, g.Float(0), g.Op(kMultiplyAdd, {sum, rescale, block_sum})},
                       {output, g.Float(0), g.Op(kMultiplyAdd, {output, rescale, block_output})}};
  auto last = [&](NodeId state) {
    return g.Add({.kind = Kind::kCarried, .operands = {state}, .bound = over});
  };
  return {last(sum), last(output)};
}

void DivideLast(Graph& g, Attention attention) {
  TakeOutScale(g, attention);
  const VarSet over = g[attention.product].bound;
  const std::vector<IndexExpr> guards = GuardsOf(g, attention.scores, std::countr_zero(over));
  const bool carries = g.Steps(over) > (guards.empty() ? kShortRow : kShortMaskedRow);
  const auto [sum, output] =
      carries ? CarriedTotals(g, attention)
              : Totals(g, attention, g.Reduce(kMaximum, attention.scores, over, over), over);
  if (carries) g.carried.guards = guards;
  // The sum is at least 1, or else 0 or NaN, so its reciprocal needs no care.
  const NodeId result = g.Op(kMultiply, {output, g.Function(VectorFunction::kReciprocal, {sum})});
  g.Transform([&](NodeId id, GraphNode node) {
    return id == attention.product ? result : g.Add(std::move(node));
  });
}

}  // namespace

bool IsBelowItsMaximum(const Graph& g, NodeId id) {
  if (!g[id].Is(kSubtract)) return false;
  const GraphNode& maximum = g[g[id].operands[1]];
  return maximum.kind == Kind::kReduce && maximum.op == kMaximum &&
         maximum.operands[0] == g[id].operands[0];
}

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

void CarrySoftmax(Graph& graph) {
  const std::vector<int> uses = graph.UseCounts();
  for (NodeId id = 0; id < graph.size(); ++id) {
    const GraphNode& node = graph[id];
    if (uses[id] == 0 || node.kind != Kind::kContract || std::popcount(node.bound) != 1 ||
        node.factors == Factors::kSlices || !SuitsMatrixUnit(graph, node))
      continue;
    for (const int side : {0, 1}) {
      const std::optional<Attention> attention = Match(graph, id, side);
      if (!attention || !IsPrivate(graph, uses, *attention)) continue;
      DivideLast(graph, *attention);
      return;
    }
  }
}

}  // namespace tilewright::tensix
