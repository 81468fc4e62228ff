#include "backends/tensix/nest/storage.h"

#include "backends/tensix/kernel/tile.h"

namespace tilewright::tensix {
Storage::Storage(const Shape& shape)
    : sizes_(shape.dims()),
      tiling_(Tiling::Of(shape)),
      words_(std::max<int64_t>(CeilDivide(ByteWidth(shape.type()), 4), 1)) {
  if (is_tiled()) {
    rows_ = Product(Pick(sizes_, tiling_.rows()));
    columns_ = Product(Pick(sizes_, tiling_.columns()));
    pages_ = {words_ * Product(Pick(sizes_, tiling_.matrices())) * CeilDivide(rows_, kTileSide),
              CeilDivide(columns_, kTileSide)};
  } else {
    columns_ = Product(sizes_);
    pages_ = {1, words_ * CeilDivide(tiling_.PaddedElements(sizes_), kTileElements)};
  }
}

PageGrid PagesOf(const Shape& shape) {
  return shape.is_array() ? Storage(shape).pages() : PageGrid();
}

Storage::Position Storage::Locate(const Index& index, int word) const {
  auto merged = [&](DimSpan dims) { return Linearize(Pick(index, dims), Pick(sizes_, dims)); };
  if (!is_tiled()) return {0, merged(tiling_.order) + word * pages_per_word() * kTileElements};
  const IndexExpr matrix =
      merged(tiling_.matrices()) + word * Product(Pick(sizes_, tiling_.matrices()));
  return {matrix * RoundUp(rows_, kTileSide) + merged(tiling_.rows()), merged(tiling_.columns())};
}

Storage::Position Storage::PageOf(const Position& position) const {
  if (!is_tiled()) return {0, position.column.FloorDiv(kTileElements)};
  return {position.row.FloorDiv(kTileSide), position.column.FloorDiv(kTileSide)};
}

IndexExpr Storage::OffsetInPage(const Position& position) const {
  if (!is_tiled()) return position.column.Mod(kTileElements);
  auto face = [](const IndexExpr& e) { return e.FloorDiv(kFaceSide).Mod(2); };
  return (face(position.row) * 2 + face(position.column)) * kFaceElements +
         position.row.Mod(kFaceSide) * kFaceSide + position.column.Mod(kFaceSide);
}

}  // namespace tilewright::tensix
