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

// A strip may bring this many times the elements that are wanted, as for a strided window.
constexpr int64_t kSparsestStrip = 4;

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
    CountLookups(row, Lanes(row), result);
    return result;
  }

  std::optional<TileAccess> Strips(int row, int column, bool is_store) const {
    const Device& device = *graph_.options.device;
    const DataFormat format = WordFormat(graph_.tensors[access_.tensor].type());
    if (storage_.is_tiled() || row < 0 || column < 0 || ConstraintsUse(column) ||
        IsLookedUp(column) ||
        !(is_store ? CanUntilize(format) : CanTilize(device.architecture, format)))
      return std::nullopt;
    const IndexExpr start = position_.column - graph_.Expr(column);
    const int64_t alignment =
        std::max({device.l1_alignment, device.dram_read_alignment, device.dram_write_alignment});
    const int64_t row_bytes = TileBytes(format) / kTileSide;
    if (start.Uses(column) || row_bytes % alignment != 0 ||
        !start.IsMultipleOf(std::max<int64_t>(alignment * kTileSide / row_bytes, kFaceSide)))
      return std::nullopt;
    TileAccess result{Mode::kStrips, row, column};
    const int64_t pitch = start.Slope(row);
    const bool rows_join = !IsLookedUp(row) && !graph_.variables[column].ragged() &&
                           pitch % kTileSide == 0 && pitch >= Size(column) &&
                           pitch <= (is_store ? 1 : kSparsestStrip) * Size(column) &&
                           pitch / kTileSide <= kWidestStrip;
    result.row_pitch = rows_join ? pitch / kTileSide : 0;
    CountLookups(row, Lanes(row), result);
    result.row_runs = rows_join ? 1 + WrapsPerLane(row, kTileSide) * Lanes(row) : Lanes(row);
    const double across = static_cast<double>(CeilDivide(Size(column), kTileSide));
    const double spread = static_cast<double>(result.row_pitch) / across;
    result.transfers = result.row_runs / std::min(across, kUsualStrip) + spread;
    result.share_of_page =
        Lanes(row) * (rows_join ? spread * kTileSide : Lanes(column)) / kTileElements;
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
    IsLookedUp(column) ? CountLookups(column, result.copied_elements, result)
                       : CountLookups(row, Lanes(row), result);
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
  bool IsLookedUp(int v) const {
    return UsesThroughLookup(graph_, position_.row + position_.column, v) ||
           std::ranges::any_of(access_.constraints, [&](const Constraint& c) {
             return UsesThroughLookup(graph_, c.value, v);
           });
  }

  // The mover makes so many steps of `v`, and keeps a face's worth of each table of indices.
  void CountLookups(int v, double steps, TileAccess& how) const {
    if (!IsLookedUp(v)) return;
    (position_.row + position_.column).ForEachTerm([&](const IndexExpr::Term& term) {
      if (term.dividend != nullptr || term.variable < kMaxVariables) return;
      const Access& index = graph_.lookups[term.variable - kMaxVariables].access;
      if (!Has(graph_.VariablesOf(index), v)) return;
      const Storage table(graph_.tensors[index.tensor]);
      const auto [row, column] = table.Locate(index.index, 0);
      const auto apart = static_cast<double>(std::abs(row.Slope(v)) + std::abs(column.Slope(v)));
      how.lookups += steps;
      how.lookup_misses +=
          steps * std::min(apart / (table.is_tiled() ? kFaceSide : kFaceElements), 1.0);
    });
  }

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

  // How often wraps and borders cut a run along `v`, other than between groups of `width` lanes.
  double WrapsPerLane(int v, int64_t width) const {
    double wraps = 0;
    auto note_wraps = [&](const IndexExpr::Term& term) {
      if (term.dividend == nullptr || IsUniform(term.dividend->FloorDiv(term.size), v, width))
        return;
      wraps = std::max(wraps, static_cast<double>(std::abs(term.dividend->Slope(v))) /
                                  static_cast<double>(term.size));
    };
    position_.row.ForEachTerm(note_wraps);
    position_.column.ForEachTerm(note_wraps);
    for (const Constraint& constraint : access_.constraints)
      WithoutQuotient(constraint, v).value.ForEachTerm(note_wraps);
    bool has_borders = false;
    for (const Constraint& constraint : access_.constraints) {
      constraint.value.ForEachTerm([&](const IndexExpr::Term& term) {
        has_borders |= term.kind == IndexExpr::Term::Kind::kMod && term.dividend->Uses(v);
      });
    }
    return std::min(wraps * (has_borders ? kCutsPerGuardedWrap : 1), 1.0);
  }

  // The pieces into which faces, wraps and borders cut a tile's side.
  double Runs(int v, const IndexExpr& along) const {
    if (v < 0) return 1;
    const double cuts_per_lane =
        WrapsPerLane(v, kFaceSide) +
        (Follows(along, v, kFaceSide) ? 0 : static_cast<double>(along.Slope(v)) / kFaceSide);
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
    const auto [row, column] = std::pair(lanes[flip], lanes[1 - flip]);
    std::optional<TileAccess> rows = classifier.FaceRows(row, column, is_store);
    if (!rows) rows = classifier.Elements(row, column, is_store);
    for (const std::optional<TileAccess>& option :
         {rows, classifier.Strips(row, column, is_store)}) {
      if (option && (!best || cycles(*option) < cycles(*best))) best = option;
    }
  }
  return *best;
}

TileAccess ByFaceRows(const Graph& graph, const Access& access, int row, int column) {
  const Classifier classifier(graph, access);
  return classifier.FaceRows(row, column, false).value_or(classifier.Elements(row, column, false));
}

TileAccess ThroughBounceArea(TileAccess face_rows) {
  // No element is copied: face rows are aligned in L1, so the NoC can finish the move.
  face_rows.mode = TileAccess::Mode::kElements;
  face_rows.transfers *= 1.5;  // Half of the runs are out of line, and so move twice.
  face_rows.row_runs = std::min(face_rows.row_runs, double{kBounceRows});
  return face_rows;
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
