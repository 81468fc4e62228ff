#ifndef TILEWRIGHT_XLA_STRIDED_COPY_H_
#define TILEWRIGHT_XLA_STRIDED_COPY_H_

#include <cstddef>
#include <cstdint>

#include "xla/shape.h"

namespace tilewright {

// Steps `index` on in row-major order. After the last one it is all zeros, and the answer is false.
inline bool NextIndex(Dims& index, DimSpan sizes) {
  for (size_t d = index.size(); d-- > 0;) {
    if (++index[d] < sizes[d]) return true;
    index[d] = 0;
  }
  return false;
}

inline int64_t OffsetOf(DimSpan index, DimSpan strides) {
  int64_t offset = 0;
  for (size_t d = 0; d < index.size(); ++d) offset += index[d] * strides[d];
  return offset;
}

// The index of the element at a row-major position.
Dims IndexAt(int64_t position, DimSpan sizes);

// Copies `count` elements of `width` bytes. Strides count elements.
void CopyElements(std::byte* to, int64_t to_stride, const std::byte* from, int64_t from_stride,
                  int64_t count, int width);

// Copies a box of elements between two arrays. Strides count elements, and the source's may be zero
// or negative, so that this one loop broadcasts, transposes, slices, reverses and pads.
class StridedCopy {
 public:
  StridedCopy(DimSpan sizes, DimSpan to_strides, DimSpan from_strides, int width);

  // `to` and `from` are the addresses of the box's first element.
  void Run(std::byte* to, const std::byte* from, int threads = 1) const;

 private:
  struct Axis {
    int64_t size = 1;
    int64_t to_stride = 0;
    int64_t from_stride = 0;
  };

  void CopyBlock(int64_t block, std::byte* to, const std::byte* from) const;

  // The last two axes are cut into blocks.
  absl::InlinedVector<Axis, 6> axes_;
  int64_t block_rows_ = 1;
  int64_t block_columns_ = 1;
  int64_t block_count_ = 0;
  int width_;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_XLA_STRIDED_COPY_H_
