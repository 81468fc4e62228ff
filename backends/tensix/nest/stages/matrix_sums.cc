#include "backends/tensix/nest/stages/matrix_sums.h"

#include <utility>

namespace tilewright::tensix {

using Kind = GraphNode::Kind;
using enum VectorOp;

NodeId MatrixSums::Rewrite(NodeId id) { return WithPairs(WithLastTerms(id)); }

NodeId MatrixSums::WithPairs(NodeId id) {
  if (graph_[id].operands.empty() || fetch_(id)) return id;
  if (const auto it = with_pairs_.find(id); it != with_pairs_.end()) return it->second;
  GraphNode node = graph_[id];
  if (node.Is(kAdd) || node.Is(kSubtract)) {
    const NodeId first = Unmasked(node.operands[0]);
    if (const std::optional<NodeId> pair = OfBoth(node.op, first, node.operands[1], std::nullopt)) {
      dropped_mask_ |= first != node.operands[0];
      return with_pairs_[id] = *pair;
    }
  }
  for (NodeId& operand : node.operands) operand = WithPairs(operand);
  const NodeId rewritten = node.operands == graph_[id].operands ? id : graph_.Add(std::move(node));
  return with_pairs_[id] = rewritten;
}

NodeId MatrixSums::Unmasked(NodeId id) {
  return graph_[id].kind == Kind::kAtEdge && !fetch_(id) ? Unmasked(graph_[id].operands[0]) : id;
}

NodeId MatrixSums::WithLastTerms(NodeId id) {
  const GraphNode node = graph_[id];
  if ((!node.Is(kAdd) && !node.Is(kMultiplyAdd)) || fetch_(id)) return id;
  const NodeList& x = node.operands;
  if (node.Is(kMultiplyAdd)) {
    if (const std::optional<NodeId> sum = OfBoth(kMultiply, x[0], x[1], x[2])) return *sum;
    return AsOperand(x[2]) ? *Plus(graph_.Op(kMultiply, {x[0], x[1]}), x[2]) : id;
  }
  if (const std::optional<NodeId> sum = OfBoth(kAdd, x[0], x[1], std::nullopt)) return *sum;
  if (const std::optional<NodeId> sum = Plus(x[0], x[1])) return *sum;
  return Plus(x[1], x[0]).value_or(id);
}

// How the matrix unit would take the node, if it can.
std::optional<Spread> MatrixSums::AsOperand(NodeId id) {
  if (graph_[id].format != DataFormat::kBf16) return std::nullopt;
  const std::optional<Body::Copy> copy = fetch_(id);
  return copy && !copy->transpose ? std::optional(copy->spread) : std::nullopt;
}

// Only the second operand can be spread.
std::optional<NodeId> MatrixSums::OfBoth(VectorOp op, NodeId a, NodeId b,
                                         std::optional<NodeId> rest) {
  if (!AsOperand(a) || !AsOperand(b)) return std::nullopt;
  if (AsOperand(a) != Spread::kNone && op != kSubtract) std::swap(a, b);
  if (AsOperand(a) != Spread::kNone) return std::nullopt;
  GraphNode node{.kind = Kind::kAccumulate, .op = op, .operands = {a, b}};
  if (rest) node.operands.push_back(WithLastTerms(*rest));
  return graph_.Add(std::move(node));
}

std::optional<NodeId> MatrixSums::Plus(NodeId rest, NodeId term) {
  if (const NodeId unmasked = Unmasked(term); unmasked != term) {
    const std::optional<NodeId> sum = Plus(rest, unmasked);
    dropped_mask_ |= sum.has_value();
    return sum;
  }
  if (graph_[term].Is(kMultiply) && !fetch_(term))
    return OfBoth(kMultiply, graph_[term].operands[0], graph_[term].operands[1], rest);
  if (!AsOperand(term)) return std::nullopt;
  // -0 leaves every value as it is. The rounding sets it apart from the constant in a register.
  zero_ =
      graph_.Add({.kind = Kind::kVector, .op = kRoundToBf16, .operands = {graph_.Float(-0.0F)}});
  return graph_.Add(
      {.kind = Kind::kAccumulate, .op = kAdd, .operands = {*zero_, term, WithLastTerms(rest)}});
}

}  // namespace tilewright::tensix
