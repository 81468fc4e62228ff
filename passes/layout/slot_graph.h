#ifndef TILEWRIGHT_PASSES_LAYOUT_SLOT_GRAPH_H_
#define TILEWRIGHT_PASSES_LAYOUT_SLOT_GRAPH_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "hlo/index/tiling.h"
#include "hlo/module.h"
#include "passes/target.h"

namespace tilewright::layout {

// One layout that has to be chosen: for an array, or for the same leaf of several tuples.
struct Slot {
  Dims sizes;
  bool may_tile = true;
  std::optional<Tiling> order = {};
  std::optional<Tiling> tiling = {};
  const Instruction* transpose = nullptr;  // The last that its order came through.
  std::vector<int> ties = {};
};

// Two slots that should match, on pain of a copy of `bytes`.
struct Tie {
  int operand_slot = 0;
  int result_slot = 0;
  Instruction* user = nullptr;  // Null where the backend does the copying, as round a loop.
  int64_t operand = 0;
  int64_t bytes = 0;
};

// The layouts that a module needs, and which of them should match.
class SlotGraph {
 public:
  // With `pins_transposes`, a transpose moves its elements, and so ties nothing.
  SlotGraph(const Module& module, const Target& target, bool pins_transposes);

  // Those of every executed computation.
  const std::vector<Instruction*>& instructions() const { return instructions_; }
  // The dots and convolutions among them.
  const std::vector<Instruction*>& products() const { return products_; }
  const std::vector<Instruction*>& pinned_transposes() const { return pinned_transposes_; }

  int slot_count() const { return static_cast<int>(slots_.size()); }
  Slot& slot(int number) { return slots_[number]; }
  const Slot& slot(int number) const { return slots_[number]; }
  const std::vector<Tie>& ties() const { return ties_; }

  // One for each leaf.
  const std::vector<int>& SlotsOf(const Instruction& value) const { return slots_of_.at(&value); }
  int SlotOf(const Instruction& array) const { return SlotsOf(array)[0]; }

  int AddSlot(Slot added);
  void AddTie(const Tie& tie);

 private:
  std::optional<std::vector<int>> SharedSlots(const Instruction& instruction) const;
  void TieToOperands(Instruction& instruction);
  void TieToCallees(const Instruction& instruction);

  std::vector<Instruction*> instructions_;
  std::vector<Instruction*> products_;
  std::vector<Instruction*> pinned_transposes_;
  std::vector<Slot> slots_;
  std::vector<Tie> ties_;
  absl::flat_hash_map<const Instruction*, std::vector<int>> slots_of_;
};

// Marks a copy whose result keeps its dimensions in the order of their numbers.
void RequirePlainOrder(Instruction& copy);
bool RequiresPlainOrder(const Instruction& instruction);

// It can be made in any layout for nothing.
bool IsGenerated(const Instruction& instruction);

}  // namespace tilewright::layout

#endif  // TILEWRIGHT_PASSES_LAYOUT_SLOT_GRAPH_H_
