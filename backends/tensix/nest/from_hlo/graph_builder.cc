#include "backends/tensix/nest/from_hlo/graph_builder.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "backends/tensix/nest/from_hlo/arithmetic.h"
#include "backends/tensix/nest/from_hlo/kept_precision.h"
#include "backends/tensix/nest/from_hlo/reducers.h"
#include "backends/tensix/nest/from_hlo/variable_pool.h"
#include "hlo/index/index_map.h"
#include "passes/slices.h"
#include "passes/target.h"

namespace tilewright::tensix {
namespace {

using Kind = GraphNode::Kind;

// Overlapping slices can double the work at each step of a chain.
constexpr size_t kMostVisits = 1500;
constexpr int64_t kMostInstructions = 400;
// Each attempt may cut more dimensions into several variables, and then starts again.
constexpr int kMostAttempts = 6;
// Of a reduction, over all its results. Trip counts are products of these, and must not overflow.
constexpr double kMostTerms = 0x1p60;
// Stands for an instruction's id where variables range over the fusion's result.
constexpr int32_t kResultSite = -1;

Shape Space(const Shape& shape, DimSpan dims) {
  Shape space(shape.type(), Pick(shape.dims(), dims));
  for (size_t i = 0; i < dims.size(); ++i) space.set_dynamic(i, shape.is_dynamic(dims[i]));
  return space;
}

// A dimension that operands share is dynamic if it is so in any of them.
void AlsoDynamicAs(const Shape& other, Shape& space) {
  for (int64_t d = 0; d < space.rank(); ++d)
    space.set_dynamic(d, space.is_dynamic(d) || other.is_dynamic(d));
}

const Shape& FirstArray(const Instruction& instruction) { return *instruction.shape().Leaves()[0]; }

// Whether `index` reaches each element of `dims` exactly once.
bool IsOneToOne(const Index& index, DimSpan dims) {
  const IndexExpr position = Linearize(index, dims);
  std::vector<IndexExpr::Term> digits(position.terms().begin(), position.terms().end());
  std::ranges::sort(digits, {}, &IndexExpr::Term::coefficient);
  int64_t stride = 1;
  for (const IndexExpr::Term& digit : digits) {
    if (digit.dividend != nullptr || digit.variable >= kMaxVariables || digit.coefficient != stride)
      return false;
    stride *= digit.size;
  }
  for (size_t d = 0; d < dims.size(); ++d) {
    if (!Constraint{index[d], dims[d]}.AlwaysHolds()) return false;
  }
  return position.constant() == 0 && stride == Product(dims);
}

// Walks from a result to the parameters, carrying the index of the element that is wanted.
class GraphBuilder {
 public:
  GraphBuilder(const Computation& body, const GraphOptions& options, VariablePool::Cuts& cuts)
      : body_(body), pool_(graph_, cuts) {
    graph_.options = options;
    for (const Instruction* parameter : body.parameters()) {
      graph_.tensors.push_back(parameter->shape());
      graph_.follows_product.push_back(FollowsProduct(*parameter));
    }
    for (const Shape* leaf : body.root().shape().Leaves()) graph_.tensors.push_back(*leaf);
  }

  // The variables range over result number `leader`, and the others must follow from them.
  void Build(size_t leader) {
    const Instruction& root = body_.root();
    if (root.opcode() == Opcode::kDynamicUpdateSlice) return UpdateSlice(root);
    if (root.opcode() == Opcode::kScatter) return Scatter(root);
    if (root.opcode() != Opcode::kTuple) {
      const Index index = pool_.Fresh(kResultSite, FirstArray(root)).index;
      for (int result = 0; const Words& value : Visit(root, index))
        StoreResult(result++, index, value);
      return;
    }
    Visit(root.operand(leader), pool_.Fresh(kResultSite, root.operand(leader).shape()).index);
    for (int result = 0; result < root.operand_count(); ++result) {
      const Index index = IndexOver(root.operand(result));
      if (!failure_.ok()) return;
      StoreResult(result, index, One(root.operand(result), index));
    }
  }

  bool wants_another_attempt() const { return pool_.wants_another_attempt(); }

  absl::StatusOr<Graph> Finish() && {
    if (pool_.exhausted()) Fail("it has too many dimensions");
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (graph_[id].is_reduction() && HasTooManyTerms(graph_[id])) Fail("it has too many terms");
    }
    if (!failure_.ok()) return failure_;
    return std::move(graph_);
  }

 private:
  // Keeps the first failure. Visit() gives zeros from then on, so that the walk can run to its end.
  WordsList Fail(absl::string_view reason) {
    failure_.Update(absl::UnimplementedError(reason));
    return {};
  }

  WordsList Zeros(const Instruction& instruction) {
    WordsList zeros;
    for (const Shape* leaf : instruction.shape().Leaves())
      zeros.push_back(ZeroOf(graph_, leaf->type()));
    return zeros;
  }

  bool HasTooManyTerms(const GraphNode& node) const {
    double terms = 1;
    for (const int v : Members(node.free | node.bound))
      terms *= static_cast<double>(graph_.variables[v].size);
    return terms > kMostTerms;
  }

  VarSet VariablesOf(const Index& index) const { return graph_.VariablesOf(Access{0, index}); }

  int ResultTensor(int result) const {
    return static_cast<int>(body_.parameters().size()) + result;
  }

  void StoreResult(int result, const Index& index, Words value,
                   const std::vector<Constraint>& constraints = {}) {
    Access access = graph_.Bounded({ResultTensor(result), index, 0, constraints});
    graph_.stores.push_back({access, value.low});
    if (!IsWide(graph_.tensors[access.tensor].type())) return;
    access.word = 1;
    graph_.stores.push_back({access, value.high});
  }

  // A static array must be computed whole, even if its reader stops at a dynamic size.
  bool EndsWithItsSizes(const Index& index, const Shape& shape) const {
    for (int64_t d = 0; d < shape.rank(); ++d) {
      const bool is_dynamic =
          std::ranges::any_of(Members(graph_.VariablesOf(index[d])),
                              [&](int v) { return graph_.variables[v].dynamic.has_value(); });
      if (is_dynamic != shape.is_dynamic(d)) return false;
    }
    return true;
  }

  // An index that covers `result`, taken from a visit to it or else to anything of its size.
  Index IndexOver(const Instruction& result) {
    const Dims& dims = result.shape().dims();
    for (const bool must_be_result : {true, false}) {
      for (const auto& [visited, index] : visits_) {
        const Shape& shape = visited->shape();
        const bool serves =
            must_be_result ? visited == &result
                           : shape.is_array() && shape.dims() == dims && result.shape().is_static();
        if (serves && IsOneToOne(index, dims) && EndsWithItsSizes(index, result.shape()))
          return index;
      }
    }
    Fail("its results do not share their loops");
    return {};
  }

  // The value of an instruction that is no tuple.
  Words One(const Instruction& instruction, const Index& index) {
    return Visit(instruction, index)[0];
  }

  WordsList Visit(const Instruction& instruction, const Index& index) {
    if (visits_.size() > kMostVisits) Fail("it reads the same values in too many ways");
    if (!failure_.ok()) return Zeros(instruction);
    auto key = std::make_pair(&instruction, index);
    if (auto it = known_.find(key); it != known_.end()) return it->second;
    visits_.push_back(key);
    if (!instruction.shape().is_static()) NoteDynamicDimensions(instruction, index);
    WordsList values = Translate(instruction, index);
    if (!failure_.ok()) return Zeros(instruction);
    values.resize(instruction.shape().Leaves().size(), values[0]);
    if (graph_.options.rounds_as_written && instruction.type() == ElementType::kBf16)
      values[0].low = Exactly(graph_, values[0].low, ElementType::kBf16);
    known_.emplace(std::move(key), values);
    return values;
  }

  // A dynamic dimension is a loop of its own, which ends at the size of some parameter.
  void NoteDynamicDimensions(const Instruction& instruction, const Index& index) {
    const Shape& shape = FirstArray(instruction);
    for (int64_t d = 0; d < shape.rank(); ++d) {
      const int v = index[d].AsVariable();
      if (!shape.is_dynamic(d) || v < 0 || v >= kMaxVariables) continue;
      auto& dynamic = graph_.variables[v].dynamic;
      if (instruction.opcode() == Opcode::kParameter && dynamic && dynamic->tensor < 0) {
        dynamic = {static_cast<int>(instruction.get<ParameterNumber>().number), d};
      }
    }
  }

  WordsList Translate(const Instruction& instruction, const Index& index) {
    const Opcode opcode = instruction.opcode();
    if (IsIndexMap(opcode)) {
      // A dynamic loop of one step over a static 1 would blur which loop has which dynamic size.
      Index own = index;
      for (int64_t d = 0; opcode == Opcode::kReshape && d < std::ssize(own); ++d) {
        if (instruction.shape().dim(d) == 1 && !instruction.shape().is_dynamic(d)) own[d] = 0;
      }
      const Index source = OperandIndex(instruction, 0, own).index;
      pool_.RequestCuts(source);
      return Visit(instruction.operand(0), source);
    }
    switch (opcode) {
      case Opcode::kParameter:
        return {Load(static_cast<int>(instruction.get<ParameterNumber>().number), index)};
      case Opcode::kConstant:
        if (instruction.shape().element_count() != 1) return Fail("it holds a table of constants");
        return {ScalarConstant(graph_, instruction.get<ConstantValue>().literal)};
      case Opcode::kIota:
        return {Convert(graph_, {IndexValue(index[instruction.dimensions()[0]])}, ElementType::kS32,
                        instruction.type())};
      case Opcode::kGetTupleElement:
        if (instruction.operand(0).opcode() == Opcode::kParameter) return Fail("it takes a tuple");
        return {Visit(instruction.operand(0), index)[instruction.get<TupleIndex>().index]};
      case Opcode::kPad:
        return {Guarded(instruction.operand(0), OperandIndex(instruction, 0, index),
                        One(instruction.operand(1), {}))};
      case Opcode::kConcatenate:
        return {Concatenate(instruction, index)};
      case Opcode::kDynamicSlice:
        return Visit(instruction.operand(0), Offset(index, instruction, 1, instruction.shape()));
      case Opcode::kGather:
        return {Gather(instruction, index)};
      case Opcode::kReduce:
        return Reduce(instruction, index);
      case Opcode::kReduceWindow:
        return ReduceWindow(instruction, index);
      case Opcode::kDot:
      case Opcode::kConvolution:
        return {Contract(instruction, index)};
      default:
        if (!HasVectorForm(instruction)) return Fail(absl::StrCat("it holds a ", Name(opcode)));
        return {Arithmetic(instruction, index)};
    }
  }

  Words Arithmetic(const Instruction& instruction, const Index& index) {
    WordsList operands;
    for (const Instruction* operand : instruction.operands()) {
      operands.push_back(One(*operand, operand->shape().rank() == 0 ? Index{} : index));
      if (NodeId& low = operands.back().low; !graph_.options.rounds_as_written &&
                                             IsNarrowedOnlyToAdd(*operand) &&
                                             graph_[low].Is(VectorOp::kRoundToBf16))
        low = graph_[low].operands[0];
    }
    // A slice has no more bits than a bf16, and saying so spares its rounding.
    if (SlicingRoleOf(instruction) == SlicingRole::kCut && instruction.type() == ElementType::kBf16)
      operands[0].low = graph_.Op(VectorOp::kAnd, {operands[0].low, graph_.Bits(0xffff0000)});
    const Words value = Elementwise(graph_, instruction, operands);
    // A partial sum that comes from memory is no slice, and leaves the product to the vector unit.
    if (SlicingRoleOf(instruction) == SlicingRole::kSum && operands.size() == 2 &&
        (slices_.contains(operands[0].low) || IsWidenedSlice(instruction.operand(0)))) {
      NodeList slices = SlicesOf(operands[0].low);
      slices.push_back(Exactly(graph_, operands[1].low, ElementType::kBf16));
      slices_[value.low] = std::move(slices);
    }
    if (instruction.type() == ElementType::kBf16 && IsSharedWithReduce(instruction))
      return {Exactly(graph_, value.low, ElementType::kBf16)};
    return value;
  }

  Words Load(int tensor, const Index& index, const std::vector<Constraint>& constraints = {}) {
    const ElementType type = graph_.tensors[tensor].type();
    const NodeId low = graph_.Load({tensor, index, 0, constraints});
    if (IsWide(type)) return {low, graph_.Load({tensor, index, 1, constraints})};
    return {IsSignedInteger(type) ? Normalize(graph_, low, type) : low};
  }

  // Only the reader and the writer see what they have looked up.
  NodeId IndexValue(const IndexExpr& expr) {
    bool is_looked_up = false;
    expr.ForEachTerm(
        [&](const IndexExpr::Term& t) { is_looked_up |= t.variable >= kMaxVariables; });
    if (is_looked_up) Fail("it computes with an address that it has looked up");
    return is_looked_up ? graph_.Int(0) : graph_.IndexValue(expr);
  }

  NodeId Holds(const std::vector<Constraint>& constraints) {
    NodeId all = kNoNode;
    for (const Constraint& constraint : constraints) {
      if (constraint.NeverHolds()) return graph_.Int(0);
      if (constraint.AlwaysHolds()) continue;
      const NodeId holds = graph_.Op(VectorOp::kUintLess,
                                     {IndexValue(constraint.value), graph_.Int(constraint.size)});
      all = all == kNoNode ? holds : graph_.Op(VectorOp::kAnd, {all, holds});
    }
    return all == kNoNode ? graph_.Int(1) : all;
  }

  // The element at `source`, or `otherwise` where its constraints fail.
  Words Guarded(const Instruction& operand, const GuardedIndex& source, Words otherwise) {
    if (std::ranges::any_of(source.constraints, &Constraint::NeverHolds)) return otherwise;
    return Guard(One(operand, source.index), operand.type(), source, otherwise);
  }

  Words Guard(Words value, ElementType type, const GuardedIndex& source, Words otherwise) {
    if (source.constraints.empty()) return value;
    const std::optional<uint32_t> fill = graph_.ConstantOf(otherwise.low);
    if (graph_[value.low].kind == Kind::kLoad && value.high == kNoNode && fill) {
      Access access = graph_.access(value.low);
      // The reader can fill in the constant, if the tensor's format holds it.
      const bool fits = graph_[value.low].format == WordFormat(type) || *fill == 0;
      if (fits && access.fill.value_or(*fill) == *fill) {
        access.constraints.insert(access.constraints.end(), source.constraints.begin(),
                                  source.constraints.end());
        access.fill = fill;
        return {graph_.Load(std::move(access))};
      }
    }
    return Select(graph_, Holds(source.constraints), value, otherwise);
  }

  Words Concatenate(const Instruction& concatenate, const Index& index) {
    std::optional<Words> value;
    for (int64_t i = concatenate.operand_count(); i-- > 0;) {
      const GuardedIndex part = OperandIndex(concatenate, i, index);
      if (part.constraints[0].NeverHolds()) continue;
      const Words own = One(concatenate.operand(i), part.index);
      value = value ? Select(graph_, Holds(part.constraints), own, *value) : own;
    }
    return value.value_or(ZeroOf(graph_, concatenate.type()));
  }

  // The integer `value`, clamped, as part of an address.
  IndexExpr Address(NodeId value, int64_t low, int64_t high) {
    if (const std::optional<uint32_t> bits = graph_.ConstantOf(value)) {
      return std::clamp<int64_t>(static_cast<int32_t>(*bits), low, high);
    }
    if (graph_[value].kind == Kind::kLoad) {
      const Access& access = graph_.access(value);
      if (!access.fill && graph_.tensors[access.tensor].type() == ElementType::kS32) {
        return graph_.LookUp({access, low, high - low + 1});
      }
    }
    Fail("it computes an index and then reads with it");
    return low;
  }

  // `index` within the window whose corner is given by the operands from `first_start` on.
  Index Offset(Index index, const Instruction& user, int64_t first_start, const Shape& window) {
    for (int64_t d = 0; d < window.rank(); ++d) {
      const int64_t slack = user.operand(0).shape().dim(d) - window.dim(d);
      if (slack > 0)
        index[d] = index[d] + Address(One(user.operand(first_start + d), {}).low, 0, slack);
    }
    return index;
  }

  Words Gather(const Instruction& gather, const Index& index) {
    IndirectIndex source = GatherIndex(gather, index);
    for (const IndirectIndex::Start& start : source.starts) {
      const int64_t slack = gather.operand(0).shape().dim(start.operand_dim) - start.window;
      IndexExpr& position = source.offsets[start.operand_dim];
      if (slack > 0)
        position = position + Address(One(gather.operand(1), start.in_indices).low, 0, slack);
    }
    return One(gather.operand(0), source.offsets);
  }

  void RequireParameter(const Instruction& updated) {
    if (updated.opcode() != Opcode::kParameter)
      Fail("it computes the array that it updates in place");
  }

  void UpdateSlice(const Instruction& root) {
    RequireParameter(root.operand(0));
    const Instruction& update = root.operand(1);
    const Index index = pool_.Fresh(kResultSite, update.shape()).index;
    const Words value = One(update, index);
    StoreResult(0, Offset(index, root, 2, update.shape()), value);
  }

  void Scatter(const Instruction& root) {
    const int inputs = static_cast<int>(root.operand_count() / 2);
    const Index index = pool_.Fresh(kResultSite, root.operand(inputs + 1).shape()).index;
    IndirectIndex target = ScatterIndex(root, index);
    const bool may_collide = !root.get<ScatterDimensions>().unique_indices;
    const VarSet distinct = VariablesOf(target.offsets);
    for (const int v : Members(VariablesOf(index) & ~distinct)) {
      graph_.variables[v].serial = graph_.variables[v].one_core = may_collide;
    }
    std::vector<Constraint> inside;
    for (const IndirectIndex::Start& start : target.starts) {
      const int64_t slack = root.operand(0).shape().dim(start.operand_dim) - start.window;
      // One value past each end stands for all that are out of range: their windows are dropped.
      const IndexExpr corner =
          Address(One(root.operand(inputs), start.in_indices).low, -1, slack + 1);
      inside.push_back({corner, slack + 1});
      IndexExpr& position = target.offsets[start.operand_dim];
      for (const int v : Members(graph_.VariablesOf(position)))
        graph_.variables[v].one_core = may_collide;
      position = position + corner;
    }
    if (!Includes(VariablesOf(target.offsets), VariablesOf(index))) {
      Fail("several updates go to one known place");
    }
    WordsList arguments;
    for (int i = 0; i < inputs; ++i) {
      RequireParameter(root.operand(i));
      arguments.push_back(Load(ResultTensor(i), target.offsets, inside));
    }
    for (int i = 0; i < inputs; ++i) arguments.push_back(One(root.operand(inputs + 1 + i), index));
    for (int i = 0; const Words& value : ApplyToLanes(graph_, root.callee(), arguments))
      StoreResult(i++, target.offsets, value, inside);
    for (Store& store : graph_.stores) store.may_collide = may_collide;
  }

  VariablePool::Range Bind(const Instruction& reduction, const Shape& space, const Index& index) {
    return pool_.Bind(reduction.id(), space, VariablesOf(index));
  }

  WordsList Reduce(const Instruction& reduce, const Index& index) {
    const Shape& input = reduce.operand(0).shape();
    Dims reduced = reduce.dimensions();
    std::ranges::sort(reduced);
    Shape space = Space(input, reduced);
    for (int64_t i = 1; i < reduce.operand_count() / 2; ++i)
      AlsoDynamicAs(Space(reduce.operand(i).shape(), reduced), space);
    const VariablePool::Range range = Bind(reduce, space, index);
    GuardedIndex source{Index(input.rank())};
    for (size_t i = 0; const int64_t d : reduced) source.index[d] = range.index[i++];
    for (size_t i = 0; const int64_t d : OtherDims(input.rank(), reduced))
      source.index[d] = index[i++];
    return Combine(reduce, source, range.variables);
  }

  WordsList ReduceWindow(const Instruction& reduce, const Index& index) {
    const std::vector<WindowDimension>& window = reduce.get<Window>().dims;
    Dims sizes;
    for (const WindowDimension& dimension : window) sizes.push_back(dimension.size);
    const VariablePool::Range taps = pool_.Fresh(reduce.id(), Shape(ElementType::kS32, sizes));
    GuardedIndex source;
    for (size_t d = 0; d < window.size(); ++d) {
      AppendWindowPosition(window[d], reduce.operand(0).shape().dim(d), index[d], taps.index[d],
                           source);
    }
    return Combine(reduce, source, taps.variables);
  }

  bool IsEmpty(VarSet variables) const {
    return std::ranges::any_of(Members(variables),
                               [&](int v) { return graph_.variables[v].size == 0; });
  }

  // Reduces the elements at `source` over `bound`.
  WordsList Combine(const Instruction& reduce, const GuardedIndex& source, VarSet bound) {
    const int64_t inputs = reduce.operand_count() / 2;
    WordsList initial;
    for (int64_t i = 0; i < inputs; ++i) initial.push_back(One(reduce.operand(inputs + i), {}));
    if (IsEmpty(bound)) return initial;
    const ElementType type = FirstArray(reduce).type();
    const std::optional<Opcode> opcode = PlainReducer(reduce.callee());
    // A window's padding counts for nothing, and the initial value counts once, whatever it is.
    const std::optional<Words> padding =
        opcode ? Neutral(graph_, *opcode, type, initial[0]) : std::nullopt;
    WordsList elements;
    for (int64_t i = 0; i < inputs; ++i)
      elements.push_back(Guarded(reduce.operand(i), source, padding.value_or(initial[i])));

    const std::optional<VectorOp> op = opcode ? CombinerFor(*opcode, type) : std::nullopt;
    if (!op) {
      return ReduceInOrder(graph_, initial, bound, [&](WordsList state) {
        state.insert(state.end(), elements.begin(), elements.end());
        WordsList next = ApplyToLanes(graph_, reduce.callee(), state);
        for (int64_t i = 0; i < inputs && !padding && !source.constraints.empty(); ++i)
          next[i] = Select(graph_, Holds(source.constraints), next[i], state[i]);
        return next;
      });
    }
    const Words total = {graph_.Reduce(*op, elements[0].low, bound, bound)};
    if (graph_.ConstantOf(initial[0].low) == IdentityOf(*op))
      return {{Normalize(graph_, total.low, type)}};
    return {Binary(graph_, *opcode, type, initial[0], total)};
  }

  // The largest first. A value that is no sum of slices is its own.
  NodeList SlicesOf(NodeId value) {
    const auto found = slices_.find(value);
    return found != slices_.end() ? found->second
                                  : NodeList{Exactly(graph_, value, ElementType::kBf16)};
  }

  // Those whose products matter, the least first. None unless both factors are sliced.
  NodeList PairsOfSlices(const Instruction& lhs, const GuardedIndex& source, NodeId rhs) {
    if (!slices_.contains(rhs) || std::ranges::any_of(source.constraints, &Constraint::NeverHolds))
      return {};
    NodeList left = SlicesOf(One(lhs, source.index).low);
    const NodeList right = SlicesOf(rhs);
    if (left.size() == 1) return {};
    for (NodeId& slice : left)
      slice = Guard({slice}, ElementType::kBf16, source, {graph_.Float(0)}).low;
    NodeList pairs;
    for (size_t order = std::max(left.size(), right.size()); order-- > 0;) {
      for (size_t i = 0; i <= order && i < left.size(); ++i) {
        if (order - i < right.size()) pairs.insert(pairs.end(), {left[i], right[order - i]});
      }
    }
    return pairs;
  }

  Words Contract(const Instruction& product, const Index& index) {
    const auto* dot = product.attributes_if<DotDimensions>();
    Shape space = dot != nullptr ? Space(product.operand(0).shape(), dot->lhs_contracting)
                                 : Shape(product.type(), ContractedSizes(product));
    if (dot != nullptr)
      AlsoDynamicAs(Space(product.operand(1).shape(), dot->rhs_contracting), space);
    const VariablePool::Range range = Bind(product, space, index);
    const ElementType type = product.type();
    const Words zero = ZeroOf(graph_, type);
    if (IsEmpty(range.variables)) return zero;

    const FactorIndices factors = FactorsOf(product, index, range.index);
    pool_.RequestCuts(factors.lhs.index);
    const Instruction& lhs = product.operand(0);
    const Instruction& rhs = product.operand(1);
    Words a = Guarded(lhs, factors.lhs, ZeroOf(graph_, lhs.type()));
    Words b = One(rhs, factors.rhs);
    if (IsFloat(type) && IsFloat(lhs.type()) && IsFloat(rhs.type())) {
      const bool has_f32 = lhs.type() == ElementType::kF32 || rhs.type() == ElementType::kF32;
      const NodeList pairs = PairsOfSlices(lhs, factors.lhs, b.low);
      const NodeId sum =
          graph_.Add({.kind = Kind::kContract,
                      .factors = !pairs.empty() ? Factors::kSlices
                                 : has_f32      ? Factors::kF32
                                                : Factors::kNarrow,
                      .rounding = RoundingOf(product),
                      .operands = pairs.empty() ? NodeList{Exactly(graph_, a.low, lhs.type()),
                                                           Exactly(graph_, b.low, rhs.type())}
                                                : pairs,
                      .bound = range.variables,
                      .settles = range.variables});
      return {Normalize(graph_, sum, type)};
    }
    a = Convert(graph_, a, lhs.type(), type);
    b = Convert(graph_, b, rhs.type(), type);
    const Words term = Binary(graph_, Opcode::kMultiply, type, a, b);
    if (const std::optional<VectorOp> op = CombinerFor(Opcode::kAdd, type)) {
      return {
          Normalize(graph_, graph_.Reduce(*op, term.low, range.variables, range.variables), type)};
    }
    return ReduceInOrder(graph_, {zero}, range.variables, [&](WordsList sum) {
      return WordsList{Binary(graph_, Opcode::kAdd, type, sum[0], term)};
    })[0];
  }

  const Computation& body_;
  Graph graph_;
  VariablePool pool_;
  absl::Status failure_;
  absl::flat_hash_map<std::pair<const Instruction*, Index>, WordsList> known_;
  absl::flat_hash_map<NodeId, NodeList> slices_;              // By their sum.
  std::vector<std::pair<const Instruction*, Index>> visits_;  // In order, for determinism.
};

absl::StatusOr<Graph> BuildFrom(const Computation& body, const GraphOptions& options,
                                size_t leader) {
  VariablePool::Cuts cuts;
  for (int attempt = 1;; ++attempt) {
    GraphBuilder builder(body, options, cuts);
    builder.Build(leader);
    if (!builder.wants_another_attempt() || attempt == kMostAttempts)
      return std::move(builder).Finish();
  }
}

}  // namespace

absl::StatusOr<Graph> BuildGraph(const Computation& body, const GraphOptions& options) {
  if (body.instruction_count() > kMostInstructions)
    return absl::UnimplementedError("it is too long");
  const Instruction& root = body.root();
  if (root.opcode() != Opcode::kTuple) return BuildFrom(body, options, 0);
  // A later result is more likely to pass through the others.
  absl::StatusOr<Graph> graph = absl::UnimplementedError("it has no results");
  for (size_t leader = root.operand_count(); leader-- > 0 && !graph.ok();)
    graph = BuildFrom(body, options, leader);
  return graph;
}

}  // namespace tilewright::tensix
