#ifndef TILEWRIGHT_XLA_LITERAL_OPS_H_
#define TILEWRIGHT_XLA_LITERAL_OPS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "xla/lanes.h"
#include "xla/literal.h"

// Whole-array operations on literals. The caller sees to it that the arguments fit together. Where
// nothing has to move, the result shares its operand's storage. `threads` is as for ParallelFor.

namespace tilewright {

inline const std::byte* ElementAddress(const Literal& array, int64_t position) {
  return array.bytes().data() + position * ByteWidth(array.shape().type());
}
inline std::byte* MutableElementAddress(Literal& array, int64_t position) {
  return array.mutable_bytes().data() + position * ByteWidth(array.shape().type());
}

// Whether a value of this shape has the declared one, or is smaller only where that is dynamic.
bool IsInstanceOf(const Shape& value, const Shape& declared);

// Sets the bits that narrow elements do not use as a Literal keeps them, whatever they were.
void FillSpareBits(Literal& array);

// Element i of the result is the element at position offset + i . strides of `source`.
Literal Restride(const Literal& source, DimSpan dims, DimSpan strides, int64_t offset, int threads);
// Writes `source` to the positions offset + i . strides of `target`.
void Overwrite(Literal& target, DimSpan strides, int64_t offset, const Literal& source,
               int threads);

Literal Reshape(const Literal& array, DimSpan dims);
Literal Transpose(const Literal& array, DimSpan permutation, int threads);
// `positions` gives the result dimension of each dimension of `array`.
Literal Broadcast(const Literal& array, DimSpan dims, DimSpan positions, int threads);
Literal Reverse(const Literal& array, DimSpan reversed, int threads);
Literal Slice(const Literal& array, DimSpan starts, DimSpan sizes, int threads);
// Cuts off, or fills with zeros, at the high end of each dimension.
Literal Resize(const Literal& array, DimSpan dims, int threads);
// Arrays that differ in the other dimensions are cut to the smallest.
Literal Concatenate(absl::Span<const Literal> arrays, int64_t dimension, int threads);
Literal Convert(const Literal& array, ElementType type, int threads);

template <typename Lane>
std::vector<Lane> ToLanes(const Literal& array) {
  std::vector<Lane> lanes(array.shape().element_count());
  LoadLanes(array.shape().type(), array.bytes().data(), lanes.size(), lanes.data());
  return lanes;
}

template <typename Lane>
Literal FromLanes(const Shape& shape, const std::vector<Lane>& lanes) {
  Literal array = Literal::Uninitialized(shape);
  StoreLanes(shape.type(), lanes.data(), lanes.size(), array.mutable_bytes().data());
  return array;
}

}  // namespace tilewright

#endif  // TILEWRIGHT_XLA_LITERAL_OPS_H_
