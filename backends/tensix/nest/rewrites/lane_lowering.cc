#include "backends/tensix/nest/rewrites/lane_lowering.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "backends/tensix/nest/rewrites/online_softmax.h"
#include "backends/tensix/nest/storage.h"
#include "backends/tensix/nest/tiling/tile_access.h"
#include "backends/tensix/nest/tiling/tiling_search.h"

namespace tilewright::tensix {
namespace {

using Kind = GraphNode::Kind;
using Term = IndexExpr::Term;
using enum VectorOp;

// In an expression, this plus a variable's number is its lane.
constexpr int32_t kFirstLane = 1 << 20;
// Below these, f32 arithmetic gives a product or a quotient of integers exactly, and sooner.
constexpr int64_t kFloatProductLimit = 1 << 24;
constexpr int64_t kFloatDividendLimit = 1 << 21;

bool UsesLanes(const IndexExpr& expr) {
  bool uses = false;
  expr.ForEachTerm([&](const Term& term) { uses |= term.variable >= kFirstLane; });
  return uses;
}

class LaneLowering {
 public:
  explicit LaneLowering(Graph& graph) : g_(graph), uses_(graph.UseCounts()) {}

  NodeId Lower(NodeId id, GraphNode node) {
    switch (node.kind) {
      case Kind::kIndex:
        return FromLanes(InLanes(g_.expression(id)));
      case Kind::kReduce:
        return Reduce(node.op, node.operands[0], node);
      case Kind::kContract:
        FillGuardedLoads(node);
        return Contract(std::move(node));
      case Kind::kFunction:
        if (node.Is(VectorFunction::kExp) && node.leeway != Leeway::kNone &&
            IsBelowItsMaximum(g_, g_[id].operands[0]))
          node.leeway = Leeway::kRoughOfNegative;
        return Function(std::move(node), SoftmaxInput(g_, id).has_value());
      default:
        if (node.Is(kAdd) && g_[id].follows_product) FillGuardedLoads(node);
        return Plain(id, node);
    }
  }

 private:
  // What a guard leaves unread would be discarded, but might look like a NaN to the matrix unit.
  void FillGuardedLoads(GraphNode& node) {
    for (NodeId& operand : node.operands) {
      if (g_[operand].kind != Kind::kLoad) continue;
      Access access = g_.access(operand);
      if (access.constraints.empty() || access.fill) continue;
      access.fill = 0;
      operand = g_.Load(std::move(access));
    }
  }

  // Joins a sum with its product, and lets the tiles inside a mask skip their select.
  NodeId Plain(NodeId id, const GraphNode& node) {
    const NodeList before = g_[id].operands;
    if (node.Is(kAdd) && !g_.options.rounds_as_written) {
      // A product that is used twice stays whole, so that both users see one rounding of it.
      for (const int side : {0, 1}) {
        const GraphNode product = g_[node.operands[side]];
        if (!product.Is(kMultiply) || uses_[before[side]] != 1 || product.free != g_[id].free)
          continue;
        return g_.Op(kMultiplyAdd,
                     {product.operands[0], product.operands[1], node.operands[1 - side]});
      }
    }
    const NodeId lowered = g_.Add(node);
    if (node.Is(kSelect) && g_.ConstantOf(node.operands[2])) {
      if (const std::vector<IndexExpr> masks = g_.MasksOf(before[0]); !masks.empty())
        return UnlessInside(masks, node.operands[1], lowered);
    }
    return lowered;
  }

  // Each tiled variable becomes 32 times its step, plus its lane.
  IndexExpr InLanes(const IndexExpr& expr) const {
    return expr.Substitute([&](int32_t v, int64_t size) {
      if (!g_.variables[v].tiled) return IndexExpr::Variable(v, size);
      return IndexExpr::Variable(v, CeilDivide(size, kTileSide)) * kTileSide +
             IndexExpr::Variable(kFirstLane + v, std::min(size, kTileSide));
    });
  }

  // The part of `expr` that is the same for a whole tile, and the rest.
  static std::pair<IndexExpr, IndexExpr> SplitOffLanes(const IndexExpr& expr) {
    IndexExpr varying;
    for (const Term& term : expr.terms()) {
      if (UsesLanes(IndexExpr(term))) varying = varying + IndexExpr(term);
    }
    return {expr - varying, varying};
  }

  NodeId Lane(int variable) { return g_.Add({.kind = Kind::kLane, .variable = variable}); }

  // `bound` is the largest value that `x` can have, and none is negative.
  NodeId Times(NodeId x, int64_t bound, int64_t factor) {
    if (factor == 1) return x;
    if (std::has_single_bit(static_cast<uint64_t>(factor)))
      return g_.Op(kShiftLeft, {x, g_.Int(std::countr_zero(static_cast<uint64_t>(factor)))});
    if (bound * factor >= kFloatProductLimit)
      return g_.Function(VectorFunction::kIntMultiply, {x, g_.Int(factor)});
    return g_.Op(
        kFloatToInt,
        {g_.Op(kMultiply, {g_.Op(kIntToFloat, {x}), g_.Float(static_cast<float>(factor))})});
  }

  NodeId Quotient(NodeId x, int64_t bound, int64_t divisor) {
    if (std::has_single_bit(static_cast<uint64_t>(divisor)))
      return g_.Op(kShiftRight, {x, g_.Int(std::countr_zero(static_cast<uint64_t>(divisor)))});
    if (bound >= kFloatDividendLimit)
      return g_.Function(VectorFunction::kUintDivide, {x, g_.Int(divisor)});
    // Half a step of margin covers the rounding of small floats.
    const float reciprocal = 1 / static_cast<float>(divisor);
    return g_.Op(kFloatToInt, {g_.Op(kMultiplyAdd, {g_.Op(kIntToFloat, {x}), g_.Float(reciprocal),
                                                    g_.Float(reciprocal / 2)})});
  }

  // Dividends are never negative, since building a division moves whole multiples out of them.
  NodeId FromLanes(const IndexExpr& expr) {
    const auto [uniform, varying] = SplitOffLanes(expr);
    NodeId sum = g_.IndexValue(uniform, Kind::kScalar);
    for (Term term : varying.terms()) {
      const int64_t coefficient = std::exchange(term.coefficient, 1);
      NodeId atom = 0;
      if (term.dividend == nullptr) {
        atom = Lane(term.variable - kFirstLane);
      } else {
        const NodeId dividend = FromLanes(*term.dividend);
        const int64_t bound = term.dividend->max();
        atom = Quotient(dividend, bound, term.size);
        if (term.kind == Term::Kind::kMod)
          atom = g_.Op(kIntSubtract, {dividend, Times(atom, bound / term.size, term.size)});
      }
      sum = g_.Op(coefficient > 0 ? kIntAdd : kIntSubtract,
                  {sum, Times(atom, IndexExpr(term).max(), std::abs(coefficient))});
    }
    return sum;
  }

  // Tiles that lie wholly inside all the masks skip them.
  NodeId UnlessInside(const std::vector<IndexExpr>& masks, NodeId plain, NodeId masked) {
    GraphNode edge{.kind = Kind::kAtEdge, .operands = {plain, masked}};
    for (const IndexExpr& mask : masks) {
      const auto [uniform, varying] = SplitOffLanes(InLanes(mask));
      const IndexExpr least = uniform + varying.min();
      if (least.max() < 0) return masked;
      edge.operands.push_back(g_.IndexValue(least, Kind::kScalar));
    }
    return g_.Add(std::move(edge));
  }

  // `x`, with `padding` in the lanes past the ends of `variables`.
  NodeId Padded(NodeId x, VarSet variables, uint32_t padding) {
    NodeId masked = x;
    VarSet ragged = 0;
    for (const int v : Members(variables)) {
      if (!g_.variables[v].ragged()) continue;
      ragged |= Only(v);
      const NodeId remaining = g_.Add({.kind = Kind::kRemaining, .variable = v});
      const NodeId is_inside =
          g_.Op(kIntLess, {g_.Op(kIntSubtract, {Lane(v), remaining}), g_.Int(0)});
      masked = g_.Select(is_inside, masked, g_.Bits(padding));
    }
    return masked == x ? x
                       : g_.Add({.kind = Kind::kAtEdge, .operands = {x, masked}, .bound = ragged});
  }

  NodeId Reduce(VectorOp op, NodeId operand, const GraphNode& like) {
    return g_.Reduce(op, Padded(operand, like.bound, IdentityOf(op)), like.bound, like.settles);
  }

  // bf16 values that add up to a factor, the largest first.
  NodeList PartsOf(NodeId x) {
    if (!IsInTwoParts(x)) return {x};
    // Cut, since the packer and the vector unit would round a tie differently.
    const NodeId high = g_.Op(kAnd, {x, g_.Bits(0xffff0000)});
    return {g_.Op(kRoundToBf16, {high}), g_.Op(kRoundToBf16, {g_.Op(kSubtract, {x, high})})};
  }

  bool IsInTwoParts(NodeId x) const {
    return g_[x].format == DataFormat::kF16 && !g_.options.one_pass_products;
  }

  NodeId WithZeroPadding(NodeId factor, const GraphNode& product) {
    // A reader clears the padding of the tiles that it loads.
    const bool is_loaded =
        g_[factor].kind == Kind::kLoad && Includes(g_[factor].free, product.bound & g_.tiled()) &&
        (Storage(g_.tensors[g_.access(factor).tensor]).is_tiled() ||
         ChooseTileAccess(g_, g_.access(factor), false).mode != TileAccess::Mode::kStrips);
    // A finite constant meets the other factor's zeros.
    const std::optional<uint32_t> bits = g_.ConstantOf(factor);
    const bool is_harmless = bits && std::isfinite(std::bit_cast<float>(*bits)) &&
                             std::ranges::count_if(product.operands, [&](NodeId x) {
                               return g_.ConstantOf(x).has_value();
                             }) == 1;
    return is_loaded || is_harmless ? factor : PaddedBeforeRelu(factor, product.bound);
  }

  // A ReLU keeps zeros, and the packer can apply it only if it comes last.
  NodeId PaddedBeforeRelu(NodeId id, VarSet over) {
    GraphNode node = g_[id];
    const auto is_relu = [&](const GraphNode& n) {
      return n.Is(kMaximum) && g_.ConstantOf(n.operands[1]) == 0U;
    };
    const bool is_ceiling =
        node.Is(kMinimum) && std::bit_cast<float>(g_.ConstantOf(node.operands[1]).value_or(0)) > 0;
    if (!is_relu(node) && !is_ceiling && !(node.Is(kRoundToBf16) && is_relu(g_[node.operands[0]])))
      return Padded(id, over, 0);
    node.operands[0] = PaddedBeforeRelu(node.operands[0], over);
    return g_.Add(std::move(node));
  }

  // The sum of its slices, if it has any.
  NodeId WholeFactor(const GraphNode& product, size_t side) {
    NodeList added = {product.operands[side]};
    NodeId sum = added[0];
    for (size_t i = side; i < product.operands.size(); i += 2) {
      if (std::ranges::count(added, product.operands[i]) > 0) continue;
      sum = g_.Op(kAdd, {sum, added.emplace_back(product.operands[i])});
    }
    return sum;
  }

  NodeId Contract(GraphNode node) {
    if (!SuitsMatrixUnit(g_, node)) {
      const NodeId term = g_.Add({.kind = Kind::kVector,
                                  .op = kMultiply,
                                  .operands = {WholeFactor(node, 0), WholeFactor(node, 1)},
                                  .follows_product = node.factors == Factors::kNarrow});
      return Reduce(kAdd, term, node);
    }
    if (node.factors == Factors::kSlices) {
      for (NodeId& slice : node.operands) slice = WithZeroPadding(slice, node);
      return g_.Add(std::move(node));
    }
    std::array<NodeList, 2> parts;
    for (const int side : {0, 1}) {
      const NodeId factor = node.operands[side];
      for (const NodeId part : PartsOf(factor)) parts[side].push_back(WithZeroPadding(part, node));
    }
    // Small terms first. The product of the two lesser parts is below the unit's rounding.
    node.operands.clear();
    if (parts[0].size() > 1) node.operands.insert(node.operands.end(), {parts[0][1], parts[1][0]});
    if (parts[1].size() > 1) node.operands.insert(node.operands.end(), {parts[0][0], parts[1][1]});
    node.operands.insert(node.operands.end(), {parts[0][0], parts[1][0]});
    return g_.Add(std::move(node));
  }

  NodeId Function(GraphNode node, bool is_softmax) {
    const Leeway leeway = node.leeway;
    if (leeway == Leeway::kNone || !node.Is(VectorFunction::kDivide))
      return g_.Add(std::move(node));
    const NodeId x = node.operands[0];
    const NodeId divisor = node.operands[1];
    if (const std::optional<uint32_t> bits = g_.ConstantOf(divisor)) {
      const auto constant = std::bit_cast<float>(*bits);
      if (!std::isnormal(constant) || !std::isnormal(1 / constant)) return g_.Add(std::move(node));
      return TimesReciprocal(x, g_.Float(-constant), g_.Float(1 / constant), leeway);
    }
    // A reciprocal pays only if several tiles share it.
    if (g_.Steps(g_[x].free & ~g_[divisor].free) < 2) return g_.Add(std::move(node));
    // A softmax's sum is at least 1.
    if (is_softmax)
      return g_.Op(kMultiply, {x, g_.Function(VectorFunction::kReciprocal, {divisor})});
    // The reciprocal of a huge divisor would be flushed to zero.
    const NodeId is_huge = g_.Op(kLess, {g_.Float(0x1p120F), g_.Op(kAbs, {divisor})});
    const NodeId scale = g_.Select(is_huge, g_.Float(0x1p-32F), g_.Float(1));
    const NodeId scaled = g_.Op(kMultiply, {divisor, scale});
    const NodeId quotient = TimesReciprocal(
        x, g_.Op(kNegate, {scaled}), g_.Function(VectorFunction::kReciprocal, {scaled}), leeway);
    return g_.Op(kMultiply, {quotient, scale});
  }

  NodeId TimesReciprocal(NodeId x, NodeId negated_divisor, NodeId reciprocal, Leeway leeway) {
    if (leeway == Leeway::kRough) return g_.Op(kMultiply, {x, reciprocal});
    return g_.Function(VectorFunction::kDivideByReciprocal, {x, negated_divisor, reciprocal});
  }

  Graph& g_;
  std::vector<int> uses_;
};

}  // namespace

void LowerToLanes(Graph& graph) {
  LaneLowering lowering(graph);
  graph.Transform([&](NodeId id, GraphNode node) { return lowering.Lower(id, std::move(node)); });
}

}  // namespace tilewright::tensix
