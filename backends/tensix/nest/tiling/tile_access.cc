#include "backends/tensix/nest/tiling/tile_access.h"

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "backends/tensix/nest/costs.h"
#include "backends/tensix/nest/storage.h"

namespace tilewright::tensix {
namespace {

using Mode = TileAccess::Mode;

// In an expression, the position within a group of lanes.
constexpr int32_t kLaneVariable = 1 << 20;
// A wrap cuts a run more than once if a border lies beside it.
constexpr double kCutsPerGuardedWrap = 1.7;

// Judges one access for one orientation of the tile.
class Classifier {
 public:
  Classifier(const Graph& graph, const Access& access)
      : graph_(graph),
        access_(access),
        storage_(graph.tensors[access.tensor]),
        position_(storage_.Locate(access.index, access.word)) {}

  // Pieces of `rows` whole rows of a page.
  std::optional<TileAccess> Pages(int row, int column, int64_t rows, bool is_store) const {
    const bool fits = storage_.is_tiled() && Follows(position_.column, column, kTileSide) &&
                      KeepsRowsTogether(row, rows) && IsUniform(position_.row, column, kTileSide) &&
                      ConstraintsAreUniform(column, kTileSide);
    // A whole page may be written only if what lies past the variables' ends is padding.
    auto covers = [&](int v, int64_t width, int64_t size) {
      return Size(v) % width == 0 || Size(v) == size;
    };
    if (!fits || (is_store && !(covers(row, rows, storage_.rows()) &&
                                covers(column, kTileSide, storage_.columns())))) {
      return std::nullopt;
    }
    if (rows == kTileSide) return TileAccess{Mode::kPages, row, column};
    const double halves = Size(row) > kFaceSide ? 2 : 1;
    return TileAccess{.mode = Mode::kHalfPages,
                      .row = row,
                      .column = column,
                      .row_runs = halves,
                      .transfers = halves,
                      .share_of_page = halves / 2};
  }

  bool KeepsRowsTogether(int row, int64_t rows) const {
    return storage_.is_tiled() && Follows(position_.row, row, rows) &&
           IsUniform(position_.column, row, rows) && ConstraintsAreUniform(row, rows);
  }

  std::optional<TileAccess> FaceRows(int row, int column, bool is_store) const {
    if (!Follows(position_.column, column, kFaceSide) ||
        !IsUniform(position_.row, column, kFaceSide) || !ConstraintsAreUniform(column, kFaceSide) ||
        (is_store && Size(column) % kFaceSide != 0 &&
         (!storage_.is_tiled() || Size(column) != storage_.columns()))) {
      return std::nullopt;
    }
    TileAccess result{Mode::kFaceRows, row, column};
    result.rows_vary_by_column = Uses(position_.row, column) || ConstraintsUse(column);
    position_.column.ForEachTerm([&](const IndexExpr::Term& term) {
      result.rows_vary_by_column |=
          term.dividend != nullptr && term.dividend->Uses(row) && term.dividend->Uses(column);
    });
    const bool rows_adjoin = position_.row.Slope(row) == 1 && position_.column.Slope(row) == 0 &&
                             !UsesThroughLookup(graph_, position_.row + position_.column, row);
    result.row_runs = rows_adjoin ? Runs(row, position_.row) : Lanes(row);
    result.transfers = result.row_runs * (Size(column) > kFaceSide ? 2 : 1);
    result.share_of_page = Lanes(row) / kTileSide;
    return result;
  }

  TileAccess Elements(int row, int column, bool is_store) const {
    TileAccess result{.mode = Mode::kElements,
                      .row = row,
                      .column = column,
                      .rows_vary_by_column = true,
                      .row_runs = Lanes(row)};
    const int64_t stride = position_.column.Slope(column);
    const bool has_runs = stride >= 1 && stride <= (is_store ? 1 : kLongestRunStride) &&
                          position_.row.Slope(column) == 0 &&
                          !UsesThroughLookup(graph_, position_.row + position_.column, column);
    result.transfers = Lanes(row) * (has_runs ? Runs(column, position_.column) : Lanes(column));
    result.copied_elements = Lanes(row) * Lanes(column);
    result.share_of_page = result.copied_elements / kTileElements;
    return result;
  }

 private:
  int64_t Size(int v) const { return v < 0 ? 1 : graph_.variables[v].size; }
  double Lanes(int v) const {
    return static_cast<double>(Size(v)) /
           static_cast<double>(CeilDivide(std::max<int64_t>(Size(v), 1), kTileSide));
  }
  bool Uses(const IndexExpr& expr, int v) const { return Has(graph_.VariablesOf(expr), v); }
  bool ConstraintsUse(int v) const {
    return std::ranges::any_of(access_.constraints,
                               [&](const Constraint& c) { return Uses(c.value, v); });
  }

  // `expr` with `v` taken apart into groups of `width` lanes.
  IndexExpr InLanes(const IndexExpr& expr, int v, int64_t width, IndexExpr& lane) const {
    const int64_t size = graph_.Expr(v).max() + 1;
    lane = IndexExpr::Variable(kLaneVariable, std::min(width, size));
    return expr.Substitute(v, IndexExpr::Variable(v, CeilDivide(size, width)) * width + lane);
  }

  // Whether each group of `width` lanes is a run that starts at a multiple of `width`.
  bool Follows(const IndexExpr& expr, int v, int64_t width) const {
    if (v < 0) return expr.IsMultipleOf(width);
    if (expr.Slope(v) != 1 || UsesThroughLookup(graph_, expr, v)) return false;
    IndexExpr lane;
    const IndexExpr whole = InLanes(expr, v, width, lane);
    const IndexExpr start = whole - lane;
    return !start.Uses(kLaneVariable) && start.IsMultipleOf(width);
  }

  bool IsUniform(const IndexExpr& expr, int v, int64_t width) const {
    if (!Uses(expr, v)) return true;
    IndexExpr lane;
    return !UsesThroughLookup(graph_, expr, v) &&
           !InLanes(expr, v, width, lane).Uses(kLaneVariable);
  }

  bool ConstraintsAreUniform(int v, int64_t width) const {
    return std::ranges::all_of(access_.constraints, [&](const Constraint& c) {
      return IsUniform(c.value, v, width) || (c.size % width == 0 && Follows(c.value, v, width));
    });
  }

  // The pieces into which faces, wraps and borders cut a tile's side.
  double Runs(int v, const IndexExpr& along) const {
    if (v < 0) return 1;
    double cuts_per_lane =
        Follows(along, v, kFaceSide) ? 0 : static_cast<double>(along.Slope(v)) / kFaceSide;
    double wraps_per_lane = 0;
    auto note_wraps = [&](const IndexExpr::Term& term) {
      if (term.dividend == nullptr || IsUniform(term.dividend->FloorDiv(term.size), v, kFaceSide))
        return;
      wraps_per_lane =
          std::max(wraps_per_lane, static_cast<double>(std::abs(term.dividend->Slope(v))) /
                                       static_cast<double>(term.size));
    };
    position_.row.ForEachTerm(note_wraps);
    position_.column.ForEachTerm(note_wraps);
    for (const Constraint& constraint : access_.constraints)
      WithoutQuotient(constraint, v).value.ForEachTerm(note_wraps);
    cuts_per_lane += wraps_per_lane * (ConstraintsUse(v) ? kCutsPerGuardedWrap : 1);
    return std::min(Lanes(v), (Size(v) > kFaceSide ? 2 : 1) + cuts_per_lane * Lanes(v));
  }

  const Graph& graph_;
  const Access& access_;
  Storage storage_;
  Storage::Position position_;
};

}  // namespace

TileAccess ChooseTileAccess(const Graph& graph, const Access& access, bool is_store) {
  const VarList lanes = graph.TileSides(graph.VariablesOf(access));
  const Classifier classifier(graph, access);
  for (const int64_t rows : {kTileSide, kFaceSide}) {
    for (const int flip : {0, 1}) {
      if (auto pages = classifier.Pages(lanes[flip], lanes[1 - flip], rows, is_store))
        return *pages;
    }
  }
  const auto cycles = [&](const TileAccess& how) {
    return AccessCycles(graph, access, how, is_store ? Direction::kWrite : Direction::kRead);
  };
  std::optional<TileAccess> best;
  for (const int flip : {0, 1}) {
    const std::optional<TileAccess> rows =
        classifier.FaceRows(lanes[flip], lanes[1 - flip], is_store);
    const TileAccess option =
        rows ? *rows : classifier.Elements(lanes[flip], lanes[1 - flip], is_store);
    if (!best || cycles(option) < cycles(*best)) best = option;
  }
  return *best;
}

TileAccess ByElements(const Graph& graph, const Access& access, int row, int column) {
  TileAccess result = Classifier(graph, access).Elements(row, column, false);
  result.copied_elements = 0;  // Face rows are aligned in L1, so the NoC can finish the move.
  return result;
}

Constraint WithoutQuotient(const Constraint& constraint, int variable) {
  for (const IndexExpr::Term& term : constraint.value.terms()) {
    if (term.kind != IndexExpr::Term::Kind::kFloorDiv || term.coefficient != 1 ||
        !term.dividend->Uses(variable))
      continue;
    const IndexExpr rest = constraint.value - IndexExpr(term);
    if (!rest.Uses(variable))
      return {rest * term.size + *term.dividend, constraint.size * term.size};
  }
  return constraint;
}

bool KeepsRowsTogether(const Graph& graph, const Access& access, int row, int64_t rows) {
  return Classifier(graph, access).KeepsRowsTogether(row, rows);
}

bool UsesThroughLookup(const Graph& graph, const IndexExpr& expr, int variable) {
  bool uses = false;
  expr.ForEachTerm([&](const IndexExpr::Term& term) {
    uses |= term.dividend == nullptr && term.variable >= kMaxVariables &&
            term.variable != kLaneVariable &&
            Has(graph.VariablesOf(graph.lookups[term.variable - kMaxVariables].access), variable);
  });
  return uses;
}

}  // namespace tilewright::tensix
