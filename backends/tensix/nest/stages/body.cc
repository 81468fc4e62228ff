#include "backends/tensix/nest/stages/body.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "backends/tensix/vector/assembler.h"
#include "backends/tensix/vector/library.h"
#include "backends/tensix/vector/routine_memory.h"

namespace tilewright::tensix {
namespace {

using Kind = GraphNode::Kind;
using Operation = Body::Operation;

// Names a value by its node, and by which tile of a pair it is for. The second tile's key follows
// the first's.
using Key = int32_t;
using Keys = absl::InlinedVector<Key, 3>;
constexpr Key kEmpty = -1;

Key KeyOf(NodeId node, int tile) { return 2 * node + tile; }
NodeId IdOf(Key key) { return key / 2; }
int TileOf(Key key) { return key % 2; }

bool HoldsFloat(const Graph& graph, NodeId id) {
  const GraphNode& node = graph[id];
  if (node.Is(VectorOp::kSelect))
    return HoldsFloat(graph, node.operands[1]) && HoldsFloat(graph, node.operands[2]);
  switch (node.kind) {
    case Kind::kConstant:  // As floats, small integers of either sign are subnormal or NaN.
      return node.format == DataFormat::kBf16 || std::isnormal(std::bit_cast<float>(node.bits));
    case Kind::kLoad:
      return IsFloat(node.format);
    case Kind::kVector:
    case Kind::kReduce:
      return GivesFloat(node.op);
    case Kind::kFunction:
      return IsOnFloats(node.function);
    case Kind::kAtEdge:
      return HoldsFloat(graph, node.operands[1]);
    default:
      return node.kind < Kind::kLane || node.kind == Kind::kAccumulate;
  }
}

// Whether a tile of this format is, once copied, what a result in that encoding has to be.
bool ServesAs(DataFormat format, DataFormat encoding) {
  const auto is_plain = [](DataFormat f) { return f == DataFormat::kF32 || f == DataFormat::kU32; };
  if (is_plain(encoding)) return is_plain(format) || format == DataFormat::kBf16;
  return format == encoding && lanes::PackingFor(format) == Packing::kRaw;
}

// Moves each operation up behind the last one with its setting, as far as its slot allows.
void GroupBySetting(std::vector<Operation>& operations) {
  for (auto last = operations.begin(); last != operations.end(); ++last) {
    uint32_t passed_slots = 0;
    for (auto next = last + 1;
         !last->is_routine() && next != operations.end() && !next->is_routine(); ++next) {
      if (next->setting() == last->setting() && (passed_slots >> next->slot & 1) == 0) {
        std::rotate(last + 1, next, next + 1);
        break;
      }
      passed_slots |= 1U << next->slot;
    }
  }
}

// A linear scan. A copy that finds no untouched slot ends the routine, and live values then wait in
// DST.
class BodyCompiler {
 public:
  // `in_small_routines` ends a routine after each operation, so that they share no values.
  BodyCompiler(const Graph& graph, const BodyRequest& request, bool in_small_routines)
      : graph_(graph),
        request_(request),
        in_small_routines_(in_small_routines),
        slots_(request.slots, kEmpty) {
    code_.emplace(graph.options.device->architecture);
    for (size_t i = 0; i < request.states.size() && i < slots_.size(); ++i)
      slots_[i] = KeyOf(request.states[i], 0);
  }

  bool lacked_registers() const { return lacked_registers_; }

  std::optional<Body> Run() {
    if (request_.states.size() >= slots_.size()) return std::nullopt;
    const int last_tile = request_.paired_along >= 0 ? 1 : 0;
    Keys results;
    for (int tile = request_.states.empty() ? 0 : last_tile; tile <= last_tile; ++tile) {
      for (const NodeId result : request_.results) results.push_back(Schedule(result, tile));
    }
    if (last_tile > 0 && request_.states.empty()) Interleave();
    for (int tile = 0; request_.first != kNoNode && tile <= last_tile; ++tile) {
      if (values_.contains(KeyOf(request_.first, tile))) Fetch(KeyOf(request_.first, tile));
    }
    for (const Key key : order_)
      NodeOf(key).kind == Kind::kAccumulate ? Accumulate(key) : Compute(key);
    if (request_.states.empty()) {
      StoreResults(results);
    } else {
      StoreStates(results);
    }
    CloseRoutine();
    if (failed_) return std::nullopt;
    GroupBySetting(body_.operations);
    return std::move(body_);
  }

 private:
  struct Value {
    std::optional<Body::Copy> copy;  // If it can be fetched from L1.
    Keys operands = {};
    int uses = 0;
  };
  using Vec = lanes::Vec;
  using Vecs = absl::InlinedVector<Vec, 3>;

  const GraphNode& NodeOf(Key key) const { return graph_[IdOf(key)]; }

  bool VariesByTile(NodeId id) {
    const GraphNode& node = graph_[id];
    if (node.kind == Kind::kLane) return false;
    if (Has(node.free, request_.paired_along) || std::ranges::count(request_.states, id) > 0)
      return true;
    return !request_.states.empty() && !node.is_reduction() &&
           std::ranges::any_of(node.operands, [&](NodeId operand) {
             return std::ranges::count(request_.states, operand) > 0;
           });
  }

  // Orders what a node needs, and returns the key that stands for it.
  Key Schedule(NodeId id, int tile) {
    const GraphNode& node = graph_[id];
    const int state = Find(request_.states, id);
    if (state >= 0 && tile == 1) return Schedule(request_.results[state], 0);
    if (!VariesByTile(id)) tile = 0;
    const Key key = KeyOf(id, tile);
    if (auto it = values_.find(key); it != values_.end()) {
      ++it->second.uses;
      return key;
    }
    Value value{state >= 0 ? std::nullopt : request_.fetch(id), {}, 1};
    if (value.copy) value.copy->tile = tile;
    if (!value.copy && node.kind == Kind::kAtEdge) {
      if (std::ranges::count(body_.edges, id) == 0) body_.edges.push_back(id);
      return Schedule(node.operands[request_.at_edge ? 1 : 0], tile);
    }
    if (!value.copy && !node.operands.empty()) {
      const NodeList operands = ScaledOperandOf(id).value_or(node.operands);
      // The longer chain goes first, while little else is live.
      absl::InlinedVector<size_t, 3> positions;
      for (size_t i = 0; i < operands.size(); ++i) positions.push_back(i);
      std::ranges::stable_sort(positions, std::greater(),
                               [&](size_t i) { return Height(operands[i]); });
      value.operands.resize(positions.size());
      for (const size_t i : positions) value.operands[i] = Schedule(operands[i], tile);
      order_.push_back(key);
    }
    values_.emplace(key, std::move(value));
    return key;
  }

  // A softmax's exponential takes a small constant factor of its operand for nothing.
  std::optional<NodeList> ScaledOperandOf(NodeId id) const {
    const GraphNode& node = graph_[id];
    if (node.kind != Kind::kFunction || node.leeway != Leeway::kRoughOfNegative)
      return std::nullopt;
    const GraphNode& product = graph_[node.operands[0]];
    if (!product.Is(VectorOp::kMultiply) || request_.fetch(node.operands[0])) return std::nullopt;
    const auto factor = std::bit_cast<float>(graph_.ConstantOf(product.operands[1]).value_or(0));
    if (factor > 0x1p-20F && factor <= 1) return product.operands;
    return std::nullopt;
  }

  // Puts each operation of the second tile right behind the same one of the first.
  void Interleave() {
    for (const Key key : std::exchange(order_, {})) {
      if (TileOf(key) == 1) continue;
      order_.push_back(key);
      if (values_.contains(key + 1)) order_.push_back(key + 1);
    }
  }

  int Height(NodeId id) {
    if (auto it = heights_.find(id); it != heights_.end()) return it->second;
    int height = 0;
    if (!graph_[id].is_reduction()) {
      for (const NodeId operand : graph_[id].operands)
        height = std::max(height, Height(operand) + 1);
    }
    return heights_[id] = height;
  }

  bool IsState(Key key) const { return std::ranges::count(request_.states, IdOf(key)) > 0; }
  bool IsImmediate(Key key) {
    return !values_[key].copy && NodeOf(key).operands.empty() && !IsState(key);
  }
  bool CanRecreate(Key key) { return values_[key].copy || IsImmediate(key); }
  bool IsPinned(Key key) const { return std::ranges::count(pinned_, key) > 0; }
  bool IsTouched(int slot) const { return (touched_ >> slot & 1) != 0; }
  void Pin(const Keys& keys) { pinned_ = keys; }

  template <typename Places, typename T>
  static int Find(const Places& places, const T& wanted) {
    const auto it = std::ranges::find(places, wanted);
    return it == places.end() ? -1 : static_cast<int>(it - places.begin());
  }

  int TakeSlot(Key key) {
    int slot = Find(slots_, kEmpty);
    for (size_t s = 0; slot < 0 && s < slots_.size(); ++s) {
      if (slots_[s] >= 0 && !IsPinned(slots_[s]) && CanRecreate(slots_[s]))
        slot = static_cast<int>(s);
    }
    failed_ |= slot < 0;
    slots_[std::max(slot, 0)] = key;
    return std::max(slot, 0);
  }

  void Store(Vec x, int slot, DataFormat encoding = DataFormat::kF32) {
    code_->Store(lanes::Encoded(x, encoding), slot * kPassesPerTile, lanes::StoreFor(encoding));
    touched_ |= 1U << slot;
    stored_ |= 1U << slot;
  }

  void Store(Key key, int slot, DataFormat encoding = DataFormat::kF32) {
    body_.needs_wide_dst |= !HoldsFloat(graph_, IdOf(key));
    Store(open_values_.at(key), slot, encoding);
  }

  void CloseRoutine() {
    uint32_t spare = stored_;
    for (int slot = 0; slot < request_.slots; ++slot)
      spare |= slots_[slot] == kEmpty ? 1U << slot : 0;
    if (stored_ != 0 && !failed_) {
      lanes::RoutineMemory* const memory = graph_.options.routines;
      std::optional<lanes::Assembled> assembled =
          memory != nullptr ? memory->Assemble(*code_, spare) : lanes::Assemble(*code_, spare);
      failed_ = lacked_registers_ = !assembled;
      if (!assembled) return;
      body_.needs_wide_dst |= assembled->spills;
      body_.operations.push_back({.kind = Operation::Kind::kRoutine,
                                  .routine = std::move(assembled->routine),
                                  .scalars = scalars_});
    }
    code_.emplace(graph_.options.device->architecture);
    open_values_.clear();
    scalars_.clear();
    touched_ = stored_ = 0;
  }

  void Flush() {
    for (const auto& [key, x] : open_values_) {
      if (values_[key].uses > 0 && !CanRecreate(key) && Find(slots_, key) < 0)
        Store(key, TakeSlot(key));
    }
    CloseRoutine();
  }

  // Copies run before the open routine, so they need a slot that it has left alone.
  int TakeUntouchedSlot(Key key) {
    int slot = 0;
    while (slot < request_.slots && (slots_[slot] != kEmpty || IsTouched(slot))) ++slot;
    if (slot == request_.slots) {
      Flush();
      slot = TakeSlot(key);
    }
    slots_[slot] = key;
    return slot;
  }

  int Fetch(Key key) {
    if (const int slot = Find(slots_, key); slot >= 0) return slot;
    const int slot = TakeUntouchedSlot(key);
    body_.operations.push_back({Operation::Kind::kCopy, slot, *values_[key].copy});
    return slot;
  }

  Vec Immediate(Key key) {
    const GraphNode& node = NodeOf(key);
    if (node.kind == Kind::kConstant) return lanes::Bits(node.bits);
    if (node.kind == Kind::kLane)
      return node.variable == request_.row ? code_->Row() : code_->Column();
    scalars_.push_back({IdOf(key), TileOf(key)});
    return code_->Scalar(static_cast<int>(scalars_.size()) - 1);
  }

  // As a value of the open routine.
  Vec Open(Key key) {
    if (const auto found = open_values_.find(key); found != open_values_.end())
      return found->second;
    if (IsImmediate(key)) return open_values_.emplace(key, Immediate(key)).first->second;
    const int slot = Find(slots_, key);
    failed_ |= slot < 0;
    touched_ |= 1U << std::max(slot, 0);
    Vec x = code_->Load(std::max(slot, 0) * kPassesPerTile);
    if (const std::optional<Body::Copy>& copy = values_[key].copy)
      x = lanes::Decoded(x, copy->format);
    return open_values_.emplace(key, x.Assuming(FactsOf(NodeOf(key)))).first->second;
  }

  Vecs OpenAll(const Keys& keys) {
    Pin(keys);
    if (scalars_.size() + keys.size() > kMaxRoutineScalars) Flush();
    // A fetch may end the routine, and so lose an operand that was only there.
    for (int round = 0; round < 2; ++round) {
      for (const Key key : keys) {
        if (values_[key].copy && !open_values_.contains(key)) Fetch(key);
      }
    }
    Vecs opened;
    for (const Key key : keys) opened.push_back(Open(key));
    return opened;
  }

  void Release(const Keys& keys) {
    for (const Key key : keys) {
      if (--values_[key].uses == 0 && !IsState(key)) std::ranges::replace(slots_, key, kEmpty);
    }
    Pin({});
  }

  void Compute(Key key) {
    const GraphNode& node = NodeOf(key);
    const Keys operands = values_[key].operands;
    const Vecs x = OpenAll(operands);
    Release(operands);
    const Vec result =
        node.kind == Kind::kVector ? lanes::Apply(node.op, x)
        : x.size() > node.operands.size()
            ? lanes::RoughExpOfNegative(x[0], std::bit_cast<float>(NodeOf(operands[1]).bits))
            : lanes::Apply(node.function, node.leeway, x);
    open_values_.emplace(key, result);
    if (in_small_routines_) Flush();
  }

  // Whether it needs no routine to become a result.
  bool IsFinished(Key key) {
    std::optional<Body::Copy>& copy = values_[key].copy;
    if (!copy) return Find(slots_, key) >= 0 && ServesAs(DataFormat::kF32, request_.encoding);
    if (!ServesAs(copy->format, request_.encoding)) return false;
    copy->is_raw = lanes::PackingFor(request_.encoding) == Packing::kRaw;
    return true;
  }

  void StoreResults(const Keys& results) {
    Pin(results);
    Keys unfinished;
    for (const Key key : results) {
      if (!IsFinished(key)) {
        if (Find(unfinished, key) < 0) unfinished.push_back(key);
      } else if (values_[key].copy) {
        Fetch(key);
      }
    }
    OpenAll(unfinished);
    Pin(results);
    for (const Key key : unfinished) {
      const int own = Find(slots_, key);
      Store(key, own >= 0 ? own : TakeSlot(key), request_.encoding);
    }
    for (const Key key : results) body_.result_slots.push_back(Find(slots_, key));
  }

  void StoreStates(const Keys& results) {
    Keys moved;
    for (int i = 0; i < std::ssize(results); ++i) {
      body_.result_slots.push_back(i);
      if (slots_[i] != results[i]) moved.push_back(results[i]);
    }
    const std::vector<Key> before = slots_;
    OpenAll(moved);
    Release(moved);
    for (int i = 0; i < std::ssize(results); ++i) {
      if (before[i] != results[i]) Store(results[i], i);
    }
  }

  // A slot for `key` that starts with `rest`, and that the open routine has left alone.
  int SlotToAddTo(Key rest, Key key) {
    Pin({rest});
    int slot = values_[rest].copy ? Fetch(rest) : Find(slots_, rest);
    if (slot < 0 || (!CanRecreate(rest) && values_[rest].uses > 1)) {
      Open(rest);
      slot = TakeSlot(key);
      Store(rest, slot);
    }
    slots_[slot] = key;
    if (IsTouched(slot)) {
      --values_[rest].uses;
      Flush();
      ++values_[rest].uses;
    }
    return slot;
  }

  void Accumulate(Key key) {
    const Keys operands = values_[key].operands;
    const VectorOp op = NodeOf(key).op;
    Operation operation{.kind = Operation::Kind::kOnMatrixUnit,
                        .copy = *values_[operands[0]].copy,
                        .second = *values_[operands[1]].copy};
    if (operands.size() == 2) {
      operation.op = op == VectorOp::kAdd ? Op::kAddTiles : Op::kSubtractTiles;
      operation.slot = TakeUntouchedSlot(key);
    } else {
      operation.op = op == VectorOp::kAdd ? Op::kAccumulateSums : Op::kAccumulateProducts;
      operation.slot = SlotToAddTo(operands[2], key);
    }
    Release(operands);
    body_.operations.push_back(std::move(operation));
  }

  const Graph& graph_;
  const BodyRequest& request_;
  bool in_small_routines_;
  absl::flat_hash_map<Key, Value> values_;
  absl::flat_hash_map<NodeId, int> heights_;
  std::vector<Key> order_;

  std::vector<Key> slots_;
  Keys pinned_;  // The operands of the moment, which must not be evicted.
  // The open routine.
  std::optional<lanes::Code> code_;
  std::map<Key, Vec> open_values_;
  std::vector<Body::Scalar> scalars_;
  uint32_t touched_ = 0;  // The slots that it reads or writes.
  uint32_t stored_ = 0;

  Body body_;
  bool failed_ = false;
  bool lacked_registers_ = false;
};

}  // namespace

std::optional<Body> CompileBody(const Graph& graph, const BodyRequest& request) {
  BodyCompiler first(graph, request, /*in_small_routines=*/false);
  std::optional<Body> body = first.Run();
  if (!first.lacked_registers() || request.paired_along >= 0) return body;
  return BodyCompiler(graph, request, /*in_small_routines=*/true).Run();
}

lanes::Facts FactsOf(const GraphNode& node) {
  return {.range = node.range,
          .is_bf16 = node.format == DataFormat::kBf16,
          .is_approximate = node.is_approximate};
}

}  // namespace tilewright::tensix
