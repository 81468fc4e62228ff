#include "backends/tensix/nest/storage.h"

#include "backends/tensix/kernel/tile.h"

namespace tilewright::tensix {
namespace {

// Pages go round the DRAM banks. If a row of them shared a factor with the number of banks, a
// column would lie in a few of them, and cores that read down columns would queue there.
int64_t Pitch(int64_t pages) {
  constexpr int64_t kFewPages = 12;
  while (pages >= kFewPages && (pages % 2 == 0 || pages % 3 == 0)) ++pages;
  return pages;
}

}  // namespace

Storage::Storage(const Shape& shape)
    : sizes_(shape.dims()),
      tiling_(Tiling::Of(shape)),
      words_(CeilDivide(ByteWidth(shape.type()), 4)) {
  pages_per_word_ = CeilDivide(tiling_.PaddedElements(sizes_), kTileElements);
  if (is_tiled()) {
    rows_ = Product(Pick(sizes_, tiling_.rows()));
    columns_ = Product(Pick(sizes_, tiling_.columns()));
    pages_across_ = Pitch(CeilDivide(columns_, kTileSide));
    pages_per_word_ =
        Product(Pick(sizes_, tiling_.matrices())) * CeilDivide(rows_, kTileSide) * pages_across_;
  } else {
    columns_ = Product(sizes_);
    pages_across_ = pages_per_word_;
  }
}

int64_t Storage::PagesPerCore(int64_t cores) const {
  const int64_t even = CeilDivide(pages(), cores);
  if (even == 0) return 0;
  const int64_t whole_rows = RoundUp(even, pages_across_);
  // Whole rows may take a third more.
  return 3 * whole_rows <= 4 * even ? whole_rows : even;
}

Storage::Position Storage::Locate(const Index& index, int word) const {
  auto merged = [&](DimSpan dims) { return Linearize(Pick(index, dims), Pick(sizes_, dims)); };
  if (!is_tiled()) return {0, merged(tiling_.order) + word * pages_per_word_ * kTileElements};
  const IndexExpr matrix =
      merged(tiling_.matrices()) + word * Product(Pick(sizes_, tiling_.matrices()));
  return {matrix * RoundUp(rows_, kTileSide) + merged(tiling_.rows()), merged(tiling_.columns())};
}

IndexExpr Storage::Page(const Position& position) const {
  if (!is_tiled()) return position.column.FloorDiv(kTileElements);
  return position.row.FloorDiv(kTileSide) * pages_across_ + position.column.FloorDiv(kTileSide);
}

IndexExpr Storage::OffsetInPage(const Position& position) const {
  if (!is_tiled()) return position.column.Mod(kTileElements);
  auto face = [](const IndexExpr& e) { return e.FloorDiv(kFaceSide).Mod(2); };
  return (face(position.row) * 2 + face(position.column)) * kFaceElements +
         position.row.Mod(kFaceSide) * kFaceSide + position.column.Mod(kFaceSide);
}

}  // namespace tilewright::tensix
