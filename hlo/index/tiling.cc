#include "hlo/index/tiling.h"

#include <algorithm>

#include "xla/division.h"

namespace tilewright {

Tiling Tiling::Of(const Shape& shape) {
  const Layout& layout = shape.layout();
  Tiling tiling{Dims(layout.minor_to_major.rbegin(), layout.minor_to_major.rend())};
  if (layout.tiles.size() != 1) return tiling;
  const Dims& tile = layout.tiles[0];
  const auto length = static_cast<int64_t>(tile.size());
  if (std::ranges::count(tile, kSide) != 2 ||
      std::ranges::count(tile, Layout::kMerge) != length - 2 || tile.back() != kSide ||
      length > shape.rank()) {
    return tiling;
  }
  tiling.row_count = std::ranges::find(tile, kSide) - tile.begin() + 1;
  tiling.column_count = length - tiling.row_count;
  return tiling;
}

Layout Tiling::ToLayout() const {
  Layout layout;
  layout.minor_to_major.assign(order.rbegin(), order.rend());
  if (is_tiled()) {
    Dims& tile = layout.tiles.emplace_back(row_count + column_count, Layout::kMerge);
    tile[row_count - 1] = tile.back() = kSide;
  }
  return layout;
}

int64_t Tiling::PaddedElements(DimSpan sizes) const {
  if (!is_tiled()) return Product(sizes);
  const __int128_t padded = __int128_t{Product(Pick(sizes, matrices()))} *
                            RoundUp(Product(Pick(sizes, rows())), kSide) *
                            RoundUp(Product(Pick(sizes, columns())), kSide);
  return static_cast<int64_t>(std::min(padded, __int128_t{1} << 60));
}

}  // namespace tilewright
