#ifndef TILEWRIGHT_HLO_INDEX_TILING_H_
#define TILEWRIGHT_HLO_INDEX_TILING_H_

#include <cstdint>

#include "xla/shape.h"

namespace tilewright {

// A physical layout: a dimension order, and either 32x32 tiles or plain rows. With tiles, the most
// minor dimensions merge into the columns of a matrix and the next into its rows; any that remain
// number such matrices, each padded by itself. [768,12,64] as 768x768 is {2,1,0:T(32,*,32)}.
struct Tiling {
  static constexpr int64_t kSide = 32;

  // Any other tile in `shape`, such as one meant for another chip, counts as none.
  static Tiling Of(const Shape& shape);
  Layout ToLayout() const;

  bool is_tiled() const { return column_count > 0; }
  DimSpan matrices() const { return DimSpan(order).first(order.size() - row_count - column_count); }
  DimSpan rows() const { return DimSpan(order).subspan(matrices().size(), row_count); }
  DimSpan columns() const { return DimSpan(order).last(column_count); }
  // At most 2^60, which no device holds, so that small multiples of it do not overflow.
  int64_t PaddedElements(DimSpan sizes) const;

  bool operator==(const Tiling&) const = default;

  Dims order;  // Major to minor.
  int64_t row_count = 0;
  int64_t column_count = 0;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_INDEX_TILING_H_
