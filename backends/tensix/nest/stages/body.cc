#include "backends/tensix/nest/stages/body.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace tilewright::tensix {
namespace {

using Kind = GraphNode::Kind;
using Step = Body::Step;

// Names a value by its node, and by which tile of a pair it is for. The second tile's key follows
// the first's.
using Key = int32_t;
using Keys = absl::InlinedVector<Key, 3>;
constexpr Key kEmpty = -1;

Key KeyOf(NodeId node, int tile) { return 2 * node + tile; }
NodeId IdOf(Key key) { return key / 2; }
int TileOf(Key key) { return key % 2; }

// Moves constants and scalars out of the 32 passes, as far as there are registers to spare.
void HoistInvariants(VectorRoutine& routine) {
  std::vector<uint8_t> spare;
  for (uint8_t r = 0; r < kGeneralVectorRegisters + kConstantVectorRegisters; ++r) {
    auto writes = [&](const VectorInstruction& i) {
      return i.op != VectorOp::kStore && i.result == r;
    };
    if (std::ranges::none_of(routine.body, writes)) spare.push_back(r);
  }
  std::array<uint8_t, kVectorRegisters> renamed{};
  for (size_t r = 0; r < renamed.size(); ++r) renamed[r] = r;
  std::vector<VectorInstruction> body;
  for (VectorInstruction instruction : routine.body) {
    for (int i = 0; i < Arity(instruction.op); ++i)
      instruction.operands[i] = renamed[instruction.operands[i]];
    if (instruction.op != VectorOp::kStore) renamed[instruction.result] = instruction.result;
    if (instruction.op == VectorOp::kConstant || instruction.op == VectorOp::kScalar) {
      auto same = std::ranges::find_if(routine.setup, [&](const VectorInstruction& other) {
        return other.op == instruction.op && other.immediate == instruction.immediate;
      });
      if (same == routine.setup.end() && !spare.empty()) {
        same =
            routine.setup.insert(same, {instruction.op, spare.back(), {}, instruction.immediate});
        spare.pop_back();
      }
      if (same != routine.setup.end()) {
        renamed[instruction.result] = same->result;
        continue;
      }
    }
    body.push_back(instruction);
  }
  routine.body = std::move(body);
}

// A linear scan. Registers last as long as a routine; a library function, or a copy that finds no
// untouched slot, ends the routine, and live values then wait in DST.
class BodyCompiler {
 public:
  BodyCompiler(const Graph& graph, const BodyRequest& request)
      : graph_(graph), request_(request), slots_(request.slots, kEmpty) {
    registers_.fill(kEmpty);
    for (size_t i = 0; i < request.states.size() && i < slots_.size(); ++i)
      slots_[i] = KeyOf(request.states[i], 0);
  }

  std::optional<Body> Run() && {
    if (request_.states.size() >= slots_.size()) return std::nullopt;
    const int last_tile = request_.paired_along >= 0 ? 1 : 0;
    Keys results;
    for (int tile = request_.states.empty() ? 0 : last_tile; tile <= last_tile; ++tile) {
      for (const NodeId result : request_.results) results.push_back(Schedule(result, tile));
    }
    if (last_tile > 0 && request_.states.empty()) Interleave();
    for (const Key key : order_) {
      if (NodeOf(key).kind == Kind::kFunction) {
        CallFunction(key);
      } else if (NodeOf(key).kind == Kind::kAccumulate) {
        Accumulate(key);
      } else {
        Compute(key);
      }
    }
    if (request_.states.empty()) {
      Pin(results);
      for (const Key result : results) body_.result_slots.push_back(ToSlot(result));
    } else {
      StoreStates(results);
    }
    CloseRoutine();
    if (failed_) return std::nullopt;
    return std::move(body_);
  }

 private:
  struct Value {
    std::optional<Body::Copy> copy;  // If it can be fetched from L1.
    Keys operands = {};
    int uses = 0;
  };
  using Registers = absl::InlinedVector<uint8_t, 3>;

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
      // The longer chain goes first, while little else is live.
      absl::InlinedVector<size_t, 3> positions;
      for (size_t i = 0; i < node.operands.size(); ++i) positions.push_back(i);
      std::ranges::stable_sort(positions, std::greater(),
                               [&](size_t i) { return Height(node.operands[i]); });
      value.operands.resize(positions.size());
      for (const size_t i : positions) value.operands[i] = Schedule(node.operands[i], tile);
      order_.push_back(key);
    }
    values_.emplace(key, std::move(value));
    return key;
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

  void Store(uint8_t from, int slot) {
    open_.routine.body.push_back({VectorOp::kStore, 0, {from}, static_cast<uint32_t>(slot)});
    touched_ |= 1U << slot;
  }

  void Vacate(uint8_t r) {
    const Key key = std::exchange(registers_[r], kEmpty);
    if (key != kEmpty && !CanRecreate(key) && Find(slots_, key) < 0) Store(r, TakeSlot(key));
  }

  void CloseRoutine() {
    if (!open_.routine.body.empty()) {
      HoistInvariants(open_.routine);
      body_.steps.push_back(std::exchange(open_, {Step::Kind::kRoutine}));
    }
    touched_ = 0;
  }

  void Flush() {
    for (uint8_t r = 0; r < kGeneralVectorRegisters; ++r) Vacate(r);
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
    body_.steps.push_back({Step::Kind::kCopy, slot, *values_[key].copy});
    return slot;
  }

  uint8_t TakeRegister(Key key) {
    int chosen = Find(registers_, kEmpty);
    for (const bool must_be_cheap : {true, false}) {
      for (int r = 0; chosen < 0 && r < kGeneralVectorRegisters; ++r) {
        const Key held = registers_[r];
        if (!IsPinned(held) && (!must_be_cheap || IsImmediate(held) || Find(slots_, held) >= 0))
          chosen = r;
      }
    }
    failed_ |= chosen < 0;
    const auto r = static_cast<uint8_t>(std::max(chosen, 0));
    Vacate(r);
    registers_[r] = key;
    return r;
  }

  VectorInstruction Immediate(Key key) {
    const GraphNode& node = NodeOf(key);
    if (node.kind == Kind::kConstant) return {VectorOp::kConstant, 0, {}, node.payload};
    if (node.kind == Kind::kLane) {
      return {std::cmp_equal(node.payload, request_.row) ? VectorOp::kLaneRow
                                                         : VectorOp::kLaneColumn};
    }
    const Body::Scalar scalar{IdOf(key), TileOf(key)};
    if (Find(open_.scalars, scalar) < 0) open_.scalars.push_back(scalar);
    failed_ |= open_.scalars.size() > kMaxRoutineScalars;
    return {VectorOp::kScalar, 0, {}, static_cast<uint32_t>(Find(open_.scalars, scalar))};
  }

  uint8_t ToRegister(Key key) {
    if (graph_.ConstantOf(IdOf(key)) == 0U) return kZeroRegister;
    if (graph_.ConstantOf(IdOf(key)) == std::bit_cast<uint32_t>(1.0F)) return kOneRegister;
    if (const int r = Find(registers_, key); r >= 0) return r;
    const int slot = Find(slots_, key);
    failed_ |= slot < 0 && !IsImmediate(key);
    if (failed_) return 0;
    VectorInstruction load =
        IsImmediate(key) ? Immediate(key)
                         : VectorInstruction{VectorOp::kLoad, 0, {}, static_cast<uint32_t>(slot)};
    if (slot >= 0) touched_ |= 1U << slot;
    load.result = TakeRegister(key);
    open_.routine.body.push_back(load);
    return load.result;
  }

  Registers ToRegisters(const Keys& keys) {
    Pin(keys);
    if (open_.scalars.size() + keys.size() > kMaxRoutineScalars) Flush();
    // A fetch may end the routine, and so lose an operand that was only in a register.
    for (int round = 0; round < 2; ++round) {
      for (const Key key : keys) {
        if (values_[key].copy && Find(registers_, key) < 0) Fetch(key);
      }
    }
    Registers registers;
    for (const Key key : keys) registers.push_back(ToRegister(key));
    return registers;
  }

  int ToSlot(Key key) {
    if (values_[key].copy) return Fetch(key);
    if (const int slot = Find(slots_, key); slot >= 0) return slot;
    return Duplicate(key, key);
  }

  void Release(const Keys& keys, bool keeps_constants = false) {
    for (const Key key : keys) {
      // A constant is cheap to load again, and then needs no register in between.
      const bool is_needed_soon = NodeOf(key).kind != Kind::kConstant || keeps_constants;
      if (--values_[key].uses > 0 && is_needed_soon) continue;
      std::ranges::replace(registers_, key, kEmpty);
      if (!IsState(key)) std::ranges::replace(slots_, key, kEmpty);
    }
    Pin({});
  }

  void Compute(Key key) {
    const Keys operands = values_[key].operands;
    VectorInstruction instruction{NodeOf(key).op};
    std::ranges::copy(ToRegisters(operands), instruction.operands.begin());
    Release(operands, /*keeps_constants=*/TileOf(key) == 0 && values_.contains(key + 1));
    instruction.result = TakeRegister(key);
    open_.routine.body.push_back(instruction);
  }

  void StoreStates(const Keys& results) {
    Keys moved;
    for (int i = 0; i < std::ssize(results); ++i) {
      body_.result_slots.push_back(i);
      if (slots_[i] != results[i]) moved.push_back(results[i]);
    }
    const std::vector<Key> before = slots_;
    const Registers registers = ToRegisters(moved);
    for (int i = 0, next = 0; i < std::ssize(results); ++i) {
      if (before[i] != results[i]) Store(registers[next++], i);
    }
  }

  // A slot for `key` that starts with a second copy of `operand`.
  int Duplicate(Key operand, Key key) {
    const uint8_t r = ToRegister(operand);
    const int slot = TakeSlot(key);
    Store(r, slot);
    return slot;
  }

  void Accumulate(Key key) {
    const Keys operands = values_[key].operands;
    Step step{.kind = Step::Kind::kOnMatrixUnit,
              .copy = *values_[operands[0]].copy,
              .second = *values_[operands[1]].copy};
    if (operands.size() == 2) {
      step.op = NodeOf(key).op == VectorOp::kAdd ? Op::kAddTiles : Op::kSubtractTiles;
      step.slot = TakeUntouchedSlot(key);
    } else {
      const Key rest = operands[2];
      Pin({rest});
      step.op = NodeOf(key).op == VectorOp::kAdd ? Op::kAccumulateSums : Op::kAccumulateProducts;
      step.slot =
          !CanRecreate(rest) && values_[rest].uses > 1 ? Duplicate(rest, key) : ToSlot(rest);
      if (values_[rest].uses == 1) std::ranges::replace(registers_, rest, kEmpty);
      slots_[step.slot] = key;
      if (IsTouched(step.slot)) Flush();
    }
    Release(operands);
    const bool adds_zero = step.op == Op::kAccumulateSums;
    if (!adds_zero || !JoinsEarlierTerm(step)) body_.steps.push_back(std::move(step));
  }

  // Two terms that are each added to zero can be added to each other.
  bool JoinsEarlierTerm(const Step& step) {
    for (Step& earlier : std::views::reverse(body_.steps)) {
      if (earlier.kind != Step::Kind::kOnMatrixUnit) return false;
      if (earlier.slot != step.slot) continue;
      if (earlier.op != step.op || earlier.copy.value != step.copy.value) return false;
      const bool is_whole = step.second.spread == Spread::kNone;
      if (!is_whole && earlier.second.spread != Spread::kNone) return false;
      earlier.copy = is_whole ? step.second : std::exchange(earlier.second, step.second);
      return true;
    }
    return false;
  }

  void CallFunction(Key key) {
    const Keys operands = values_[key].operands;
    const Key first = operands[0];
    Pin(operands);
    Step call{Step::Kind::kFunction};
    call.function = NodeOf(key).function;
    call.second_slot = ToSlot(operands.back());
    // The function overwrites its first operand.
    if (IsState(first) ||
        (!CanRecreate(first) && values_[first].uses > std::ranges::count(operands, first))) {
      call.slot = Duplicate(first, key);
    } else {
      call.slot = ToSlot(first);
    }
    for (const Key operand : operands) {
      if (values_[operand].uses <= std::ranges::count(operands, operand))
        std::ranges::replace(registers_, operand, kEmpty);
    }
    Flush();
    body_.steps.push_back(std::move(call));
    Release(operands);
    slots_[body_.steps.back().slot] = key;
  }

  const Graph& graph_;
  const BodyRequest& request_;
  absl::flat_hash_map<Key, Value> values_;
  absl::flat_hash_map<NodeId, int> heights_;
  std::vector<Key> order_;

  std::array<Key, kGeneralVectorRegisters> registers_{};
  std::vector<Key> slots_;
  Keys pinned_;  // The operands of the moment, which must not be evicted.
  Step open_{Step::Kind::kRoutine};
  uint32_t touched_ = 0;  // The slots that the open routine reads or writes.
  Body body_;
  bool failed_ = false;
};

}  // namespace

std::optional<Body> CompileBody(const Graph& graph, const BodyRequest& request) {
  return BodyCompiler(graph, request).Run();
}

int64_t RoughLength(const Body& body) {
  constexpr int64_t kPerStep = 2;
  int64_t length = kPerStep;  // For taking DST and handing it on.
  for (const Body::Step& step : body.steps) {
    length += kPerStep;
    const VectorInstruction* previous = nullptr;
    for (const VectorInstruction& instruction : step.routine.body) {
      const bool waits =
          previous != nullptr && previous->op >= VectorOp::kAdd &&
          previous->op <= VectorOp::kMultiplyAdd &&
          std::count(instruction.operands.begin(),
                     instruction.operands.begin() + Arity(instruction.op), previous->result) > 0;
      length += waits || instruction.op == VectorOp::kConstant ? 2 : 1;
      previous = &instruction;
    }
  }
  return length;
}

}  // namespace tilewright::tensix
