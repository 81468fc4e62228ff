#include <algorithm>
#include <ranges>
#include <utility>

#include "backends/tensix/program/phases.h"
#include "hlo/spmd/devices.h"
#include "passes/rewriter.h"

namespace tilewright::tensix {
namespace {

// Looking further among the ready instructions would make wide graphs quadratic.
constexpr size_t kLookahead = 32;

// Follows how many bytes are alive as instructions run.
class Memory {
 public:
  explicit Memory(const Computation& computation) : readers_(computation.id_bound()) {
    for (const Instruction* instruction : computation.PostOrder())
      readers_[instruction->id()] = std::ssize(instruction->users());
  }

  int64_t peak() const { return peak_; }

  int64_t Growth(const Instruction& instruction) const {
    int64_t growth = Made(instruction);
    ForEachOperand(instruction, [&](const Instruction& operand) {
      growth -= readers_[operand.id()] == 1 ? Held(operand) : 0;
    });
    return growth;
  }

  void Run(const Instruction& instruction) {
    peak_ = std::max(peak_, alive_ + Made(instruction));
    alive_ += Growth(instruction);
    ForEachOperand(instruction, [&](const Instruction& operand) { --readers_[operand.id()]; });
  }

 private:
  static int64_t Made(const Instruction& instruction) {
    return IsStructural(instruction) ? 0 : instruction.shape().byte_size();
  }
  // The elements of a fusion's tuple die one by one, and what the root's tuple takes never does.
  static int64_t Held(const Instruction& value) {
    if (value.opcode() == Opcode::kGetTupleElement)
      return IsStructural(value.operand(0)) ? 0 : value.shape().byte_size();
    return value.shape().is_tuple() ? 0 : Made(value);
  }
  static void ForEachOperand(const Instruction& instruction,
                             absl::FunctionRef<void(const Instruction&)> visit) {
    if (IsStructural(instruction)) return;
    Operands operands = instruction.operands();
    std::ranges::sort(operands, {}, &Instruction::id);
    std::for_each(operands.begin(), std::ranges::unique(operands).begin(),
                  [&](const Instruction* operand) { visit(*operand); });
  }

  std::vector<int64_t> readers_;
  int64_t alive_ = 0;
  int64_t peak_ = 0;
};

int64_t PeakOf(const Computation& computation, const std::vector<Instruction*>& order) {
  Memory memory(computation);
  for (const Instruction* instruction : order) memory.Run(*instruction);
  return memory.peak();
}

// Always takes what frees the most, and among equals what became ready last.
std::vector<Instruction*> GreedyOrder(const Computation& computation,
                                      const std::vector<Instruction*>& given) {
  std::vector<int64_t> waiting(computation.id_bound());
  auto for_each_follower = [](const Instruction& instruction, auto&& visit) {
    std::ranges::for_each(instruction.users(), visit);
    std::ranges::for_each(instruction.control_successors(), visit);
  };
  for (const Instruction* instruction : given)
    for_each_follower(*instruction,
                      [&](const Instruction* follower) { ++waiting[follower->id()]; });
  std::vector<Instruction*> ready;
  for (Instruction* instruction : std::views::reverse(given)) {
    if (waiting[instruction->id()] == 0) ready.push_back(instruction);
  }
  Memory memory(computation);
  std::vector<Instruction*> order;
  while (!ready.empty()) {
    auto candidates = std::views::reverse(ready) | std::views::take(kLookahead);
    const auto best = std::ranges::min_element(
        candidates, {}, [&](const Instruction* i) { return memory.Growth(*i); });
    Instruction* next = order.emplace_back(*best);
    ready.erase(std::next(best).base());
    memory.Run(*next);
    for_each_follower(*next, [&](Instruction* follower) {
      if (--waiting[follower->id()] == 0) ready.push_back(follower);
    });
  }
  return order;
}

// A counter's next value comes last, so that it can take the place of the one that others read.
std::vector<Instruction*> WithCountersLast(std::vector<Instruction*> order) {
  const Instruction& root = order.back()->parent().root();
  if (&root.parent() == &root.parent().parent().entry() || !root.users().empty() ||
      HasControlDependencies(root))
    return order;
  std::ranges::stable_sort(order, {}, [&](const Instruction* i) {
    const bool is_counter = i->shape().is_scalar() && i->users().size() == 1 &&
                            i->users()[0] == &root && !HasControlDependencies(*i);
    return i == &root ? 2 : is_counter ? 1 : 0;
  });
  return order;
}

// Collectives need not: every chip takes them in whatever order is chosen here.
bool HasEffectsToKeepInOrder(const Computation& computation) {
  return std::ranges::any_of(computation.PostOrder(), [](const Instruction* instruction) {
    if (!instruction->HasSideEffect() || InvolvesPeers(*instruction)) return false;
    return !IsStructural(*instruction) || instruction->callees().empty() ||
           std::ranges::any_of(instruction->callees(), [](const Computation* callee) {
             return HasEffectsToKeepInOrder(*callee);
           });
  });
}

// The kernels as they were made. A gather waits until it is needed, since it takes more room than
// it frees, and any other collective starts as soon as it can.
std::vector<Instruction*> OrderWithCollectives(const Computation& computation) {
  std::vector<Instruction*> wanted = computation.PostOrder();
  std::ranges::sort(wanted, {}, [](const Instruction* instruction) {
    return std::pair(instruction->opcode() != Opcode::kFusion, instruction->id());
  });
  std::vector<Instruction*> order = computation.PostOrderFrom(wanted);
  std::vector<size_t> places(computation.id_bound());
  for (size_t i = 0; i < order.size(); ++i) {
    const Instruction& instruction = *order[i];
    const Instruction* collective = CollectiveOf(instruction);
    const bool hurries = collective == nullptr
                             ? instruction.opcode() == Opcode::kGetTupleElement
                             : collective->opcode() != Opcode::kAllGather &&
                                   collective->opcode() != Opcode::kAllGatherStart;
    size_t& place = places[instruction.id()];
    place = hurries && !HasControlDependencies(instruction) ? 0 : i;
    for (const Instruction* operand : instruction.operands())
      place = std::max(place, places[operand->id()]);
  }
  std::ranges::stable_sort(order, {}, [&](const Instruction* i) { return places[i->id()]; });
  return order;
}

}  // namespace

std::vector<Instruction*> OrderForMemory(const Computation& computation) {
  std::vector<Instruction*> given = computation.PostOrder();
  if (computation.parent().may_have_side_effects()) {
    const bool is_one_of_several = DevicesOf(computation.parent()).count() > 1;
    return is_one_of_several && !HasEffectsToKeepInOrder(computation)
               ? WithCountersLast(OrderWithCollectives(computation))
               : given;
  }
  std::vector<Instruction*> greedy = GreedyOrder(computation, given);
  return WithCountersLast(PeakOf(computation, greedy) < PeakOf(computation, given) ? greedy
                                                                                   : given);
}

}  // namespace tilewright::tensix
