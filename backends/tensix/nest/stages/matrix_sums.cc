#include "backends/tensix/nest/stages/matrix_sums.h"

#include <utility>

namespace tilewright::tensix {

using Kind = GraphNode::Kind;
using enum VectorOp;

NodeId MatrixSums::Rewrite(NodeId id) {
  if (!graph_[id].follows_product || graph_.options.rounds_as_written || fetch_(id)) return id;
  if (const auto it = rewritten_.find(id); it != rewritten_.end()) return it->second;
  GraphNode node = graph_[id];
  for (NodeId& operand : node.operands) operand = Rewrite(operand);
  const std::optional<NodeId> sum = OnMatrixUnit(node);
  const NodeId rewritten = sum                                    ? *sum
                           : node.operands == graph_[id].operands ? id
                                                                  : graph_.Add(std::move(node));
  return rewritten_[id] = rewritten;
}

std::optional<NodeId> MatrixSums::OnMatrixUnit(const GraphNode& node) {
  const NodeList& x = node.operands;
  if (node.Is(kMultiplyAdd))
    return MayAddTo(x[2]) ? OfBoth(kMultiply, x[0], x[1], x[2]) : std::nullopt;
  if ((node.Is(kAdd) || node.Is(kSubtract)) && node.leeway == Leeway::kRough) {
    const NodeId first = Unmasked(x[0]);
    if (const std::optional<NodeId> pair = OfBoth(node.op, first, x[1], std::nullopt)) {
      dropped_mask_ |= first != x[0];
      return pair;
    }
  }
  if (node.Is(kNegate) && node.leeway == Leeway::kRough && AsOperand(x[0]))
    return graph_.Add({.kind = Kind::kAccumulate, .op = kSubtract, .operands = {Zero(), x[0]}});
  if (!node.Is(kAdd)) return std::nullopt;
  const std::optional<NodeId> sum = Plus(x[0], x[1]);
  return sum ? sum : Plus(x[1], x[0]);
}

// The erratum needs the last bit of an f32, which the unit's own sums seldom set.
bool MatrixSums::MayAddTo(NodeId rest) {
  const GraphNode node = graph_[rest];
  return node.kind == Kind::kAccumulate || node.kind == Kind::kContract ||
         (node.kind == Kind::kState && !fetch_(rest)) ||
         (node.format == DataFormat::kBf16 && fetch_(rest));
}

NodeId MatrixSums::Unmasked(NodeId id) {
  const bool is_mask = graph_[id].kind == Kind::kAtEdge && !at_edge_ && !fetch_(id);
  return is_mask ? Unmasked(graph_[id].operands[0]) : id;
}

// How the matrix unit would take the node, if it can.
std::optional<Broadcast> MatrixSums::AsOperand(NodeId id) {
  if (graph_[id].format != DataFormat::kBf16) return std::nullopt;
  const std::optional<Body::Copy> copy = fetch_(id);
  return copy && !copy->transpose && !copy->tilizes ? std::optional(copy->broadcast) : std::nullopt;
}

// Only the second operand can be broadcast.
std::optional<NodeId> MatrixSums::OfBoth(VectorOp op, NodeId a, NodeId b,
                                         std::optional<NodeId> rest) {
  if (!AsOperand(a) || !AsOperand(b)) return std::nullopt;
  if (AsOperand(a) != Broadcast::kNone && op != kSubtract) std::swap(a, b);
  if (AsOperand(a) != Broadcast::kNone) return std::nullopt;
  GraphNode node{.kind = Kind::kAccumulate, .op = op, .operands = {a, b}};
  if (rest) node.operands.push_back(*rest);
  return graph_.Add(std::move(node));
}

std::optional<NodeId> MatrixSums::Plus(NodeId rest, NodeId term) {
  if (!MayAddTo(rest)) return std::nullopt;
  if (const NodeId unmasked = Unmasked(term); unmasked != term) {
    const std::optional<NodeId> sum = Plus(rest, unmasked);
    dropped_mask_ |= sum.has_value();
    return sum;
  }
  if (graph_[term].Is(kMultiply) && !fetch_(term))
    return OfBoth(kMultiply, graph_[term].operands[0], graph_[term].operands[1], rest);
  if (!AsOperand(term)) return std::nullopt;
  return graph_.Add({.kind = Kind::kAccumulate, .op = kAdd, .operands = {Zero(), term, rest}});
}

// The rounding sets it apart from the constant in a register.
NodeId MatrixSums::Zero() {
  zero_ = graph_.Add({.kind = Kind::kVector, .op = kRoundToBf16, .operands = {graph_.Float(0)}});
  return *zero_;
}

}  // namespace tilewright::tensix
