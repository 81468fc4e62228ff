#include "passes/layout/layout_assignment.h"

#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "hlo/annotations.h"
#include "passes/layout/bitcasts.h"
#include "passes/layout/choosing.h"
#include "passes/layout/collectives.h"
#include "passes/layout/indexing.h"
#include "passes/layout/preferences.h"
#include "passes/layout/propagation.h"
#include "passes/layout/slot_graph.h"
#include "passes/slices.h"
#include "xla/status.h"

namespace tilewright {
namespace {

using layout::Matrices;
using layout::Slot;
using layout::SlotGraph;
using layout::Tie;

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

// Writes the chosen layouts into the module, with a copy wherever a reader needs another.
class LayoutWriter {
 public:
  LayoutWriter(Module& module, const SlotGraph& graph, Rewriter& rewriter)
      : module_(module), graph_(graph), rewriter_(rewriter) {}

  void Run() {
    for (Instruction* transpose : graph_.pinned_transposes()) Blame(*transpose, *transpose);
    for (Instruction* instruction : graph_.instructions()) {
      const int* next = graph_.SlotsOf(*instruction).data();
      ForEachLeaf(instruction->mutable_shape(),
                  [&](Shape& leaf) { SetLayout(leaf, *graph_.slot(*next++).tiling); });
    }
    for (const Tie& tie : graph_.ties()) CopyIfBroken(tie);
    for (Instruction* product : graph_.products()) CopyUnsuitableFactors(*product);
    for (Instruction* instruction : graph_.instructions()) {
      if (instruction->opcode() == Opcode::kGather) CopyUnsuitableTable(*instruction);
    }
    UpdateEntryLayout();
  }

 private:
  void SetLayout(Shape& array, const Tiling& tiling) {
    if (!array.is_array()) return;
    Layout layout = tiling.ToLayout();
    if (layout == array.layout()) return;
    array.layout() = std::move(layout);
    rewriter_.NoteChange();
  }

  Instruction& InLayout(Instruction& value, const Tiling& tiling, const Instruction* cause) {
    // A product has to see the slices themselves, so it is those that move.
    if (SlicingRoleOf(value) == SlicingRole::kSum || IsWidenedSlice(value)) {
      Operands operands;
      for (Instruction* operand : value.operands())
        operands.push_back(&InLayout(*operand, tiling, cause));
      Instruction& moved = value.parent().AddCopy(value, operands);
      moved.mutable_shape().layout() = tiling.ToLayout();
      return moved;
    }
    Instruction*& made = copies_[{&value, tiling.order, tiling.row_count, tiling.column_count}];
    if (made != nullptr) return *made;
    Computation& computation = value.parent();
    if (layout::IsGenerated(value)) {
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

  void CopyIfBroken(const Tie& tie) {
    if (tie.user == nullptr) return;
    const Slot& from = graph_.slot(tie.operand_slot);
    const Slot& to = graph_.slot(tie.result_slot);
    std::optional<Tiling> wanted = layout::Across(*tie.user, *to.tiling, layout::Toward::kOperand);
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
      if (graph_.slot(slot).transpose != nullptr) return graph_.slot(slot).transpose;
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
      const Slot& slot = graph_.slot(graph_.SlotOf(factor));
      const Matrices matrices = Matrices::Of(product, side);
      if (!slot.may_tile || matrices.Suits(slot.order->order)) continue;
      const Dims order = matrices.PreferredOrder();
      const Tiling tiling =
          matrices.PreferredTiling(order).value_or(layout::DefaultTiling(order, slot.sizes));
      rewriter_.SetOperand(product, side, InLayout(factor, tiling, slot.transpose));
    }
  }

  void CopyUnsuitableTable(Instruction& gather) {
    Instruction& table = gather.operand(0);
    const Slot& slot = graph_.slot(graph_.SlotOf(table));
    const std::optional<Dims> order = layout::OrderWithRuns(gather, slot.order->order);
    if (order && slot.may_tile)
      rewriter_.SetOperand(gather, 0,
                           InLayout(table, layout::DefaultTiling(*order, slot.sizes), nullptr));
  }

  // The entry keeps its dimension orders, and gains the tiles that were chosen within them.
  void UpdateEntryLayout() {
    Computation& entry = module_.entry();
    ProgramShape& signature = module_.mutable_entry_layout();
    for (size_t i = 0; i < entry.parameters().size(); ++i)
      signature.parameters[i] = entry.parameters()[i]->shape();
    const int* next = graph_.SlotsOf(entry.root()).data();
    ForEachLeaf(signature.result, [&](Shape& leaf) {
      const Slot& slot = graph_.slot(*next++);
      const Dims order = Tiling::Of(leaf).order;
      if (order == slot.tiling->order) return SetLayout(leaf, *slot.tiling);
      SetLayout(leaf, slot.may_tile ? layout::DefaultTiling(order, slot.sizes) : Tiling{order});
      if (&leaf != &signature.result) return;
      entry.set_root(InLayout(entry.root(), Tiling::Of(leaf), slot.transpose));
      rewriter_.NoteChange();
    });
  }

  Module& module_;
  const SlotGraph& graph_;
  Rewriter& rewriter_;
  // By the value and the tiling, so that readers share a copy.
  absl::flat_hash_map<std::tuple<const Instruction*, Dims, int64_t, int64_t>, Instruction*> copies_;
};

class LayoutAssignment final : public Pass {
 public:
  explicit LayoutAssignment(const Target& target) : target_(target) {}

  absl::string_view name() const override { return "layout-assignment"; }

  absl::Status Run(Module& module, Rewriter& rewriter) const override {
    RETURN_IF_ERROR(ExpandBitcasts(module, rewriter));
    SlotGraph graph(module, target_,
                    /*pins_transposes=*/!rewriter.options().gpu_transpose_to_bitcast);
    layout::ChooseLayouts(module, graph);
    LayoutWriter(module, graph, rewriter).Run();
    return layout::FitLayoutsToLinks(module, rewriter);
  }

 private:
  const Target& target_;
};

}  // namespace

std::unique_ptr<Pass> MakeLayoutAssignment(const Target* target) {
  return std::make_unique<LayoutAssignment>(*target);
}

}  // namespace tilewright
