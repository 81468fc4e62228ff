#include "passes/layout/choosing.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <queue>
#include <tuple>
#include <utility>

#include "absl/functional/function_ref.h"
#include "passes/layout/indexing.h"
#include "passes/layout/preferences.h"
#include "passes/layout/propagation.h"

namespace tilewright::layout {
namespace {

constexpr int64_t kResultAndFactors[] = {Matrices::kResult, 0, 1};

// A tiling passes on only within one order, and not to a much smaller tensor that it would bloat.
bool PassesOn(const Tiling& tiling, const Slot& from, const Slot& to) {
  if (!to.may_tile || !from.may_tile || !Equivalent(OrderOf(tiling), *to.order, to.sizes))
    return false;
  if (Product(from.sizes) == Product(to.sizes))
    return tiling.is_tiled() || from.sizes.size() == to.sizes.size();
  return tiling.is_tiled() && PadsLittle(tiling, to.sizes);
}

// A slot keeps the first value that it is given, so the steps go from the firmest to the weakest.
class Chooser {
 public:
  Chooser(const Module& module, SlotGraph& graph) : module_(module), graph_(graph) {}

  void ChooseOrders() {
    SetRequiredOrders();
    SetOrdersOfConvolutionsAndHeads();
    Propagate(&Slot::order);
    ForEachWish([&](const Instruction& product, int64_t operand) {
      SetOrder(SlotOf(product, operand), WishedOrder(product, operand));
      Propagate(&Slot::order);
    });
    for (int slot = graph_.slot_count(); slot-- > 0;) {
      SetOrder(slot, Sequence(std::ssize(graph_.slot(slot).sizes)));
      Propagate(&Slot::order);
    }
    AlignUnitDimsOfResult();
  }

  void ChooseTilings() {
    const auto choose = [&](int number, std::optional<Tiling> tiling) {
      Slot& slot = graph_.slot(number);
      Set(&Slot::tiling, number, slot.may_tile ? std::move(tiling) : slot.order);
      Propagate(&Slot::tiling);
    };
    ForEachWish([&](const Instruction& product, int64_t operand) {
      const int number = SlotOf(product, operand);
      const Slot& slot = graph_.slot(number);
      if (!slot.tiling)
        choose(number, Matrices::Of(product, operand).PreferredTiling(slot.order->order));
    });
    // Inputs come first, and have the front end's dimensions, before any reshape.
    for (int number = 0; number < graph_.slot_count(); ++number) {
      const Slot& slot = graph_.slot(number);
      if (!slot.tiling) choose(number, DefaultTiling(slot.order->order, slot.sizes));
    }
    for (const Instruction* instruction : graph_.instructions()) {
      if (instruction->opcode() == Opcode::kGather || instruction->opcode() == Opcode::kScatter)
        KeepTableInRows(*instruction);
      if (instruction->opcode() == Opcode::kConvolution ||
          instruction->opcode() == Opcode::kReduceWindow)
        KeepImageInRows(*instruction);
    }
  }

 private:
  using Field = std::optional<Tiling> Slot::*;

  int SlotOf(const Instruction& product, int64_t operand) const {
    return graph_.SlotOf(operand == Matrices::kResult ? product : product.operand(operand));
  }

  void Set(Field field, int number, std::optional<Tiling> value,
           const Instruction* transpose = nullptr) {
    Slot& slot = graph_.slot(number);
    if (slot.*field || !value) return;
    slot.*field = std::move(value);
    if (field == &Slot::order) slot.transpose = transpose;
    for (const int tie : slot.ties) frontier_.emplace(graph_.ties()[tie].bytes, -tie, number);
  }

  void SetOrder(int slot, const Dims& order) { Set(&Slot::order, slot, Tiling{order}); }

  void Propagate(Field field) {
    while (!frontier_.empty()) {
      const auto [bytes, negated_tie, known] = frontier_.top();
      frontier_.pop();
      const Tie& tie = graph_.ties()[-negated_tie];
      const bool forward = known == tie.operand_slot;
      const int other = forward ? tie.result_slot : tie.operand_slot;
      const Slot& from = graph_.slot(known);
      const Slot& to = graph_.slot(other);
      if (to.*field || (forward && bytes == 0)) continue;
      std::optional<Tiling> value = from.*field;
      if (tie.user != nullptr)
        value = Across(*tie.user, *(from.*field), forward ? Toward::kResult : Toward::kOperand);
      if (field == &Slot::tiling && value && !PassesOn(*value, from, to)) continue;
      const bool is_transpose = tie.user != nullptr && tie.user->opcode() == Opcode::kTranspose;
      Set(field, other, std::move(value), is_transpose ? tie.user : from.transpose);
    }
  }

  Slot& SlotOf(const Instruction& array) { return graph_.slot(graph_.SlotOf(array)); }

  // The array, and what it is a reshape or a padding of.
  static std::vector<const Instruction*> WithSources(const Instruction& array) {
    std::vector<const Instruction*> arrays = {&array};
    while (arrays.back()->opcode() == Opcode::kReshape || arrays.back()->opcode() == Opcode::kPad)
      arrays.push_back(&arrays.back()->operand(0));
    return arrays;
  }

  // Only these lose their tiles, since any kernel can read or write plain rows as it goes.
  void KeepInRows(const std::vector<const Instruction*>& arrays) {
    // What a loop or a branch hands on would be copied back into tiles each time.
    const auto is_handed_on = [&](const Instruction* array) {
      const auto is_structural = [](const Instruction* user) { return IsStructural(*user); };
      return &array->parent() != &module_.entry() &&
             (is_structural(array) || std::ranges::any_of(array->users(), is_structural));
    };
    if (std::ranges::any_of(arrays, is_handed_on)) return;
    for (const Instruction* array : arrays) SlotOf(*array).tiling = SlotOf(*array).order;
  }

  void KeepTableInRows(const Instruction& indexing) {
    if (!indexing.shape().is_array() ||
        !MovesWholeRows(indexing, SlotOf(indexing.operand(0)).order->order))
      return;
    std::vector<const Instruction*> tables = WithSources(indexing.operand(0));
    const Instruction& source = *tables.back();
    const bool is_for_it_alone = indexing.opcode() == Opcode::kGather &&
                                 source.users().size() == 1 &&
                                 source.opcode() == Opcode::kParameter;
    const bool follows_rows =
        source.opcode() == Opcode::kScatter && !SlotOf(source).tiling->is_tiled();
    if (indexing.opcode() == Opcode::kScatter) tables.push_back(&indexing);
    if (is_for_it_alone || follows_rows || MovesMuchOfItsTable(indexing)) KeepInRows(tables);
    // A mover fetches neighbouring indices together, and a tile would hold few of them.
    if (const Instruction& indices = indexing.operand(1); indices.users().size() == 1)
      KeepInRows({&indices});
  }

  void KeepImageInRows(const Instruction& windowed) {
    if (StepsThroughRows(windowed, SlotOf(windowed.operand(0)).order->order))
      KeepInRows(WithSources(windowed.operand(0)));
  }

  void SetRequiredOrders() {
    const Computation& entry = module_.entry();
    for (size_t i = 0; i < entry.parameters().size(); ++i)
      SetOrdersOfLeaves(*entry.parameters()[i], module_.entry_layout().parameters[i]);
    for (const Instruction* transpose : graph_.pinned_transposes())
      SetOrder(graph_.SlotOf(*transpose), Sequence(transpose->shape().rank()));
    for (const Instruction* copy : graph_.instructions()) {
      if (RequiresPlainOrder(*copy)) SetOrder(graph_.SlotOf(*copy), Sequence(copy->shape().rank()));
    }
    const Shape& result = module_.entry_layout().result;
    if (!result.is_array()) return SetOrdersOfLeaves(entry.root(), result);
    // An array may be computed in another order than it leaves in, if one copy at the end is
    // cheapest.
    const int leaving = graph_.AddSlot({.sizes = result.dims(), .may_tile = false});
    graph_.AddTie({.operand_slot = graph_.SlotOf(entry.root()),
                   .result_slot = leaving,
                   .bytes = result.byte_size()});
    SetOrder(leaving, Tiling::Of(result).order);
  }

  void SetOrdersOfLeaves(const Instruction& value, const Shape& required) {
    const int* slot = graph_.SlotsOf(value).data();
    for (const Shape* leaf : required.Leaves()) SetOrder(*slot++, Tiling::Of(*leaf).order);
  }

  // An order that suits none of these must not propagate from the entry through a whole network.
  void SetOrdersOfConvolutionsAndHeads() {
    for (const Instruction* product : graph_.products()) {
      if (product->opcode() != Opcode::kConvolution) continue;
      const auto prefer = [&](int64_t operand) {
        SetOrder(SlotOf(*product, operand), Matrices::Of(*product, operand).PreferredOrder());
      };
      prefer(0);
      if (product->get<ConvolutionConfig>().labels.output_feature + 1 < product->shape().rank())
        prefer(Matrices::kResult);
    }
    for (const Instruction* product : graph_.products()) {
      for (const int64_t operand : kResultAndFactors) {
        if (const std::optional<Dims> order = OrderWithHeadsDownRows(*product, operand))
          SetOrder(SlotOf(*product, operand), *order);
      }
    }
  }

  // A dot's result and its first factor have the same rows. If one has ordered them, so does the
  // other, unless its own order moves whole faces. PyTorch's [tokens, batch, width] often does not.
  Dims WishedOrder(const Instruction& product, int64_t operand) const {
    Matrices own = Matrices::Of(product, operand);
    if (product.opcode() != Opcode::kDot || operand == 1) return own.PreferredOrder();
    const int64_t counterpart = operand == 0 ? Matrices::kResult : 0;
    const Dims its_rows = Matrices::Of(product, counterpart).rows;
    const std::optional<Tiling>& decided = graph_.slot(SlotOf(product, counterpart)).order;
    if (!decided || own.rows != its_rows || own.rows.empty() ||
        FillsFaces(own.sizes[own.rows.back()]))
      return own.PreferredOrder();
    own.rows.clear();
    std::ranges::copy_if(decided->order, std::back_inserter(own.rows),
                         [&](int64_t d) { return std::ranges::count(its_rows, d) > 0; });
    return own.PreferredOrder();
  }

  // Convolutions and plain dots come before batched dots, which are smaller and less particular.
  void ForEachWish(
      absl::FunctionRef<void(const Instruction& product, int64_t operand)> wish) const {
    for (const bool batched : {false, true}) {
      for (const int64_t operand : kResultAndFactors) {
        for (const Instruction* product : graph_.products()) {
          if (Matrices::Of(*product, operand).batch.empty() != batched) wish(*product, operand);
        }
      }
    }
  }

  // Where a dimension of size 1 stands is no reason for a copy.
  void AlignUnitDimsOfResult() {
    const Shape& result = module_.entry_layout().result;
    if (!result.is_array()) return;
    Tiling& order = *graph_.slot(graph_.SlotOf(module_.entry().root())).order;
    const Tiling required = OrderOf(Tiling::Of(result));
    if (Equivalent(order, required, result.dims())) order = required;
  }

  const Module& module_;
  SlotGraph& graph_;
  // Bytes, the negated number of the tie, and the slot that is known.
  std::priority_queue<std::tuple<int64_t, int, int>> frontier_;
};

}  // namespace

void ChooseLayouts(const Module& module, SlotGraph& graph) {
  Chooser chooser(module, graph);
  chooser.ChooseOrders();
  chooser.ChooseTilings();
}

}  // namespace tilewright::layout
