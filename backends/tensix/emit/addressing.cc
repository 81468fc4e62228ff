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

void TensorPort::Transfer(Direction direction, int tensor, Home page, Int offset, Int local,
                          Int bytes) {
  const Placement& placement = emitter_.schedule().placed().resources.tensors[tensor];
  // Only a guard that never holds leads outside the tensor, and a C++ compiler would object.
  if (page.place.is_constant() &&
      (page.place.constant() < 0 || page.place.constant() >= placement.distribution.places))
    return;
  const bool reads = direction == Direction::kRead;
  const Int address = emitter_.AddressOf(tensor) + page.slot * TileBytes(placement.format) + offset;
  if (!placement.in_l1()) {
    emitter_.code().Emit(reads ? Op::kReadDram : Op::kWriteDram,
                         {page.place, address, local, bytes});
    return;
  }
  const auto [x, y] = placement.distribution.cores.At(page.place);
  emitter_.code().Emit(reads ? Op::kReadCore : Op::kWriteCore, {x, y, address, local, bytes});
}

void TensorPort::CopyLocally(Int from, Int to, Int bytes) {
  const Int x =
      emitter_.Argument("x", [&](Seat seat) { return emitter_.schedule().CoreAt(seat).x; });
  const Int y =
      emitter_.Argument("y", [&](Seat seat) { return emitter_.schedule().CoreAt(seat).y; });
  emitter_.code().Emit(Op::kReadCore, {x, y, from, to, bytes});
}

}  // namespace tilewright::tensix
