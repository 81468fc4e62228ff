#include "xla/strided_copy.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "xla/division.h"
#include "xla/parallel.h"

namespace tilewright {
namespace {

constexpr int64_t kBlockElements = 1 << 12;
constexpr int64_t kTransposeTile = 32;
constexpr int64_t kElementsForAThread = 1 << 18;

template <typename Element>
void Copy(std::byte* to, int64_t to_stride, const std::byte* from, int64_t from_stride,
          int64_t count) {
  auto* target = reinterpret_cast<Element*>(to);
  const auto* source = reinterpret_cast<const Element*>(from);
  if (to_stride == 1 && from_stride == 0) {
    std::fill_n(target, count, *source);
    return;
  }
  for (int64_t i = 0; i < count; ++i) target[i * to_stride] = source[i * from_stride];
}

}  // namespace

Dims IndexAt(int64_t position, DimSpan sizes) {
  Dims index(sizes.size());
  for (size_t d = sizes.size(); d-- > 0; position /= sizes[d]) index[d] = position % sizes[d];
  return index;
}

void CopyElements(std::byte* to, int64_t to_stride, const std::byte* from, int64_t from_stride,
                  int64_t count, int width) {
  if (to_stride == 1 && from_stride == 1) {
    std::memcpy(to, from, count * width);
    return;
  }
  switch (width) {
    case 1:
      return Copy<uint8_t>(to, to_stride, from, from_stride, count);
    case 2:
      return Copy<uint16_t>(to, to_stride, from, from_stride, count);
    case 4:
      return Copy<uint32_t>(to, to_stride, from, from_stride, count);
    case 8:
      return Copy<uint64_t>(to, to_stride, from, from_stride, count);
    default:
      return Copy<std::array<uint64_t, 2>>(to, to_stride, from, from_stride, count);
  }
}

StridedCopy::StridedCopy(DimSpan sizes, DimSpan to_strides, DimSpan from_strides, int width)
    : width_(width) {
  if (Product(sizes) == 0) return;
  for (size_t d = 0; d < sizes.size(); ++d) {
    if (sizes[d] == 1) continue;
    Axis axis = {sizes[d], to_strides[d], from_strides[d]};
    if (!axes_.empty() && axes_.back().to_stride == axis.size * axis.to_stride &&
        axes_.back().from_stride == axis.size * axis.from_stride) {
      axis.size *= axes_.back().size;
      axes_.pop_back();
    }
    axes_.push_back(axis);
  }
  while (axes_.size() < 2) axes_.insert(axes_.begin(), Axis());

  // A transpose goes in square tiles, so that both sides use whole cache lines.
  Axis& rows = axes_[axes_.size() - 2];
  const Axis& columns = axes_.back();
  const auto dense = std::ranges::find(axes_, 1, &Axis::from_stride);
  const bool transposes = columns.from_stride > 1 && dense != axes_.end();
  if (transposes) std::swap(*dense, rows);
  block_columns_ = std::min(columns.size, transposes ? kTransposeTile : kBlockElements);
  block_rows_ = std::min(rows.size, kBlockElements / block_columns_);
  block_count_ = Product(sizes) / (rows.size * columns.size) * CeilDivide(rows.size, block_rows_) *
                 CeilDivide(columns.size, block_columns_);
}

void StridedCopy::CopyBlock(int64_t block, std::byte* to, const std::byte* from) const {
  // Moves both addresses to the block's start on one axis, and gives its length there.
  const auto enter = [&](const Axis& axis, int64_t block_size) {
    if (axis.size == block_size) return block_size;
    const int64_t blocks = CeilDivide(axis.size, block_size);
    const int64_t start = block % blocks * block_size;
    block /= blocks;
    to += start * axis.to_stride * width_;
    from += start * axis.from_stride * width_;
    return std::min(block_size, axis.size - start);
  };
  const Axis& columns = axes_.back();
  const Axis& rows = axes_[axes_.size() - 2];
  const int64_t column_count = enter(columns, block_columns_);
  const int64_t row_count = enter(rows, block_rows_);
  for (size_t d = axes_.size() - 2; d-- > 0;) enter(axes_[d], 1);
  for (int64_t row = 0; row < row_count; ++row) {
    CopyElements(to + row * rows.to_stride * width_, columns.to_stride,
                 from + row * rows.from_stride * width_, columns.from_stride, column_count, width_);
  }
}

void StridedCopy::Run(std::byte* to, const std::byte* from, int threads) const {
  if (block_count_ == 1) return CopyBlock(0, to, from);
  ParallelForRanges(block_count_, kElementsForAThread / (block_rows_ * block_columns_), threads,
                    [&](int64_t begin, int64_t end) {
                      for (int64_t block = begin; block < end; ++block) CopyBlock(block, to, from);
                    });
}

}  // namespace tilewright
