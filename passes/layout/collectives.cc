#include "passes/layout/collectives.h"

#include <algorithm>
#include <array>
#include <utility>

#include "hlo/builder.h"
#include "hlo/index/tiling.h"
#include "hlo/spmd/devices.h"
#include "passes/layout/propagation.h"
#include "passes/target.h"
#include "xla/status.h"

namespace tilewright::layout {
namespace {

// Whether blocks of these sizes, side by side along `dimension`, each have tiles of their own.
bool TakeWholeTiles(const Tiling& tiling, const Dims& block, int64_t dimension) {
  return std::ranges::all_of(std::array{tiling.rows(), tiling.columns()}, [&](DimSpan merged) {
    const auto* found = std::ranges::find(merged, dimension);
    const DimSpan run = merged.subspan(found - merged.begin());
    return run.empty() || Product(Pick(block, run)) % Tiling::kSide == 0;
  });
}

Tiling TilingFor(const Instruction& collective, const Shape& operand, const Shape& result) {
  Tiling given = Tiling::Of(operand);
  const Dims& dimensions = collective.get<CollectiveConfig>().dimensions;
  if (dimensions.empty() || !given.is_tiled()) return given;
  const int64_t d = dimensions[0];
  Dims block = (result.dim(d) < operand.dim(d) ? result : operand).dims();
  if (collective.opcode() == Opcode::kAllToAll) {
    const auto groups = GroupsOf(collective, DevicesOf(collective.parent().parent()));
    if (groups.ok()) block[d] /= std::ssize(groups->front());
  }
  return TakeWholeTiles(given, block, d) ? given : OrderOf(given);
}

// Its users go on seeing the layouts that were chosen for them.
void Fit(Instruction& collective, Builder& builder, Rewriter& rewriter) {
  Computation& computation = collective.parent();
  const Shape chosen = collective.shape();
  for (int64_t i = 0; i < collective.operand_count(); ++i) {
    Instruction& operand = collective.operand(i);
    Shape& result =
        chosen.is_tuple() ? collective.mutable_shape().elements()[i] : collective.mutable_shape();
    const Tiling tiling = TilingFor(collective, operand.shape(), result);
    if (Tiling::Of(result) != tiling) result.layout() = tiling.ToLayout();
    if (Tiling::Of(operand.shape()) == tiling) continue;
    rewriter.SetOperand(
        collective, i,
        builder.Add({Opcode::kCopy, operand.shape().WithLayout(tiling.ToLayout()), {&operand}}));
  }
  if (collective.shape() == chosen) return;
  rewriter.NoteChange();
  if (!chosen.is_tuple())
    return computation.ReplaceUses(collective, builder.Add({Opcode::kCopy, chosen, {&collective}}));
  for (Instruction* element : Operands(collective.users().begin(), collective.users().end())) {
    const Shape wanted = std::exchange(
        element->mutable_shape(), collective.shape().elements()[element->get<TupleIndex>().index]);
    if (element->shape() != wanted)
      computation.ReplaceUses(*element, builder.Add({Opcode::kCopy, wanted, {element}}));
  }
}

bool MayBeFitted(const Instruction& instruction) {
  if (!InvolvesPeers(instruction) || CollectiveOf(instruction) != &instruction) return false;
  const std::vector<const Shape*> results = instruction.shape().Leaves();
  const auto has_its_rank = [](const Instruction* operand, const Shape* result) {
    return operand->shape().is_array() && operand->shape().rank() == result->rank();
  };
  const bool is_taken_apart =
      &instruction != &instruction.parent().root() &&
      std::ranges::count(instruction.users(), Opcode::kGetTupleElement, &Instruction::opcode) ==
          std::ssize(instruction.users());
  return std::ranges::equal(instruction.operands(), results, has_its_rank) &&
         (instruction.shape().is_array() || is_taken_apart);
}

}  // namespace

absl::Status FitLayoutsToLinks(Module& module, Rewriter& rewriter) {
  if (DevicesOf(module).count() == 1) return absl::OkStatus();
  for (const Computation* computation : ExecutedComputations(module)) {
    for (Instruction* instruction : computation->PostOrder()) {
      if (!MayBeFitted(*instruction)) continue;
      Builder builder(*instruction);
      Fit(*instruction, builder, rewriter);
      RETURN_IF_ERROR(builder.status());
    }
  }
  return absl::OkStatus();
}

}  // namespace tilewright::layout
