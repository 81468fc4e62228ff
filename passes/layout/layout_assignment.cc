#include "passes/layout/layout_assignment.h"

#include <algorithm>
#include <map>
#include <optional>
#include <queue>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "hlo/annotations.h"
#include "passes/layout/bitcasts.h"
#include "passes/layout/preferences.h"
#include "passes/layout/propagation.h"
#include "xla/status.h"

namespace tilewright {
namespace {

using layout::Matrices;
using layout::Toward;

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

// It can be made in any layout for nothing.
bool IsGenerated(const Instruction& instruction) {
  return instruction.opcode() == Opcode::kBroadcast || instruction.opcode() == Opcode::kIota;
}

// Instructions are renamed when they are fused, and the user knows the transpose by this name.
void Blame(Instruction& change, const Instruction& transpose) {
  Annotations annotations = change.annotations();
  annotations.frontend_attributes = {{std::string(kCausedByTranspose), transpose.name()}};
  change.set_annotations(std::move(annotations));
}

void ForEachLeaf(Shape& shape, absl::FunctionRef<void(Shape&)> visit) {
  if (!shape.is_tuple()) return visit(shape);
  for (Shape& element : shape.elements()) ForEachLeaf(element, visit);
}

// Orders are settled first and tilings second, each by spreading from where they are required.
// Spreading follows the largest tensors first, so that conflicts fall on the smallest.
class Assigner {
 public:
  Assigner(Module& module, const Target& target, Rewriter& rewriter)
      : module_(module), target_(target), rewriter_(rewriter) {
    for (Computation* computation : ExecutedComputations(module)) {
      for (Instruction* instruction : computation->PostOrder()) {
        instructions_.push_back(instruction);
        AddSlots(*instruction);
      }
    }
    for (Instruction* instruction : instructions_) AddControlTies(*instruction);
  }

  void Run() {
    AssignOrders();
    AssignTilings();
    for (Instruction* instruction : instructions_) {
      const int* slot = slots_of_[instruction].data();
      ForEachLeaf(instruction->mutable_shape(),
                  [&](Shape& leaf) { SetLayout(leaf, *slots_[*slot++].tiling); });
    }
    for (const Tie& tie : ties_) Resolve(tie);
    for (Instruction* product : products_) CopyUnsuitableFactors(*product);
    UpdateEntryLayout();
  }

 private:
  using Field = std::optional<Tiling> Slot::*;

  bool PinsTransposes() const { return !rewriter_.options().gpu_transpose_to_bitcast; }
  int SlotOf(const Instruction& array) { return slots_of_[&array][0]; }
  int SlotOf(const Instruction& product, int64_t operand) {
    return SlotOf(operand < 0 ? product : product.operand(operand));
  }

  void AddTie(Tie tie) {
    for (const int slot : {tie.operand_slot, tie.result_slot})
      slots_[slot].ties.push_back(static_cast<int>(ties_.size()));
    ties_.push_back(tie);
  }

  void AddSlots(Instruction& instruction) {
    const Opcode opcode = instruction.opcode();
    std::vector<int> own;
    if (opcode == Opcode::kGetTupleElement) {
      const Instruction& tuple = instruction.operand(0);
      auto first = slots_of_[&tuple].begin();
      for (int64_t i = 0; i < instruction.get<TupleIndex>().index; ++i) {
        const Shape& element = tuple.shape().elements()[i];
        first += element.is_tuple() ? std::ssize(element.Leaves()) : 1;
      }
      own.assign(first, first + std::ssize(instruction.shape().Leaves()));
    } else if (IsStructural(instruction) && instruction.operand_count() > 0 &&
               Compatible(instruction.shape(), instruction.operand(0).shape()) &&
               opcode != Opcode::kConditional) {
      own = slots_of_[&instruction.operand(0)];
    } else {
      for (const Shape* leaf : instruction.shape().Leaves()) {
        own.push_back(static_cast<int>(slots_.size()));
        slots_.push_back({leaf->dims(), leaf->is_array() && target_.Holds(leaf->type())});
      }
      AddOperandTies(instruction, own);
    }
    slots_of_[&instruction] = std::move(own);
    if (opcode == Opcode::kDot || opcode == Opcode::kConvolution) products_.push_back(&instruction);
  }

  void AddOperandTies(Instruction& instruction, const std::vector<int>& own) {
    const bool is_tuple = instruction.opcode() == Opcode::kTuple;
    const bool is_transpose = instruction.opcode() == Opcode::kTranspose;
    if (is_transpose && PinsTransposes()) return;
    size_t leaf = 0;
    for (int64_t i = 0; i < instruction.operand_count(); ++i) {
      const Instruction& operand = instruction.operand(i);
      if (!is_tuple && !layout::TiesLayouts(instruction, i)) continue;
      // Between equal costs, a transpose stays a bitcast and the copy goes elsewhere.
      const int64_t bytes = IsGenerated(operand)
                                ? 0
                                : std::min(operand.shape().byte_size(),
                                           is_tuple ? INT64_MAX : instruction.shape().byte_size()) +
                                      (is_transpose ? 1 : 0);
      for (const int slot : slots_of_[&operand]) {
        AddTie({slot, own[is_tuple ? leaf++ : 0],
                operand.shape().is_array() ? &instruction : nullptr, i, bytes});
      }
    }
  }

  void AddControlTies(Instruction& instruction) {
    if (!IsStructural(instruction)) return;
    auto tie_all = [&](const Instruction& from, const Instruction& to) {
      const std::vector<const Shape*> leaves = from.shape().Leaves();
      for (size_t i = 0; i < leaves.size(); ++i) {
        // A copy here would be paid in every iteration.
        AddTie({slots_of_[&from][i], slots_of_[&to][i], nullptr, 0, 4 * leaves[i]->byte_size()});
      }
    };
    const bool is_loop = instruction.opcode() == Opcode::kWhile;
    for (size_t i = 0; i < instruction.callees().size(); ++i) {
      const Computation& callee = instruction.callee(i);
      tie_all(instruction.operand(is_loop ? 0 : i + 1), *callee.parameters()[0]);
      if (!is_loop || i == 0) tie_all(callee.root(), instruction);
    }
  }

  std::optional<Tiling> Across(const Tie& tie, const Tiling& known, Toward toward) const {
    return tie.user == nullptr ? known : layout::Across(*tie.user, known, toward);
  }

  void Set(Field field, int slot, std::optional<Tiling> value,
           const Instruction* transpose = nullptr) {
    if (slots_[slot].*field || !value) return;
    slots_[slot].*field = std::move(value);
    if (field == &Slot::order) slots_[slot].transpose = transpose;
    for (const int tie : slots_[slot].ties) frontier_.emplace(ties_[tie].bytes, -tie, slot);
  }

  void Spread(Field field) {
    while (!frontier_.empty()) {
      const auto [bytes, negated_tie, from] = frontier_.top();
      frontier_.pop();
      const Tie& tie = ties_[-negated_tie];
      const bool forward = from == tie.operand_slot;
      const int to = forward ? tie.result_slot : tie.operand_slot;
      if (slots_[to].*field || (forward && bytes == 0)) continue;
      std::optional<Tiling> value =
          Across(tie, *(slots_[from].*field), forward ? Toward::kResult : Toward::kOperand);
      if (field == &Slot::tiling && value && !Fits(*value, slots_[from], slots_[to])) continue;
      const bool is_transpose = tie.user != nullptr && tie.user->opcode() == Opcode::kTranspose;
      Set(field, to, std::move(value), is_transpose ? tie.user : slots_[from].transpose);
    }
  }

  // A tiling passes on only within one order, and not to a much smaller tensor that it would bloat.
  static bool Fits(const Tiling& tiling, const Slot& from, const Slot& to) {
    if (!to.may_tile || !from.may_tile ||
        !layout::Equivalent(layout::OrderOf(tiling), *to.order, to.sizes))
      return false;
    if (Product(from.sizes) == Product(to.sizes))
      return tiling.is_tiled() || from.sizes.size() == to.sizes.size();
    return tiling.is_tiled() && layout::PadsLittle(tiling, to.sizes);
  }

  void SetOrders(const Instruction& value, const Shape& required) {
    const int* slot = slots_of_[&value].data();
    for (const Shape* leaf : required.Leaves())
      Set(&Slot::order, *slot++, layout::OrderOf(Tiling::Of(*leaf)));
  }

  // An array may be computed in another order than it leaves in, if one copy at the end is
  // cheapest.
  void SetResultOrders(const Instruction& root, const Shape& required) {
    if (!required.is_array()) return SetOrders(root, required);
    const int leaving = static_cast<int>(slots_.size());
    slots_.push_back({required.dims(), /*may_tile=*/false});
    AddTie({SlotOf(root), leaving, nullptr, 0, required.byte_size()});
    Set(&Slot::order, leaving, layout::OrderOf(Tiling::Of(required)));
  }

  // Convolutions and plain dots come before batched dots, which are smaller and less particular.
  void ForEachWish(absl::FunctionRef<void(int slot, const Matrices&)> wish) {
    for (const bool batched : {false, true}) {
      for (const int64_t operand : {-1, 0, 1}) {
        for (const Instruction* product : products_) {
          const Matrices matrices = Matrices::Of(*product, operand);
          if (matrices.batch.empty() != batched) wish(SlotOf(*product, operand), matrices);
        }
      }
    }
  }

  void AssignOrders() {
    const Computation& entry = module_.entry();
    for (size_t i = 0; i < entry.parameters().size(); ++i)
      SetOrders(*entry.parameters()[i], module_.entry_layout().parameters[i]);
    for (Instruction* instruction : instructions_) {
      if (instruction->opcode() == Opcode::kTranspose && PinsTransposes()) {
        Blame(*instruction, *instruction);
        Set(&Slot::order, SlotOf(*instruction), Tiling{Sequence(instruction->shape().rank())});
      }
    }
    SetResultOrders(entry.root(), module_.entry_layout().result);
    for (const Instruction* product : products_) {
      // An order that suits no convolution must not spread from the entry through a whole network.
      if (product->opcode() != Opcode::kConvolution) continue;
      Set(&Slot::order, SlotOf(*product, 0), Tiling{Matrices::Of(*product, 0).PreferredOrder()});
      if (product->get<ConvolutionConfig>().labels.output_feature + 1 < product->shape().rank())
        Set(&Slot::order, SlotOf(*product), Tiling{Matrices::Of(*product, -1).PreferredOrder()});
    }
    for (const Instruction* product : products_) {
      for (const int64_t operand : {-1, 0, 1}) {
        if (const std::optional<Dims> order = layout::OrderWithHeadsDownRows(*product, operand))
          Set(&Slot::order, SlotOf(*product, operand), Tiling{*order});
      }
    }
    Spread(&Slot::order);
    ForEachWish([&](int slot, const Matrices& matrices) {
      Set(&Slot::order, slot, Tiling{matrices.PreferredOrder()});
      Spread(&Slot::order);
    });
    for (int slot = std::ssize(slots_); slot-- > 0;) {
      Set(&Slot::order, slot, Tiling{Sequence(std::ssize(slots_[slot].sizes))});
      Spread(&Slot::order);
    }
    // Where a dimension of size 1 stands is no reason for a copy.
    if (const Shape& result = module_.entry_layout().result; result.is_array()) {
      Tiling& order = *slots_[SlotOf(entry.root())].order;
      if (const Tiling required = layout::OrderOf(Tiling::Of(result));
          layout::Equivalent(order, required, result.dims()))
        order = required;
    }
  }

  void AssignTilings() {
    auto choose = [&](int slot, std::optional<Tiling> tiling) {
      Set(&Slot::tiling, slot, slots_[slot].may_tile ? std::move(tiling) : slots_[slot].order);
      Spread(&Slot::tiling);
    };
    ForEachWish([&](int slot, const Matrices& matrices) {
      if (!slots_[slot].tiling) choose(slot, matrices.PreferredTiling(slots_[slot].order->order));
    });
    // Inputs come first, and have the front end's dimensions, before any reshape.
    for (int slot = 0; slot < std::ssize(slots_); ++slot) {
      if (!slots_[slot].tiling)
        choose(slot, layout::DefaultTiling(slots_[slot].order->order, slots_[slot].sizes));
    }
  }

  void SetLayout(Shape& array, const Tiling& tiling) {
    if (!array.is_array()) return;
    Layout layout = tiling.ToLayout();
    if (layout == array.layout()) return;
    array.layout() = std::move(layout);
    rewriter_.NoteChange();
  }

  Instruction& InLayout(Instruction& value, const Tiling& tiling, const Instruction* cause) {
    Instruction*& made = copies_[{&value, tiling.order, tiling.row_count, tiling.column_count}];
    if (made != nullptr) return *made;
    Computation& computation = value.parent();
    if (IsGenerated(value)) {
      made = &computation.AddCopy(value, value.operands());
    } else {
      made =
          &computation.Add({.opcode = Opcode::kCopy, .shape = value.shape(), .operands = {&value}});
      made->InheritOrigin(cause != nullptr ? *cause : value);
      if (cause != nullptr &&
          !layout::Equivalent(layout::OrderOf(tiling), layout::OrderOf(Tiling::Of(value.shape())),
                              value.shape().dims())) {
        Blame(*made, *cause);
      }
    }
    made->mutable_shape().layout() = tiling.ToLayout();
    return *made;
  }

  void Resolve(const Tie& tie) {
    if (tie.user == nullptr) return;
    const Slot& from = slots_[tie.operand_slot];
    const Slot& to = slots_[tie.result_slot];
    std::optional<Tiling> wanted = Across(tie, *to.tiling, Toward::kOperand);
    // A reader can address any tiling of the right order, so only a tuple needs the very same.
    const bool is_tuple = tie.user->opcode() == Opcode::kTuple;
    if (!wanted ||
        (is_tuple ? layout::Equivalent(*wanted, *from.tiling, from.sizes)
                  : layout::Equivalent(layout::OrderOf(*wanted), *from.order, from.sizes))) {
      return;
    }
    if (!is_tuple && (!from.may_tile || !layout::PadsLittle(*wanted, from.sizes)))
      wanted = layout::OrderOf(*wanted);
    rewriter_.SetOperand(*tie.user, tie.operand,
                         InLayout(tie.user->operand(tie.operand), *wanted, CauseOfConflict(tie)));
  }

  // The transpose that gave its order to either end of the tie, or to another operand of its user.
  const Instruction* CauseOfConflict(const Tie& tie) const {
    if (tie.user->opcode() == Opcode::kTranspose) return tie.user;
    for (const int slot : {tie.operand_slot, tie.result_slot}) {
      if (slots_[slot].transpose != nullptr) return slots_[slot].transpose;
    }
    if (tie.user->opcode() == Opcode::kTuple) return nullptr;
    for (const Instruction* operand : tie.user->operands()) {
      if (operand->opcode() == Opcode::kTranspose) return operand;
    }
    return nullptr;
  }

  void CopyUnsuitableFactors(Instruction& product) {
    for (const int64_t side : {0, 1}) {
      Instruction& factor = product.operand(side);
      const Slot& slot = slots_[SlotOf(factor)];
      const Matrices matrices = Matrices::Of(product, side);
      if (!slot.may_tile || matrices.Suits(slot.order->order)) continue;
      const Dims order = matrices.PreferredOrder();
      const Tiling tiling =
          matrices.PreferredTiling(order).value_or(layout::DefaultTiling(order, slot.sizes));
      rewriter_.SetOperand(product, side, InLayout(factor, tiling, slot.transpose));
    }
  }

  // The entry keeps its dimension orders, and gains the tiles that were chosen within them.
  void UpdateEntryLayout() {
    Computation& entry = module_.entry();
    ProgramShape& signature = module_.mutable_entry_layout();
    for (size_t i = 0; i < entry.parameters().size(); ++i)
      signature.parameters[i] = entry.parameters()[i]->shape();
    const int* next = slots_of_[&entry.root()].data();
    ForEachLeaf(signature.result, [&](Shape& leaf) {
      const Slot& slot = slots_[*next++];
      const Dims order = Tiling::Of(leaf).order;
      if (order == slot.tiling->order) return SetLayout(leaf, *slot.tiling);
      SetLayout(leaf, slot.may_tile ? layout::DefaultTiling(order, slot.sizes) : Tiling{order});
      if (&leaf != &signature.result) return;
      entry.set_root(InLayout(entry.root(), Tiling::Of(leaf), slot.transpose));
      rewriter_.NoteChange();
    });
  }

  Module& module_;
  const Target& target_;
  Rewriter& rewriter_;
  std::vector<Instruction*> instructions_;
  std::vector<Instruction*> products_;
  std::vector<Slot> slots_;
  std::vector<Tie> ties_;
  absl::flat_hash_map<const Instruction*, std::vector<int>> slots_of_;  // One for each leaf.
  // Bytes, the negated number of the tie, and the slot that is known.
  std::priority_queue<std::tuple<int64_t, int, int>> frontier_;
  absl::flat_hash_map<std::tuple<const Instruction*, Dims, int64_t, int64_t>, Instruction*> copies_;
};

class LayoutAssignment final : public Pass {
 public:
  explicit LayoutAssignment(const Target& target) : target_(target) {}

  absl::string_view name() const override { return "layout-assignment"; }

  absl::Status Run(Module& module, Rewriter& rewriter) const override {
    RETURN_IF_ERROR(ExpandBitcasts(module, rewriter));
    Assigner(module, target_, rewriter).Run();
    return absl::OkStatus();
  }

 private:
  const Target& target_;
};

}  // namespace

std::unique_ptr<Pass> MakeLayoutAssignment(const Target* target) {
  return std::make_unique<LayoutAssignment>(*target);
}

}  // namespace tilewright
