#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_STORAGE_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_STORAGE_H_

#include <cstdint>

#include "hlo/index/index_expr.h"
#include "hlo/index/tiling.h"
#include "xla/shape.h"

namespace tilewright::tensix {

// A tensor's pages, as a table.
struct PageGrid {
  int64_t count() const { return rows * columns; }
  auto operator<=>(const PageGrid&) const = default;

  int64_t rows = 0;
  int64_t columns = 0;
};

// How a tensor's elements lie in pages of 1024. A tiled tensor is one padded matrix with a tile a
// page; any other is a single long row. The high words of 64-bit integers follow all the low ones.
class Storage {
 public:
  struct Position {
    IndexExpr row;
    IndexExpr column;
  };

  explicit Storage(const Shape& shape);

  const Tiling& tiling() const { return tiling_; }
  bool is_tiled() const { return tiling_.is_tiled(); }
  // Of one matrix, without padding.
  int64_t rows() const { return rows_; }
  int64_t columns() const { return columns_; }
  // A Distribution says where each of them lives.
  const PageGrid& pages() const { return pages_; }
  int64_t pages_per_word() const { return pages_.count() / words_; }

  Position Locate(const Index& index, int word) const;
  // The row and the column of its page.
  Position PageOf(const Position& position) const;
  // In elements.
  IndexExpr OffsetInPage(const Position& position) const;

 private:
  Dims sizes_;
  Tiling tiling_;
  int64_t rows_ = 1;
  int64_t columns_ = 1;
  int64_t words_ = 1;
  PageGrid pages_;
};

// None for what is no array.
PageGrid PagesOf(const Shape& shape);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_STORAGE_H_
