#include "backends/tensix/emit/addressing.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "absl/strings/str_cat.h"
#include "backends/tensix/nest/storage.h"

namespace tilewright::tensix {

using Term = IndexExpr::Term;

Int ByteInTile(Int row, Int column, int64_t element_bytes) {
  const Int of_row = row / kFaceSide * (2 * kFaceElements) + row % kFaceSide * kFaceSide;
  return of_row * element_bytes +
         (column / kFaceSide * kFaceElements + column % kFaceSide) * element_bytes;
}

Int IndexCode::Value(const IndexExpr& expr) const {
  absl::InlinedVector<std::pair<int, const Term*>, 4> terms;
  for (const Term& term : expr.terms()) {
    int time = 0;
    IndexExpr(term).ForEachTerm([&](const Term& part) {
      if (part.dividend == nullptr) time = std::max(time, bindings_.at(part.variable).time);
    });
    terms.emplace_back(time, &term);
  }
  std::ranges::stable_sort(terms, {}, [](const auto& entry) { return entry.first; });
  Int sum = expr.constant();
  for (const auto& [time, term] : terms) {
    Int atom =
        term->dividend == nullptr ? bindings_.at(term->variable).value : Value(*term->dividend);
    if (term->kind == Term::Kind::kFloorDiv) atom = atom / term->size;
    if (term->kind == Term::Kind::kMod) atom = atom % term->size;
    sum = term->coefficient == -1 ? sum - atom : sum + atom * term->coefficient;
  }
  return sum;
}

Int IndexCode::Holds(absl::Span<const Constraint> constraints) const {
  Int all = 1;
  for (const Constraint& constraint : constraints) {
    const Int value = Value(constraint.value);
    if (constraint.value.min() < 0) all = Both(all, Int(-1) < value);
    if (constraint.value.max() >= constraint.size) all = Both(all, value < constraint.size);
  }
  return all;
}

Int IndexCode::RunLength(int variable, absl::Span<const IndexExpr> exprs,
                         absl::Span<const Constraint> constraints, Int limit,
                         ProgramBuilder& code) const {
  std::vector<std::pair<IndexExpr, int64_t>> seen;
  Int length = limit;
  auto stop_at_wrap = [&](const Term& term) {
    const int64_t slope = term.dividend == nullptr ? 0 : term.dividend->Slope(variable);
    if (slope == 0 || std::ranges::count(seen, std::pair(*term.dividend, term.size)) > 0) return;
    seen.emplace_back(*term.dividend, term.size);
    const Int rest = Value(*term.dividend) % term.size;
    length = Min(length, slope > 0 ? DivideUp(Int(term.size) - rest, slope) : rest / -slope + 1);
  };
  for (const IndexExpr& expr : exprs) expr.ForEachTerm(stop_at_wrap);
  for (const Constraint& given : constraints) {
    const Constraint constraint = WithoutQuotient(given, variable);
    constraint.value.ForEachTerm(stop_at_wrap);
    const int64_t slope = constraint.value.Slope(variable);
    if (slope == 0) continue;
    const Int rising =
        Value(slope > 0 ? constraint.value : IndexExpr(constraint.size - 1) - constraint.value);
    const Int distance = code.Select(rising < 0, Int(0) - rising, Int(constraint.size) - rising);
    length =
        code.Select(Int(0) < distance, Min(length, DivideUp(distance, std::abs(slope))), length);
  }
  return length;
}

void TensorPort::Transfer(bool is_write, int tensor, Int page, Int offset, Int local, Int bytes) {
  const Resources& resources = emitter_.schedule().placed().resources;
  const Placement& placement = resources.tensors[tensor];
  const Int base = emitter_.Argument(absl::StrCat("address", tensor), [&](Seat) {
    return LaunchExpr({LaunchSymbol::Kind::kAddress, tensor}, 0, resources.device->dram_bank_bytes);
  });
  const int64_t page_bytes = TileBytes(placement.format);
  if (!placement.in_l1) {
    const Int slot = page / resources.device->dram_banks;
    emitter_.code().Emit(is_write ? Op::kWriteDram : Op::kReadDram,
                         {page - slot * resources.device->dram_banks,
                          base + slot * page_bytes + offset, local, bytes});
    return;
  }
  const int64_t per_core =
      Storage(emitter_.graph().tensors[tensor]).PagesPerCore(resources.cores());
  const Int core = page / per_core;
  emitter_.code().Emit(is_write ? Op::kWriteCore : Op::kReadCore,
                       {core % resources.grid_x, core / resources.grid_x,
                        base + (page - core * per_core) * page_bytes + offset, local, bytes});
}

void TensorPort::CopyLocally(Int from, Int to, Int bytes) {
  const Int x =
      emitter_.Argument("x", [&](Seat seat) { return CoreAt(emitter_.schedule(), seat).x; });
  const Int y =
      emitter_.Argument("y", [&](Seat seat) { return CoreAt(emitter_.schedule(), seat).y; });
  emitter_.code().Emit(Op::kReadCore, {x, y, from, to, bytes});
}

}  // namespace tilewright::tensix
