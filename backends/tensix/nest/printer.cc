#include "backends/tensix/nest/printer.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace tilewright::tensix {
namespace {

using Kind = GraphNode::Kind;

std::string LoopNames(absl::string_view lead, VarSet loops) {
  std::string text(loops == 0 ? "" : lead);
  for (const int v : Members(loops)) absl::StrAppend(&text, " ", LoopName(v));
  return text;
}

std::string ToString(const Access& access) {
  const auto append = [](std::string* out, const IndexExpr& e) { *out += e.ToString(LoopName); };
  std::string text = absl::StrCat("tensor", access.tensor, access.word == 0 ? "" : ".high", "[",
                                  absl::StrJoin(access.index, ", ", append), "]");
  for (absl::string_view lead = " where "; const Constraint& bound : access.constraints) {
    absl::StrAppend(&text, std::exchange(lead, " and "), "0 <= ", bound.value.ToString(LoopName),
                    " < ", bound.size);
  }
  if (access.fill) absl::StrAppendFormat(&text, " else %#x", *access.fill);
  return text;
}

// A node has no type, so bits that are no usual float are taken for an integer.
std::string ConstantText(uint32_t bits) {
  const auto number = std::bit_cast<float>(bits);
  return std::isnormal(number) || std::isinf(number) ? absl::StrFormat("%#.4g", number)
                                                     : absl::StrCat(static_cast<int32_t>(bits));
}

// Writes a stage as assignments, one for each operation. What is in L1 goes by its value's name.
class StagePrinter {
 public:
  StagePrinter(const Nest& nest, const Stage& stage, std::string& text)
      : nest_(nest), graph_(nest.graph), stage_(stage), text_(text) {
    for (const int read : stage.reads) names_[nest.values[read].node] = ValueName(nest, read);
  }

  void Print() && {
    if (const Output* output = stage_.output()) {
      const Store& store = graph_.stores[output->store];
      Line(ToString(store.access),
           absl::StrCat(Operand(store.value), ", by ", Name(output->access.mode)));
    }
    for (const int result : stage_.results) Line(Declaration(result), Definition(result));
  }

 private:
  void Line(absl::string_view name, absl::string_view value) {
    absl::StrAppend(&text_, "  ", name, " = ", value, "\n");
  }

  std::string Declaration(int value) const {
    return absl::StrCat(ValueName(nest_, value), ": ", Name(nest_.values[value].format));
  }

  std::string Definition(int result) {
    if (stage_.contraction() != nullptr) return SumOfProducts(*stage_.contraction());
    const NodeId id = nest_.values[result].node;
    const auto carry = std::ranges::find(graph_.carried.carries, id, &Carry::state);
    if (carry == graph_.carried.carries.end()) return Expression(id);
    return Operand(stage_.phase == Stage::Phase::kInitialize ? carry->initial : carry->next);
  }

  std::string SumOfProducts(const ContractionWork& work) {
    for (const ContractionWork::Prologue& prologue : work.prologues)
      Line(Declaration(prologue.value), Expression(nest_.values[prologue.value].node));
    const auto append = [&](std::string* out, const ContractionWork::Product& product) {
      absl::StrAppend(out, ValueName(nest_, product.a), " @ ", ValueName(nest_, product.b),
                      product.transpose_b ? ".T" : "");
    };
    return absl::StrCat("sum of ", absl::StrJoin(work.products, " + ", append));
  }

  std::string Operand(NodeId id) {
    if (graph_[id].operands.empty() || graph_[id].kind == Kind::kCarried || names_.contains(id))
      return Expression(id);
    const std::string expression = Expression(id);
    const std::string& name = names_[id] = absl::StrCat("t", temporaries_++);
    Line(name, expression);
    return name;
  }

  std::string Call(absl::string_view function, const NodeList& operands) {
    std::vector<std::string> names;
    for (const NodeId operand : operands) names.push_back(Operand(operand));
    return absl::StrCat(function, "(", absl::StrJoin(names, ", "), ")");
  }

  std::string Expression(NodeId id) {
    if (const auto known = names_.find(id); known != names_.end()) return known->second;
    const GraphNode& node = graph_[id];
    switch (node.kind) {
      case Kind::kConstant:
        return ConstantText(node.bits);
      case Kind::kLoad:
        return ToString(graph_.access(id));
      case Kind::kIndex:
      case Kind::kScalar:
        return absl::StrCat("(", graph_.expression(id).ToString(LoopName), ")");
      case Kind::kLane:
        return absl::StrCat("lane(", LoopName(node.variable), ")");
      case Kind::kRemaining:
        return absl::StrCat("remaining(", LoopName(node.variable), ")");
      case Kind::kState:
        return names_[id] = absl::StrCat("s", states_++);
      case Kind::kCarried:
        return Operand(node.operands[0]);
      case Kind::kAtEdge:
        return Call("at_edge", {node.operands[0], node.operands[1]});
      case Kind::kFunction:
        return Call(
            absl::StrCat(node.leeway >= Leeway::kRough ? "rough_" : "", Name(node.function)),
            node.operands);
      case Kind::kReduce:
        return Call(absl::StrCat("reduce_", Name(node.op)), node.operands);
      case Kind::kOrderedReduce:
        return absl::StrCat(Call("reduce_in_order", node.operands), "[", node.state, "]");
      default:
        return Call(Name(node.op), node.operands);
    }
  }

  const Nest& nest_;
  const Graph& graph_;
  const Stage& stage_;
  std::string& text_;
  std::map<NodeId, std::string> names_;
  int temporaries_ = 0;
  int states_ = 0;
};

}  // namespace

std::string ValueName(const Nest& nest, int value) {
  const Value::Source source = nest.values[value].source;
  const auto before = std::count_if(nest.values.begin(), nest.values.begin() + value,
                                    [&](const Value& v) { return v.source == source; });
  constexpr const char* kPrefixes[] = {"in", "held", "factor", "state"};
  return absl::StrCat(kPrefixes[static_cast<int>(source)], before);
}

absl::string_view Name(TileAccess::Mode mode) {
  constexpr absl::string_view kNames[] = {"pages", "half pages", "strips", "face rows", "elements"};
  return kNames[static_cast<int>(mode)];
}

std::vector<std::string> DescribeLoops(const Nest& nest) {
  const CarriedLoop& carried = nest.graph.carried;
  VarSet loops = nest.shared;
  for (const Stage& stage : nest.stages) loops |= stage.loops();
  std::vector<std::string> lines;
  for (const int v : Members(loops)) {
    const Variable& loop = nest.graph.variables[v];
    const absl::string_view role = v == carried.variable ? "carries a state"
                                   : loop.serial         ? "in order"
                                   : Has(nest.shared, v) ? "parallel"
                                                         : "within stages";
    std::string& line = lines.emplace_back(
        absl::StrCat(LoopName(v), ": ", loop.dynamic ? "up to " : "", loop.size));
    if (loop.tiled)
      absl::StrAppend(&line, " in ", loop.steps(), loop.steps() == 1 ? " tile" : " tiles");
    absl::StrAppend(&line, ", ", role);
    for (size_t i = 0; v == carried.variable && i < carried.guards.size(); ++i)
      absl::StrAppend(&line, i == 0 ? " while" : " and",
                      " 0 <= ", carried.guards[i].ToString(LoopName));
  }
  return lines;
}

std::string Describe(const Stage& stage) {
  return absl::StrCat(stage.map() != nullptr         ? "map"
                      : stage.reduction() != nullptr ? "reduction"
                                                     : "product",
                      LoopNames(" over", stage.reduced), LoopNames(" for each", stage.parallel));
}

std::string ToString(const Nest& nest) {
  const Graph& graph = nest.graph;
  std::string text;
  for (int i = 0; const Shape& tensor : graph.tensors)
    absl::StrAppend(&text, "tensor", i++, ": ", tensor.ToString(true), "\n");
  for (const std::string& loop : DescribeLoops(nest)) absl::StrAppend(&text, "loop ", loop, "\n");
  for (int i = 0; const Lookup& lookup : graph.lookups)
    absl::StrAppend(&text, LoopName(kMaxVariables + i++), " = ", ToString(lookup.access), "\n");
  for (int i = 0; i < std::ssize(nest.values); ++i) {
    const Value& value = nest.values[i];
    if (value.source != Value::Source::kInput) continue;
    absl::StrAppend(&text, ValueName(nest, i), " = ", ToString(graph.access(value.node)), ", by ",
                    Name(value.access.mode), "\n");
  }
  constexpr absl::string_view kPhases[] = {"", ", before the carried loop", ", in the carried loop",
                                           ", at the end of a carried block",
                                           ", after the carried loop"};
  for (int s = 0; const Stage& stage : nest.stages) {
    absl::StrAppend(&text, "stage ", s++, ": ", Describe(stage),
                    kPhases[static_cast<int>(stage.phase)], "\n");
    StagePrinter(nest, stage, text).Print();
  }
  return text;
}

}  // namespace tilewright::tensix
