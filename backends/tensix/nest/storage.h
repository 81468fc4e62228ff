#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_STORAGE_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_STORAGE_H_

#include <cstdint>

#include "hlo/index/index_expr.h"
#include "hlo/index/tiling.h"
#include "xla/shape.h"

namespace tilewright::tensix {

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
  // From one row of tiles to the next. The last few may be unused.
  int64_t pages_across() const { return pages_across_; }
  int64_t pages_per_word() const { return pages_per_word_; }
  int64_t pages() const { return pages_per_word_ * words_; }
  // In L1, each core holds one run of pages. It is whole rows of tiles unless that wastes much, so
  // that a kernel that deals out rows finds its own on each core.
  int64_t PagesPerCore(int64_t cores) const;

  Position Locate(const Index& index, int word) const;
  IndexExpr Page(const Position& position) const;
  // In elements.
  IndexExpr OffsetInPage(const Position& position) const;

 private:
  Dims sizes_;
  Tiling tiling_;
  int64_t rows_ = 1;
  int64_t columns_ = 1;
  int64_t pages_across_ = 1;
  int64_t pages_per_word_ = 1;
  int64_t words_ = 1;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_STORAGE_H_
