#include "backends/tensix/nest/rewrites/known_functions.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>
#include <optional>
#include <set>
#include <utility>
#include <vector>

namespace tilewright::tensix {
namespace {

using Kind = GraphNode::Kind;
using enum VectorOp;

// In nodes. A shorter one has nothing to gain, and no framework writes a longer one.
constexpr size_t kShortestFormula = 6;
constexpr size_t kLongestFormula = 96;

struct KnownFunction {
  // The last operation of such a formula, and one that it must contain.
  VectorOp ends_in;
  VectorFunction contains;
  double (*value)(double x);
  // How far from the value a formula may be. JAX rounds GELU's constants to bf16.
  double (*tolerance)(double x, double value);
  NodeId (*build)(Graph&, NodeId x);
};

constexpr KnownFunction kKnownFunctions[] = {
    {kMultiply, VectorFunction::kTanh,
     [](double x) {
       return x *
              (0.5 + 0.5 * std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
     },
     [](double x, double) { return 4e-4 * std::abs(x); },
     [](Graph& graph, NodeId x) {
       return graph.Function(VectorFunction::kGelu, {x}, Leeway::kRough);
     }},
    {kRoundToBf16, VectorFunction::kErf,
     [](double x) { return x * (0.5 * std::erfc(-x / std::numbers::sqrt2)); },
     [](double x, double) { return 2e-7 * std::abs(x); },
     [](Graph& graph, NodeId x) {
       return graph.Op(kRoundToBf16,
                       {graph.Function(VectorFunction::kExactGelu, {x}, Leeway::kRough)});
     }},
    {kRoundToBf16, VectorFunction::kExp, [](double x) { return std::erfc(x); },
     [](double, double value) { return 1e-4 * value + std::numeric_limits<float>::min(); },
     [](Graph& graph, NodeId x) {
       return graph.Op(kRoundToBf16, {graph.Function(VectorFunction::kErfc, {x}, Leeway::kRough)});
     }},
};

// Dense where the functions bend, and then out to the ends of the range.
std::vector<float> Probes() {
  std::vector<float> probes = {std::numeric_limits<float>::quiet_NaN()};
  for (const float sign : {1.0F, -1.0F}) {
    for (int i = 1; i <= 96; ++i) probes.push_back(sign * static_cast<float>(i) / 8);
    for (int exponent = -120; exponent <= 128; exponent += 4)
      probes.push_back(std::ldexp(sign, exponent));
    probes.push_back(sign * 0);
  }
  return probes;
}

// Comparisons give 1 and 0. There is no value for an operation that no known formula has.
std::optional<float> Apply(const GraphNode& node, float a, float b, float c) {
  if (node.Is(VectorFunction::kExp)) return std::exp(a);
  if (node.Is(VectorFunction::kErf)) return std::erf(a);
  if (node.Is(VectorFunction::kTanh)) return std::tanh(a);
  if (node.Is(VectorFunction::kDivide)) return a / b;
  if (node.Is(VectorFunction::kReciprocal)) return 1 / a;
  switch (node.op) {
    case kAdd:
      return a + b;
    case kSubtract:
      return a - b;
    case kMultiply:
      return a * b;
    case kNegate:
      return -a;
    case kAbs:
      return std::abs(a);
    case kLess:
      return a < b ? 1 : 0;
    case kSelect:
      return a != 0 ? b : c;
    case kRoundToBf16:
      return a;
    default:
      return std::nullopt;
  }
}

// A part of the graph that depends on one node alone.
struct Region {
  NodeId input = 0;
  std::set<NodeId> nodes;  // The last is the result.
};

// A formula is smooth but for its selects, and the probes must reach both sides of each.
bool Computes(const Graph& graph, const Region& formula, const KnownFunction& known) {
  std::map<NodeId, float> values;
  constexpr int kTrueSide = 1;
  constexpr int kFalseSide = 2;
  std::map<NodeId, int> sides_taken;
  auto value_of = [&](NodeId id) {
    return graph.ConstantOf(id) ? std::bit_cast<float>(*graph.ConstantOf(id)) : values[id];
  };
  for (const float x : Probes()) {
    values[formula.input] = x;
    for (const NodeId id : formula.nodes) {
      const NodeList& operands = graph[id].operands;
      const std::optional<float> value =
          Apply(graph[id], value_of(operands[0]), value_of(operands[operands.size() / 2]),
                value_of(operands.back()));
      if (!value) return false;
      values[id] = *value;
      if (graph[id].Is(kSelect))
        sides_taken[id] |= value_of(operands[0]) != 0 ? kTrueSide : kFalseSide;
    }
    const double actual = values[*formula.nodes.rbegin()];
    const double wanted = known.value(x);
    const bool same = actual == wanted || (std::isnan(actual) && std::isnan(wanted));
    if (same) continue;
    const bool close =
        std::isfinite(wanted) &&
        std::abs(actual - wanted) <= known.tolerance(std::isfinite(x) ? x : 0, wanted);
    if (!close) return false;
  }
  return std::ranges::all_of(
      sides_taken, [](const auto& select) { return select.second == (kTrueSide | kFalseSide); });
}

// The input of which `result` is the known function, if nothing else needs the steps between.
std::optional<NodeId> InputOf(const Graph& graph, const std::vector<int>& uses, NodeId result,
                              const KnownFunction& known) {
  // The nodes that the formula reads so far, each with the uses that are accounted for.
  std::map<NodeId, int> frontier = {{result, uses[result]}};
  Region formula;
  bool has_function = false;
  while (!frontier.empty() && formula.nodes.size() < kLongestFormula) {
    const auto [id, own_uses] = *frontier.rbegin();
    formula.input = id;
    if (frontier.size() == 1 && has_function && formula.nodes.size() >= kShortestFormula &&
        Computes(graph, formula, known))
      return id;
    const GraphNode& node = graph[id];
    if ((node.kind != Kind::kVector && node.kind != Kind::kFunction) || own_uses != uses[id]) break;
    // The accuracy of bf16 will do if the formula is rounded to it, or its function may be rough.
    has_function |=
        node.Is(known.contains) && (known.ends_in == kRoundToBf16 || node.leeway != Leeway::kNone);
    frontier.erase(id);
    formula.nodes.insert(id);
    for (const NodeId operand : node.operands) {
      if (!graph.ConstantOf(operand)) ++frontier[operand];
    }
  }
  return std::nullopt;
}

}  // namespace

void RecognizeFunctions(Graph& graph) {
  bool has_function = false;
  for (NodeId id = 0; id < graph.size(); ++id) has_function |= graph[id].kind == Kind::kFunction;
  if (!has_function) return;

  const std::vector<int> uses = graph.UseCounts();
  std::vector<NodeId> replacements(uses.size());
  graph.Transform([&](NodeId id, GraphNode node) {
    for (const KnownFunction& known : kKnownFunctions) {
      if (!node.Is(known.ends_in)) continue;
      if (const std::optional<NodeId> input = InputOf(graph, uses, id, known))
        return replacements[id] = known.build(graph, replacements[*input]);
    }
    if (node.Is(kRoundToBf16) && uses[graph[id].operands[0]] == 1) {
      const GraphNode operand = graph[node.operands[0]];
      if (operand.kind == Kind::kFunction && operand.operands.size() == 1)
        node.operands[0] = graph.Function(operand.function, operand.operands, Leeway::kRough);
    }
    return replacements[id] = graph.Add(std::move(node));
  });
}

}  // namespace tilewright::tensix
