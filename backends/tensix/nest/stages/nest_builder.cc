#include "backends/tensix/nest/stages/nest_builder.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "backends/tensix/nest/costs.h"
#include "backends/tensix/nest/stages/collisions.h"
#include "backends/tensix/nest/stages/epilogue.h"
#include "backends/tensix/nest/stages/holding.h"
#include "backends/tensix/nest/stages/matrix_sums.h"
#include "backends/tensix/nest/stages/vector_stages.h"
#include "backends/tensix/vector/assembler.h"
#include "backends/tensix/vector/lane_reduction.h"
#include "backends/tensix/vector/library.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

using Kind = GraphNode::Kind;
using Phase = Stage::Phase;
using Source = Value::Source;

// A stage whose own loops have this many steps pairs tiles along those alone.
constexpr int64_t kLongInnerLoop = 4;
// Each pairing is compiled to be priced, and the best is nearly always one of the innermost two.
constexpr size_t kMostPairingsTried = 2;
// A stage of its own for a broadcast pays once it spares this many.
constexpr int64_t kUsesWorthBroadcasting = 16;
// In the choice of a stage's orientation, a matrix counts for this many vectors.
constexpr int kVotesOfMatrix = 16;

// Beyond this, a second tile shares too little of a formula's cost to be worth its code.
constexpr double kMostCyclesToPair = 1200;

// Decoding an f16 again would cost more than the room that it saves.
DataFormat HeldFormat(const GraphNode& node) {
  return node.format == DataFormat::kF16 ? DataFormat::kF32 : node.format;
}

// The packer rounds ties away from zero, and loses a NaN. The contract allows that where the matrix
// unit could have been the one to see the value.
bool MayLeaveToPacker(const Graph& graph, NodeId id) {
  const GraphNode& node = graph[id];
  const bool is_sum_or_product = node.Is(VectorFunction::kGelu) ||
                                 (node.op >= VectorOp::kAdd && node.op <= VectorOp::kMultiplyAdd);
  return node.follows_product && (is_sum_or_product || !node.range.may_be_nan);
}

// The bf16 of a minimum with a positive constant that the packer can apply, or else 0.
uint16_t CeilingOf(const Graph& graph, NodeId id) {
  if (!graph[id].Is(VectorOp::kMinimum)) return 0;
  const uint32_t bits = graph.ConstantOf(graph[id].operands[1]).value_or(0);
  const auto value = std::bit_cast<float>(bits);
  return (bits & 0xffff) == 0 && value > 0 && std::isnormal(value) ? bits >> 16 : 0;
}

// Of a routine that is too short to run out of registers.
VectorRoutine Assembled(const lanes::Code& code) { return lanes::Assemble(code, 0)->routine; }

// Works back from the stores. Each stage is appended after those whose values it reads.
class NestBuilder {
 public:
  NestBuilder(const Graph& graph, Holding holding, bool full_sync)
      : nest_{graph, SharedLoops(graph), {}, {}, full_sync},
        cuts_(CutIntoStages(graph, nest_.shared, holding, nest_.dst_slots() / 2)) {}

  std::optional<Nest> Build() && {
    Graph& g = graph();
    for (const Carry& carry : g.carried.carries) InitializeStage(carry);
    for (const Carry& carry : g.carried.carries) {
      Stage stage = MapLike(value_of_[carry.state], carry.next);
      stage.results = {value_of_[carry.state]};
      Append(std::move(stage), Phase::kUpdate);
    }
    for (size_t i = 0; i < g.stores.size(); ++i) StoreStage(static_cast<int>(i));
    if (failed_) return std::nullopt;
    ShortenMapsOfVectors(nest_);
    FindEpilogues(nest_);
    return std::move(nest_);
  }

 private:
  struct Sides {
    int row = kNoVariable;
    int column = kNoVariable;
  };

  Graph& graph() { return nest_.graph; }
  bool IsHeld(NodeId id) const { return std::cmp_less(id, cuts_.held.size()) && cuts_.held[id]; }
  bool IsInL1(NodeId id) {
    return IsHeld(id) || graph()[id].kind == Kind::kLoad || graph()[id].kind == Kind::kCarried ||
           value_of_.contains(id);
  }

  VarList Ordered(VarSet loops, Sides sides) {
    VarList order = Members(loops & ~Only(sides.row) & ~Only(sides.column));
    std::ranges::stable_partition(order, [&](int v) { return !graph().variables[v].tiled; });
    for (const int side : {sides.row, sides.column}) {
      if (Has(loops, side)) order.push_back(side);
    }
    return order;
  }

  int AddValue(Source source, NodeId id, Sides sides) {
    const GraphNode& node = graph()[id];
    Value value{source, id, node.free, Ordered(node.free, sides)};
    value.row = Has(node.free, sides.row) ? sides.row : kNoVariable;
    value.column = Has(node.free, sides.column) ? sides.column : kNoVariable;
    value.replicated = source != Source::kInput && node.kind != Kind::kContract;
    value.format = source == Source::kInput ? node.format : HeldFormat(node);
    nest_.values.push_back(std::move(value));
    return static_cast<int>(nest_.values.size()) - 1;
  }

  // Makes the value, and the stages behind it, when it is first needed.
  int ValueOf(NodeId id) {
    if (auto it = value_of_.find(id); it != value_of_.end()) return it->second;
    const GraphNode node = graph()[id];
    if (node.kind == Kind::kCarried) return ValueOf(node.operands[0]);
    if (node.kind == Kind::kLoad) {
      const TileAccess access = ChooseTileAccess(graph(), graph().access(id), /*is_store=*/false);
      value_of_[id] = AddValue(Source::kInput, id, {access.row, access.column});
      nest_.values.back().access = access;
      nest_.values.back().slides = FindSlides(graph(), graph().access(id));
    } else if (node.kind == Kind::kContract) {
      ContractStage(id);
    } else if (node.is_reduction()) {
      ReduceStage(cuts_.siblings[id]);
    } else {
      const Sides sides = NaturalSides({id}, node.free, id);
      Stage stage = Map(id, node.free, sides, HeldFormat(node), id);
      stage.results = {value_of_[id] = AddValue(Source::kStage, id, sides)};
      Append(std::move(stage));
    }
    return value_of_[id];
  }

  // The orientation in which the formula's largest operand needs no transpose.
  Sides NaturalSides(NodeList pending, VarSet loops, NodeId computed = kNoNode) {
    const VarList lanes = graph().TileSides(loops);
    int votes = 0;
    std::set<NodeId> seen;
    while (!pending.empty()) {
      const NodeId id = pending.back();
      pending.pop_back();
      if (!seen.insert(id).second) continue;
      if (id == computed || !IsInL1(id)) {
        pending.insert(pending.end(), graph()[id].operands.begin(), graph()[id].operands.end());
        continue;
      }
      const int index = ValueOf(id);
      const Value& value = nest_.values[index];
      const int side_count = std::popcount(Only(value.row) | Only(value.column));
      const int weight = side_count == 2 ? kVotesOfMatrix : side_count;
      votes += NeedsTranspose(value, {lanes[0], lanes[1]}) ? -weight : weight;
    }
    return votes >= 0 ? Sides{lanes[0], lanes[1]} : Sides{lanes[1], lanes[0]};
  }

  // Makes the stages behind what the formulas read. That may add nodes, which must not happen while
  // a body is being compiled.
  void MakeOperands(const NodeList& results, NodeId computed) {
    NaturalSides(results, /*loops=*/0, computed);
  }

  static bool NeedsTranspose(const Value& value, Sides sides) {
    return (value.row >= 0 && value.row != sides.row) ||
           (value.column >= 0 && value.column != sides.column);
  }

  static bool IsInStrips(const Value& value) {
    return value.access.mode == TileAccess::Mode::kStrips;
  }

  // The unpacker cannot transpose while it tilizes.
  void MakeTransposable(Value& value) {
    if (IsInStrips(value))
      value.access = ByFaceRows(graph(), graph().access(value.node), value.row, value.column);
  }

  Body::Copy Copy(int index, Sides sides) const {
    const Value& value = nest_.values[index];
    Body::Copy copy{.value = index,
                    .transpose = NeedsTranspose(value, sides),
                    .format = value.format,
                    .tilizes = IsInStrips(value)};
    if (!value.replicated && value.row < 0)
      copy.broadcast = value.column < 0 ? Broadcast::kFirstElement : Broadcast::kFirstRow;
    if (!value.replicated && value.row >= 0 && value.column < 0)
      copy.broadcast = Broadcast::kFirstColumn;
    return copy;
  }

  // Broadcasting a 32-bit row over a tile takes longer than fetching the tile, so one that a stage
  // needs again and again is broadcast once.
  int BroadcastOnce(int index, Sides sides, VarSet loops) {
    const NodeId id = nest_.values[index].node;
    const GraphNode node = graph()[id];
    const bool has_words = node.format == DataFormat::kF32 || node.format == DataFormat::kU32;
    if (node.kind != Kind::kLoad || !has_words ||
        Copy(index, sides).broadcast == Broadcast::kNone || !Includes(nest_.shared, node.free) ||
        graph().Steps(loops & ~node.free) < kUsesWorthBroadcasting) {
      return index;
    }
    if (!broadcast_of_.contains(id)) {
      Stage stage = Map(id, node.free, sides, node.format);
      stage.results = {broadcast_of_[id] = AddValue(Source::kStage, id, sides)};
      Append(std::move(stage));
    }
    return broadcast_of_[id];
  }

  // `computed` is the held node that this formula makes, if any.
  TileCode Compile(const NodeList& results, const NodeList& states, Sides sides, Stage& stage,
                   NodeId computed = kNoNode, const VarList& pairings = {},
                   DataFormat encoding = DataFormat::kF32) {
    MakeOperands(results, computed);
    auto look = [&](NodeId id) -> std::optional<Body::Copy> {
      if (id == computed || !IsInL1(id)) return std::nullopt;
      return Copy(ValueOf(id), sides);
    };
    bool has_dropped_mask = false;
    const auto rewritten = [&](bool at_edge) {
      MatrixSums sums(graph(), look, at_edge);
      NodeList nodes;
      for (const NodeId result : results) nodes.push_back(sums.Rewrite(result));
      has_dropped_mask |= sums.dropped_mask();
      if (sums.zero()) ValueOf(*sums.zero());
      if (nodes != results) MakeOperands(nodes, computed);
      return nodes;
    };
    const NodeList interior = rewritten(false);
    const NodeList masked = has_dropped_mask ? rewritten(true) : interior;
    auto fetch = [&](NodeId id) -> std::optional<Body::Copy> {
      if (id == computed || !IsInL1(id)) return std::nullopt;
      const int index = BroadcastOnce(ValueOf(id), sides, stage.loops());
      if (NeedsTranspose(nest_.values[index], sides)) MakeTransposable(nest_.values[index]);
      AddRead(stage, index, graph()[id].kind == Kind::kCarried ? Phase::kAfter : PhaseOf(index));
      return Copy(index, sides);
    };
    const NodeId first = stage.map() != nullptr ? last_sums_ : kNoNode;
    const auto cycles_for_a_tile = [&](const Body& body, int tiles) {
      return TimeOf(
                 *graph().options.device, body,
                 {states.empty() ? std::optional(encoding) : std::nullopt, tiles, nest_.full_sync},
                 [](const Body::Copy& copy) { return copy.format; })
          .cycles();
    };
    const auto try_compile = [&](bool at_edge, int paired_along) {
      std::optional<Body> body =
          CompileBody(graph(), {at_edge ? masked : interior, states, encoding, sides.row,
                                nest_.dst_slots(), at_edge, paired_along, fetch, first});
      if (!body || !states.empty() || !body->ends_in_routine()) return body;
      const int tiles = paired_along < 0 ? 1 : 2;
      const double on_math = cycles_for_a_tile(*body, tiles);
      body->prefers_pack_thread = true;
      const double on_pack = cycles_for_a_tile(*body, tiles);
      body->prefers_pack_thread = on_pack < on_math;
      return body;
    };
    const auto compile = [&](bool at_edge) {
      std::optional<Body> body = try_compile(at_edge, kNoVariable);
      failed_ |= !body;
      return std::move(body).value_or(Body{});
    };
    TileCode tile_code{.interior = compile(false),
                       .packing = lanes::PackingFor(encoding),
                       .row = sides.row,
                       .column = sides.column};
    if (!tile_code.interior.edges.empty() || has_dropped_mask) tile_code.at_edge = compile(true);
    double fewest = cycles_for_a_tile(tile_code.interior, 1);
    if (fewest > kMostCyclesToPair) return tile_code;
    for (const int v : pairings) {
      if (failed_ || graph().variables[v].steps() < 2) continue;
      std::optional<Body> pair = try_compile(/*at_edge=*/false, v);
      if (!pair) continue;
      const double cycles = cycles_for_a_tile(*pair, 2);
      if (cycles >= fewest) continue;
      fewest = cycles;
      tile_code.pair = std::move(pair);
      tile_code.paired_along = v;
    }
    return tile_code;
  }

  // A stage runs no earlier than the phase in which what it reads is ready.
  static void AddRead(Stage& stage, int value, Phase ready) {
    if (std::ranges::count(stage.reads, value) == 0) stage.reads.push_back(value);
    stage.phase = std::max(stage.phase, ready);
  }

  Phase PhaseOf(int value) const {
    if (nest_.values[value].source == Source::kCarry) return Phase::kInside;
    const auto it = phase_of_.find(value);
    return it == phase_of_.end() ? Phase::kOutside : it->second;
  }

  bool IsFactor(NodeId id) {
    for (NodeId user = id + 1; std::cmp_less(user, cuts_.held.size()); ++user) {
      if (IsHeld(user) && graph()[user].kind == Kind::kContract &&
          std::ranges::count(graph()[user].operands, id) > 0)
        return true;
    }
    return false;
  }

  // The result is rounded to the format anyway: by the packer, which can also apply a ReLU, or else
  // as it is encoded.
  TileCode PackedCode(NodeId result, VarSet loops, Sides sides, DataFormat format, Stage& stage,
                      NodeId computed) {
    auto ends_in = [&](VectorOp op) {
      return graph()[result].Is(op) && (result == computed || !IsInL1(result));
    };
    const bool feeds_matrix_unit =
        stage.contraction() != nullptr || (computed != kNoNode && IsFactor(computed));
    const auto packer_may_take = [&](NodeId id) {
      return !graph().options.rounds_as_written &&
             (feeds_matrix_unit || MayLeaveToPacker(graph(), id));
    };
    if (format == DataFormat::kBf16 && ends_in(VectorOp::kRoundToBf16))
      result = graph()[result].operands[0];
    bool is_relu = (format == DataFormat::kBf16 || format == DataFormat::kF32) &&
                   ends_in(VectorOp::kMaximum) &&
                   graph().ConstantOf(graph()[result].operands[1]) == 0U;
    uint16_t ceiling = 0;
    if (is_relu) {
      NodeId rectified = graph()[result].operands[0];
      if (format == DataFormat::kBf16 && !IsInL1(rectified))
        ceiling = CeilingOf(graph(), rectified);
      if (ceiling != 0) rectified = graph()[rectified].operands[0];
      is_relu = packer_may_take(rectified);
      if (is_relu) result = rectified;
    }
    const bool packer_rounds =
        format == DataFormat::kBf16 &&
        (is_relu || packer_may_take(result) ||
         (stage.output() != nullptr && graph().options.may_store_block_floats));
    // A core may get only one step of a shared loop. The innermost loop is tried first, and so wins
    // a tie.
    if (const VarSet own = loops & ~nest_.shared;
        stage.map() != nullptr && graph().Steps(own) >= kLongInnerLoop)
      loops = own;
    VarList pairings;
    for (const int v : std::views::reverse(stage.order)) {
      if (Has(loops, v) && pairings.size() < kMostPairingsTried) pairings.push_back(v);
    }
    TileCode tile_code = Compile({result}, {}, sides, stage, computed, pairings,
                                 packer_rounds ? DataFormat::kF32 : format);
    if (is_relu) {
      tile_code.packing = Packing::kRelu;
      tile_code.ceiling = ceiling;
    }
    return tile_code;
  }

  Stage Map(NodeId result, VarSet loops, Sides sides, DataFormat format, NodeId computed = kNoNode,
            std::optional<Output> output = {}) {
    Stage stage{.parallel = loops,
                .order = Ordered(loops, sides),
                .row = sides.row,
                .column = sides.column,
                .work = MapWork{.output = output}};
    std::get<MapWork>(stage.work).tile_code =
        PackedCode(result, loops, sides, format, stage, computed);
    return stage;
  }

  Stage MapLike(int value, NodeId result) {
    const Value like = nest_.values[value];  // A copy, since mapping adds values.
    return Map(result, like.loops, {like.row, like.column}, like.format);
  }

  void Append(Stage stage, std::optional<Phase> phase = {}) {
    if (Has(stage.loops(), graph().carried.variable)) stage.phase = Phase::kInside;
    stage.phase = phase.value_or(stage.phase);
    for (const int result : stage.results) phase_of_[result] = stage.phase;
    nest_.stages.push_back(std::move(stage));
  }

  void InitializeStage(const Carry& carry) {
    // The state takes the orientation of what a block adds to it, which comes last.
    const Sides sides =
        NaturalSides({graph()[carry.next].operands.back()}, graph()[carry.state].free);
    const int value = value_of_[carry.state] = AddValue(Source::kCarry, carry.state, sides);
    Stage stage = MapLike(value, carry.initial);
    stage.results = {value};
    Append(std::move(stage), Phase::kInitialize);
  }

  void StoreStage(int index) {
    const Store store = graph().stores[index];
    const TileAccess access = ChooseTileAccess(graph(), store.access, /*is_store=*/true);
    Append(Map(store.value, graph().VariablesOf(store.access) | graph()[store.value].free,
               {access.row, access.column}, WordFormat(graph().tensors[store.access.tensor].type()),
               kNoNode, Output{index, access}));
  }

  void ReduceStage(const NodeList& siblings) {
    Graph& g = graph();
    const GraphNode first = g[siblings[0]];
    Stage stage{.parallel = first.free, .reduced = first.bound, .settles = first.settles};
    ReductionWork& work = stage.work.emplace<ReductionWork>();
    NodeList states;
    NodeList initial;
    NodeList next;
    if (first.kind == Kind::kOrderedReduce) {
      const auto count = static_cast<std::ptrdiff_t>(first.operands.size() / 3);
      states.assign(first.operands.begin(), first.operands.begin() + count);
      initial.assign(first.operands.begin() + count, first.operands.end() - count);
      next.assign(first.operands.end() - count, first.operands.end());
    }
    for (const NodeId id : siblings) {
      const GraphNode node = g[id];
      work.combiners.push_back(node.kind == Kind::kReduce ? std::optional(node.op) : std::nullopt);
      if (node.kind == Kind::kOrderedReduce) continue;
      states.push_back(
          g.Add({.kind = Kind::kState,
                 .op = node.format == DataFormat::kBf16 ? VectorOp::kRoundToBf16 : VectorOp::kNone,
                 .state = g.size(),
                 .range = {.may_be_nan = node.range.may_be_nan}}));
      initial.push_back(g.Bits(IdentityOf(node.op)));
      const GraphNode term = g[node.operands[0]];
      const bool sums_products = node.op == VectorOp::kAdd && term.Is(VectorOp::kMultiply) &&
                                 !IsHeld(node.operands[0]) && !g.options.rounds_as_written;
      next.push_back(sums_products
                         ? g.Add({.kind = Kind::kVector,
                                  .op = VectorOp::kMultiplyAdd,
                                  .operands = {term.operands[0], term.operands[1], states.back()},
                                  .follows_product = term.follows_product})
                         : g.Op(node.op, {states.back(), node.operands[0]}));
    }
    const Sides sides = NaturalSides(next, stage.loops());
    stage.row = sides.row;
    stage.column = sides.column;
    stage.order = Ordered(stage.parallel, sides);
    for (const int v : Ordered(stage.reduced, sides)) stage.order.push_back(v);
    work.initial = Compile(initial, states, sides, stage).interior;
    work.next_states =
        Compile(next, states, sides, stage, kNoNode,
                first.kind == Kind::kReduce ? VarList{stage.order.back()} : VarList{});
    if (first.kind == Kind::kOrderedReduce && !failed_) {
      // Only the states that are wanted leave the loop.
      std::vector<int>& slots = work.next_states.interior.result_slots;
      slots.clear();
      for (const NodeId id : siblings) slots.push_back(g[id].state);
    }
    for (const NodeId id : siblings)
      stage.results.push_back(value_of_[id] = AddValue(Source::kStage, id, sides));
    for (int slot = 0; first.kind == Kind::kReduce && slot < std::ssize(siblings); ++slot)
      AddFinish(graph()[siblings[slot]], slot, stage);
    Append(std::move(stage));
  }

  void AddFinish(const GraphNode& reduce, int slot, Stage& stage) {
    std::vector<VectorRoutine>& finish = std::get<ReductionWork>(stage.work).finish;
    lanes::Facts facts = FactsOf(reduce);
    facts.range = {.may_be_nan = reduce.range.may_be_nan};
    const bool across = Has(stage.reduced, stage.column);
    const bool down = Has(stage.reduced, stage.row);
    lanes::LaneReduction reduction{graph().options.device->architecture, slot, reduce.op, facts,
                                   down ? DataFormat::kF32 : reduce.format};
    if (across) finish.push_back(reduction.AcrossColumns());
    reduction.format = reduce.format;
    if (down) finish.push_back(reduction.DownRows());
    if (across || down || reduce.format == DataFormat::kF32) return;
    lanes::Code code(reduction.architecture);
    code.Store(lanes::Encoded(code.Load(slot * kPassesPerTile).Assuming(facts), reduction.format),
               slot * kPassesPerTile, lanes::StoreFor(reduction.format));
    finish.push_back(Assembled(code));
  }

  // Whether the matrix unit can take the node as it lies in L1. Only its second operand can be
  // transposed on the way, and the chip's own f16 cannot share a kernel with bf16.
  bool IsReady(NodeId id, int inner, bool as_first) {
    if (!IsInL1(id) || !Has(graph()[id].free, inner) || graph()[id].format == DataFormat::kF16)
      return false;
    const int index = ValueOf(id);
    return !IsInStrips(nest_.values[index]) && (!as_first || nest_.values[index].column == inner);
  }

  // The value through which a product sees a factor: as it lies in L1, or else made by a prologue.
  int Factor(NodeId id, Sides sides, int inner, bool as_first, Stage& stage,
             std::map<NodeId, int>& made) {
    if (IsInL1(id) && graph()[id].kind == Kind::kLoad) {
      const int index = ValueOf(id);
      if (graph().variables[inner].ragged())
        nest_.values[index].cleared |= Only(inner) & nest_.values[index].loops;
    }
    if (IsReady(id, inner, as_first)) {
      const int index = ValueOf(id);
      Value& value = nest_.values[index];
      if (value.source == Source::kInput && !as_first) value.order = Ordered(value.loops, sides);
      AddRead(stage, index, PhaseOf(index));
      return index;
    }
    // A second factor is tilized as it lies, and transposed on its way to the product.
    if (!as_first && IsInL1(id) && IsInStrips(nest_.values[ValueOf(id)]) &&
        nest_.values[ValueOf(id)].column == inner)
      std::swap(sides.row, sides.column);
    if (!made.contains(id)) {
      const DataFormat format =
          graph()[id].format == DataFormat::kBf16 ? DataFormat::kBf16 : DataFormat::kF32;
      TileCode tile_code = PackedCode(id, graph()[id].free, sides, format, stage, kNoNode);
      std::get<ContractionWork>(stage.work)
          .prologues.push_back(
              {made[id] = AddValue(Source::kPrologue, id, sides), std::move(tile_code)});
      nest_.values.back().format = format;
    }
    return made[id];
  }

  void ContractStage(NodeId id) {
    const GraphNode node = graph()[id];
    const VarSet tiled = graph().tiled();
    const int inner = std::countr_zero(node.bound & tiled);
    auto outer_of = [&](int side) {
      const VarSet outer = graph()[node.operands[side]].free & tiled & ~node.bound;
      return outer == 0 ? kNoVariable : std::countr_zero(outer);
    };
    auto prologues_with = [&](int first) {
      const NodeId left = node.operands[first];
      const bool loses_strips = IsInL1(left) && IsInStrips(nest_.values[ValueOf(left)]) &&
                                nest_.values[ValueOf(left)].column != inner;
      return int{loses_strips} + int{!IsReady(left, inner, true)} +
             int{!IsReady(node.operands[1 - first], inner, false)};
    };
    // The transposed product may spare a transpose of an operand, but slices are cut for one side.
    const bool is_sliced = node.factors == Factors::kSlices;
    const int first = !is_sliced && prologues_with(1) < prologues_with(0) ? 1 : 0;
    const Sides sides{outer_of(first), outer_of(1 - first)};
    Stage stage{.parallel = node.free,
                .reduced = node.bound,
                .settles = node.settles,
                .order = Ordered(node.free, sides),
                .row = sides.row,
                .column = sides.column};
    for (const int v : Ordered(node.bound, {})) stage.order.push_back(v);
    ContractionWork& work = stage.work.emplace<ContractionWork>();
    work.is_rounded = node.format != DataFormat::kF32;
    std::array<std::map<NodeId, int>, 2> made;
    for (size_t pair = 0; pair < node.operands.size(); pair += 2) {
      const int a =
          Factor(node.operands[pair + first], {sides.row, inner}, inner, true, stage, made[0]);
      const int b = Factor(node.operands[pair + 1 - first], {inner, sides.column}, inner, false,
                           stage, made[1]);
      work.products.push_back({a, b, nest_.values[b].column == inner});
    }
    if (is_sliced) work.lesser_products = std::ssize(work.products) - kGreaterSlicePairs;
    for (const int read : stage.reads) nest_.values[read].feeds_product = true;
    stage.results = {value_of_[id] = AddValue(Source::kStage, id, sides)};
    // Along a side without a loop, the sums repeat if the factor on that side does.
    nest_.values.back().replicated =
        std::ranges::all_of(work.products, [&](const ContractionWork::Product& product) {
          return (sides.row >= 0 || nest_.values[product.a].replicated) &&
                 (sides.column >= 0 || nest_.values[product.b].replicated);
        });
    last_sums_ = work.is_rounded || is_sliced ? kNoNode : id;
    Append(std::move(stage));
  }

  Nest nest_;
  StageCuts cuts_;
  std::map<NodeId, int> value_of_;
  std::map<NodeId, int> broadcast_of_;
  std::map<int, Phase> phase_of_;
  NodeId last_sums_ = kNoNode;  // Of the latest product, if that could have an epilogue.
  bool failed_ = false;
};

}  // namespace

VectorRoutine CombiningRoutine(const Nest& nest, const Stage& stage, size_t number) {
  const Value& value = nest.values[stage.results[number]];
  lanes::Code code(nest.graph.options.device->architecture);
  const auto part = [&](int slot) {
    return lanes::Decoded(code.Load(slot * kPassesPerTile), value.format);
  };
  code.Store(
      lanes::Encoded(lanes::Apply(*stage.CombinerOf(number), {part(0), part(1)}), value.format), 0,
      lanes::StoreFor(value.format));
  return Assembled(code);
}

absl::StatusOr<Nest> BuildNest(const Graph& tiled, Holding holding) {
  for (const Store& store : tiled.stores) RETURN_IF_ERROR(CheckCollisions(tiled, store));
  for (const bool full_sync : {false, true}) {
    if (std::optional<Nest> nest = NestBuilder(tiled, holding, full_sync).Build())
      return *std::move(nest);
  }
  return absl::ResourceExhaustedError("it keeps more values at once than DST holds");
}

}  // namespace tilewright::tensix
