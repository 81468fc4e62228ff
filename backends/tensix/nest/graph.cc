#include "backends/tensix/nest/graph.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "xla/float_formats.h"

namespace tilewright::tensix {
namespace {

using Kind = GraphNode::Kind;

template <typename T>
uint32_t Intern(std::vector<T>& pool, T value) {
  const auto position = static_cast<uint32_t>(std::ranges::find(pool, value) - pool.begin());
  if (position == pool.size()) pool.push_back(std::move(value));
  return position;
}

// Whether the result is always one of the operands, give or take the sign.
bool PicksAnOperand(VectorOp op) {
  return op == VectorOp::kSelect || op == VectorOp::kMinimum || op == VectorOp::kMaximum ||
         op == VectorOp::kNegate || op == VectorOp::kAbs;
}

}  // namespace

std::optional<uint32_t> Graph::ConstantOf(NodeId id) const {
  if (nodes_[id].kind != Kind::kConstant) return std::nullopt;
  return nodes_[id].bits;
}

std::optional<IndexExpr> Graph::AsIndex(NodeId id) const {
  if (nodes_[id].kind == Kind::kIndex) return expression(id);
  if (nodes_[id].kind == Kind::kConstant) return static_cast<int32_t>(nodes_[id].bits);
  return std::nullopt;
}

std::vector<IndexExpr> Graph::MasksOf(NodeId id) const {
  if (const std::optional<IndexExpr> mask = MaskOf(id)) return {*mask};
  if (!nodes_[id].Is(VectorOp::kAnd)) return {};
  std::vector<IndexExpr> masks = MasksOf(nodes_[id].operands[0]);
  const std::vector<IndexExpr> more = MasksOf(nodes_[id].operands[1]);
  if (masks.empty() || more.empty()) return {};
  masks.insert(masks.end(), more.begin(), more.end());
  return masks;
}

std::optional<IndexExpr> Graph::MaskOf(NodeId id) const {
  const GraphNode& node = nodes_[id];
  if (!node.Is(VectorOp::kIntLess) || ConstantOf(node.operands[0]) != ~0U) return std::nullopt;
  return AsIndex(node.operands[1]);
}

// Keeps arithmetic on iotas symbolic, so that a mask can be judged for a whole tile.
std::optional<NodeId> Graph::FoldIndices(VectorOp op, const NodeList& operands) {
  if (operands.size() != 2) return std::nullopt;
  auto fits = [](const IndexExpr& e) { return e.min() > INT32_MIN && e.max() < INT32_MAX; };
  auto mask = [&](const IndexExpr& e) {
    if (e.min() >= 0 || e.max() < 0) return Int(e.min() >= 0 ? 1 : 0);
    return Add(
        {.kind = Kind::kVector, .op = VectorOp::kIntLess, .operands = {Int(-1), IndexValue(e)}});
  };
  if (op == VectorOp::kXor && ConstantOf(operands[1]) == 1U) {
    if (const std::optional<IndexExpr> e = MaskOf(operands[0])) return mask(IndexExpr(-1) - *e);
  }
  const std::optional<IndexExpr> a = AsIndex(operands[0]);
  const std::optional<IndexExpr> b = AsIndex(operands[1]);
  if (!a || !b) return std::nullopt;
  if (op == VectorOp::kIntAdd && fits(*a + *b)) return IndexValue(*a + *b);
  if (op == VectorOp::kIntSubtract && fits(*a - *b)) return IndexValue(*a - *b);
  if (op == VectorOp::kIntLess && fits(*b - *a)) return mask(*b - *a - 1);
  if (op == VectorOp::kShiftRight && b->is_constant() && b->constant() >= 0 && b->constant() < 31 &&
      a->min() >= 0)
    return IndexValue(a->FloorDiv(int64_t{1} << b->constant()));
  if (op == VectorOp::kShiftLeft && b->is_constant() && b->constant() >= 0 && b->constant() < 31 &&
      fits(*a * (int64_t{1} << b->constant())))
    return IndexValue(*a * (int64_t{1} << b->constant()));
  return std::nullopt;
}

// select(index < scalar, constant, load) reads nothing where it gives the constant.
std::optional<NodeId> Graph::GuardedLoad(const NodeList& operands) {
  const GraphNode test = nodes_[operands[0]];
  const std::optional<uint32_t> fill = ConstantOf(operands[1]);
  if (!test.Is(VectorOp::kIntLess) || !fill || nodes_[operands[2]].kind != Kind::kLoad ||
      nodes_[test.operands[0]].kind != Kind::kIndex || nodes_[test.operands[1]].kind != Kind::kLoad)
    return std::nullopt;
  const IndexExpr index = expression(test.operands[0]);
  const Access scalar = access(test.operands[1]);
  Access guarded = access(operands[2]);
  const Shape& shape = tensors[scalar.tensor];
  if (index.min() < 0 || shape.rank() != 0 || shape.type() != ElementType::kS32 ||
      tensors[guarded.tensor].type() != ElementType::kBf16 || (*fill & 0xffff) != 0 ||
      guarded.fill.value_or(*fill) != *fill)
    return std::nullopt;
  // The scalar compares alike once it is clamped to the index's range.
  guarded.constraints.push_back({index - LookUp({scalar, 0, index.max() + 2}), index.max() + 1});
  guarded.fill = fill;
  return Load(std::move(guarded));
}

int Graph::AddVariable(Variable variable) {
  variables.push_back(variable);
  return static_cast<int>(variables.size()) - 1;
}

IndexExpr Graph::Expr(int variable) const {
  // A dynamic size of at most 1 must not simplify away, since it may be 0.
  const Variable& v = variables[variable];
  return IndexExpr::Variable(variable, v.dynamic ? std::max<int64_t>(v.size, 2) : v.size);
}

IndexExpr Graph::LookUp(const Lookup& lookup) {
  if (lookup.size == 1) return lookup.low;
  return IndexExpr::Variable(kMaxVariables + Intern(lookups, lookup), lookup.size) + lookup.low;
}

VarSet Graph::VariablesOf(const IndexExpr& expr) const {
  VarSet set = 0;
  expr.ForEachTerm([&](const IndexExpr::Term& term) {
    if (term.dividend != nullptr) return;
    set |= term.variable < kMaxVariables
               ? Only(term.variable)
               : VariablesOf(lookups[term.variable - kMaxVariables].access);
  });
  return set;
}

VarSet Graph::VariablesOf(const Access& access) const {
  VarSet set = 0;
  for (const IndexExpr& expr : access.index) set |= VariablesOf(expr);
  for (const Constraint& constraint : access.constraints) set |= VariablesOf(constraint.value);
  return set;
}

VarSet Graph::tiled() const {
  VarSet set = 0;
  for (size_t v = 0; v < variables.size(); ++v) set |= variables[v].tiled ? Only(v) : 0;
  return set;
}

VarList Graph::TileSides(VarSet set) const {
  VarList sides = Members(set & tiled());
  while (sides.size() < 2) sides.insert(sides.begin(), kNoVariable);
  return sides;
}

int64_t Graph::Steps(VarSet set) const {
  int64_t steps = 1;
  for (; set != 0; set &= set - 1) steps *= variables[std::countr_zero(set)].steps();
  return steps;
}

IndexExpr Graph::Substitute(const IndexExpr& expr, Substitution replacement) {
  return expr.Substitute([&](int32_t id, int64_t) {
    if (id < kMaxVariables) return replacement(id);
    Lookup lookup = lookups[id - kMaxVariables];
    lookup.access = Substitute(lookup.access, replacement);
    return LookUp(lookup) - lookup.low;
  });
}

Access Graph::Substitute(Access access, Substitution replacement) {
  for (IndexExpr& expr : access.index) expr = Substitute(expr, replacement);
  for (Constraint& constraint : access.constraints)
    constraint.value = Substitute(constraint.value, replacement);
  return access;
}

Access Graph::Bounded(Access access) const {
  std::vector<Constraint> given = std::exchange(access.constraints, {});
  for (size_t d = 0; d < access.index.size(); ++d) {
    given.push_back({access.index[d], tensors[access.tensor].dim(d)});
  }
  for (Constraint& constraint : given) {
    if (!constraint.AlwaysHolds()) Intern(access.constraints, std::move(constraint));
  }
  if (access.constraints.empty()) access.fill.reset();
  return access;
}

Range Graph::DeriveRange(const GraphNode& node) const {
  // The matrix unit gives no NaN, and a run in which it overflows is reported.
  constexpr Range kOfMatrixUnit = {-0x1p125F, 0x1p125F, false};
  absl::InlinedVector<Range, 3> operands;
  for (const NodeId operand : node.operands) operands.push_back(nodes_[operand].range);
  switch (node.kind) {
    case Kind::kConstant:
      return Range::Of(std::bit_cast<float>(node.bits));
    case Kind::kVector:
      return RangeOf(node.op, operands);
    case Kind::kFunction:
      return RangeOf(node.function, operands);
    case Kind::kContract:
    case Kind::kAccumulate:
      return kOfMatrixUnit;
    case Kind::kReduce:
      return PicksAnOperand(node.op) ? operands[0] : Range{};
    case Kind::kAtEdge:  // Nothing depends on what padding holds.
      return operands[node.bound != 0 ? 0 : 1];
    case Kind::kState:
      return node.range;
    default:
      return {};
  }
}

void Graph::Derive(GraphNode& node) const {
  const bool is_arithmetic =
      node.kind == Kind::kVector && node.op >= VectorOp::kAdd && node.op <= VectorOp::kMultiplyAdd;
  node.range = DeriveRange(node);
  node.is_approximate = node.kind == Kind::kFunction && node.leeway >= Leeway::kRough;
  node.follows_product |= node.kind == Kind::kContract;
  node.free = 0;
  node.format = DataFormat::kF32;
  node.follows_reduction = node.is_reduction();
  for (const NodeId operand : node.operands) {
    node.free |= nodes_[operand].free;
    node.follows_reduction |= nodes_[operand].follows_reduction;
    node.follows_product |= nodes_[operand].follows_product;
    node.is_approximate |= is_arithmetic && nodes_[operand].is_approximate;
  }
  if (node.is_reduction() || node.kind == Kind::kCarried) node.free &= ~node.bound;

  if (node.kind == Kind::kConstant) {
    if ((node.bits & 0xffff) == 0) node.format = DataFormat::kBf16;
  } else if (node.kind == Kind::kLoad) {
    node.free = VariablesOf(accesses_[node.access]);
    const int tensor = accesses_[node.access].tensor;
    node.format = WordFormat(tensors[tensor].type());
    node.follows_product = tensor < std::ssize(follows_product) && follows_product[tensor];
  } else if (node.kind == Kind::kIndex || node.kind == Kind::kScalar) {
    node.free = VariablesOf(expressions_[node.expression]);
  } else if (node.kind == Kind::kLane || node.kind == Kind::kRemaining) {
    node.free = Only(node.variable);
  } else if (node.kind == Kind::kState) {
    node.free = node.bound;
    if (node.op == VectorOp::kRoundToBf16) node.format = DataFormat::kBf16;
  } else if (node.kind == Kind::kContract) {
    if (node.rounding == Rounding::kToBf16) node.format = DataFormat::kBf16;
  } else if (node.Is(VectorOp::kRoundToBf16) || node.Is(VectorOp::kRoundToF16)) {
    node.format = node.Is(VectorOp::kRoundToF16) ? DataFormat::kF16 : DataFormat::kBf16;
  } else if (node.kind == Kind::kAtEdge) {
    node.format = nodes_[node.operands[1]].format;
  } else if (PicksAnOperand(node.op)) {
    const int first = node.op == VectorOp::kSelect ? 1 : 0;  // Past the condition.
    auto is_bf16 = [&](NodeId id) { return nodes_[id].format == DataFormat::kBf16; };
    if (std::all_of(node.operands.begin() + first, node.operands.end(), is_bf16)) {
      node.format = DataFormat::kBf16;
    }
  }
}

NodeId Graph::Add(GraphNode node) {
  Derive(node);
  const auto [it, is_new] = ids_.try_emplace(node, size());
  if (is_new) nodes_.push_back(std::move(node));
  return it->second;
}

NodeId Graph::Load(Access access) {
  access = Bounded(std::move(access));
  if (std::ranges::any_of(access.constraints, &Constraint::NeverHolds)) {
    return Bits(access.fill.value_or(0));
  }
  return Add({.kind = Kind::kLoad, .access = Intern(accesses_, std::move(access))});
}

NodeId Graph::IndexValue(const IndexExpr& expr, GraphNode::Kind kind) {
  if (expr.is_constant()) return Int(expr.constant());
  return Add({.kind = kind, .expression = Intern(expressions_, expr)});
}

NodeId Graph::Op(VectorOp op, NodeList operands) {
  if (const std::optional<NodeId> folded = FoldIndices(op, operands)) return *folded;
  const NodeId x = operands[0];
  const std::optional<uint32_t> constant = ConstantOf(x);
  if (op == VectorOp::kRoundToBf16) {
    if (nodes_[x].format == DataFormat::kBf16) return x;
    if (constant) return Float(Bf16ToFloat(FloatToBf16(std::bit_cast<float>(*constant))));
  }
  if (op == VectorOp::kRoundToF16) {
    if (nodes_[x].format == DataFormat::kF16) return x;
    if (constant) return Float(F16ToFloat(FloatToF16(std::bit_cast<float>(*constant))));
  }
  // A ReLU and then a rounding, in this form, are both left to the packer.
  if (op == VectorOp::kMaximum && constant == 0U && !ConstantOf(operands[1]))
    return Op(op, {operands[1], x});
  if (op == VectorOp::kMaximum && ConstantOf(operands[1]) == 0U &&
      nodes_[x].Is(VectorOp::kRoundToBf16)) {
    return Op(VectorOp::kRoundToBf16, {Op(op, {nodes_[x].operands[0], operands[1]})});
  }
  // A clamp from 0 to a positive constant, such as ReLU6, is turned round to end in its ReLU.
  if (op == VectorOp::kMinimum && constant && !ConstantOf(operands[1]))
    return Op(op, {operands[1], x});
  if (op == VectorOp::kMinimum && nodes_[x].Is(VectorOp::kRoundToBf16) &&
      nodes_[nodes_[x].operands[0]].Is(VectorOp::kMaximum) && ConstantOf(operands[1]) &&
      nodes_[operands[1]].format == DataFormat::kBf16) {
    return Op(VectorOp::kRoundToBf16, {Op(op, {nodes_[x].operands[0], operands[1]})});
  }
  if (op == VectorOp::kMinimum && nodes_[x].Is(VectorOp::kMaximum) &&
      ConstantOf(nodes_[x].operands[1]) == 0U &&
      std::bit_cast<float>(ConstantOf(operands[1]).value_or(0)) > 0) {
    const NodeId zero = nodes_[x].operands[1];
    return Op(VectorOp::kMaximum, {Op(op, {nodes_[x].operands[0], operands[1]}), zero});
  }
  if (op == VectorOp::kSelect && (constant || operands[1] == operands[2])) {
    return operands[constant == 0U ? 2 : 1];
  }
  if (op == VectorOp::kSelect) {
    if (const std::optional<NodeId> load = GuardedLoad(operands)) return *load;
  }
  if (op == VectorOp::kIntAdd || op == VectorOp::kOr || op == VectorOp::kXor) {
    if (constant == 0U) return operands[1];
    if (ConstantOf(operands[1]) == 0U) return x;
  }
  return Add({.kind = Kind::kVector, .op = op, .operands = std::move(operands)});
}

NodeId Graph::Function(VectorFunction function, NodeList operands, Leeway leeway) {
  return Add({.kind = Kind::kFunction,
              .function = function,
              .leeway = leeway,
              .operands = std::move(operands)});
}

NodeId Graph::Select(NodeId condition, NodeId on_true, NodeId on_false) {
  return Op(VectorOp::kSelect, {condition, on_true, on_false});
}

NodeId Graph::Reduce(VectorOp op, NodeId operand, VarSet bound, VarSet settles) {
  if (bound == 0) return operand;
  return Add(
      {.kind = Kind::kReduce, .op = op, .operands = {operand}, .bound = bound, .settles = settles});
}

std::vector<int> Graph::UseCounts() const {
  std::vector<int> uses(nodes_.size());
  for (const Store& store : stores) ++uses[store.value];
  for (const Carry& carry : carried.carries) {
    for (const NodeId id : {carry.state, carry.initial, carry.next}) ++uses[id];
  }
  for (NodeId id = size() - 1; id >= 0; --id) {
    if (uses[id] == 0) continue;
    for (const NodeId operand : nodes_[id].operands) ++uses[operand];
  }
  return uses;
}

void Graph::Transform(absl::FunctionRef<NodeId(NodeId, GraphNode)> rewrite) {
  const std::vector<int> uses = UseCounts();
  std::vector<NodeId> replacements(uses.size());
  for (size_t id = 0; id < uses.size(); ++id) {
    if (uses[id] == 0) continue;
    GraphNode node = nodes_[id];
    for (NodeId& operand : node.operands) operand = replacements[operand];
    replacements[id] = rewrite(static_cast<NodeId>(id), std::move(node));
  }
  for (Store& store : stores) store.value = replacements[store.value];
  for (Carry& carry : carried.carries) {
    carry = {replacements[carry.state], replacements[carry.initial], replacements[carry.next]};
  }
}

uint32_t IdentityOf(VectorOp op) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  switch (op) {
    case VectorOp::kMultiply:
      return std::bit_cast<uint32_t>(1.0F);
    case VectorOp::kMinimum:
      return std::bit_cast<uint32_t>(kInfinity);
    case VectorOp::kMaximum:
      return std::bit_cast<uint32_t>(-kInfinity);
    case VectorOp::kIntMinimum:
      return 0x7fffffff;
    case VectorOp::kIntMaximum:
      return 0x80000000;
    case VectorOp::kAnd:
      return 0xffffffff;
    default:
      return 0;
  }
}

DataFormat WordFormat(ElementType type) {
  switch (type) {
    case ElementType::kF32:
      return DataFormat::kF32;
    case ElementType::kBf16:
      return DataFormat::kBf16;
    case ElementType::kF16:
      return DataFormat::kF16;
    default:
      return ByteWidth(type) == 1   ? DataFormat::kU8
             : ByteWidth(type) == 2 ? DataFormat::kU16
                                    : DataFormat::kU32;
  }
}

}  // namespace tilewright::tensix
