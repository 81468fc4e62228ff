#include "xla/literal_ops.h"

#include <algorithm>

#include "xla/parallel.h"
#include "xla/strided_copy.h"

namespace tilewright {
namespace {

constexpr int64_t kConversionsForAThread = 1 << 17;

bool ReadsInOrder(DimSpan dims, DimSpan strides) {
  int64_t expected = 1;
  for (size_t d = dims.size(); d-- > 0; expected *= dims[d]) {
    if (dims[d] != 1 && strides[d] != expected) return false;
  }
  return true;
}

Dims StridesOf(const Literal& array) { return RowMajorStrides(array.shape().dims()); }

void ShrinkTo(Dims& dims, DimSpan limits) {
  for (size_t d = 0; d < dims.size(); ++d) dims[d] = std::min(dims[d], limits[d]);
}

}  // namespace

bool IsInstanceOf(const Shape& value, const Shape& declared) {
  if (value.type() != declared.type() || value.rank() != declared.rank()) return false;
  for (int64_t d = 0; d < value.rank(); ++d) {
    const int64_t least = declared.is_dynamic(d) ? 0 : declared.dim(d);
    if (value.dim(d) < least || value.dim(d) > declared.dim(d)) return false;
  }
  return std::ranges::equal(value.elements(), declared.elements(), IsInstanceOf);
}

void FillSpareBits(Literal& array) {
  const ElementType type = array.shape().type();
  if (!array.shape().is_array() || (type != ElementType::kPred && BitWidth(type) >= 8)) return;
  const int unused = 8 - BitWidth(type);
  for (uint8_t& byte : array.mutable_data<uint8_t>()) {
    const auto high = static_cast<uint8_t>(byte << unused);
    byte = type == ElementType::kPred ? byte != 0
           : IsSignedInteger(type)    ? static_cast<int8_t>(high) >> unused
                                      : high >> unused;
  }
}

Literal Restride(const Literal& source, DimSpan dims, DimSpan strides, int64_t offset,
                 int threads) {
  const ElementType type = source.shape().type();
  if (Product(dims) == source.shape().element_count() && ReadsInOrder(dims, strides)) {
    return Reshape(source, dims);
  }
  Literal result = Literal::Uninitialized(Shape(type, dims));
  if (Product(dims) == 0) return result;
  StridedCopy(dims, RowMajorStrides(dims), strides, ByteWidth(type))
      .Run(result.mutable_bytes().data(), ElementAddress(source, offset), threads);
  return result;
}

void Overwrite(Literal& target, DimSpan strides, int64_t offset, const Literal& source,
               int threads) {
  if (source.bytes().empty()) return;
  StridedCopy(source.shape().dims(), strides, StridesOf(source), ByteWidth(source.shape().type()))
      .Run(MutableElementAddress(target, offset), source.bytes().data(), threads);
}

Literal Reshape(const Literal& array, DimSpan dims) {
  return array.WithShape(Shape(array.shape().type(), dims));
}

Literal Transpose(const Literal& array, DimSpan permutation, int threads) {
  return Restride(array, Pick(array.shape().dims(), permutation),
                  Pick(StridesOf(array), permutation), 0, threads);
}

Literal Broadcast(const Literal& array, DimSpan dims, DimSpan positions, int threads) {
  const Dims own_strides = StridesOf(array);
  Dims strides(dims.size(), 0);
  for (int64_t d = 0; d < array.shape().rank(); ++d) {
    if (array.shape().dim(d) != 1) strides[positions[d]] = own_strides[d];
  }
  return Restride(array, dims, strides, 0, threads);
}

Literal Reverse(const Literal& array, DimSpan reversed, int threads) {
  Dims strides = StridesOf(array);
  int64_t offset = 0;
  for (int64_t d : reversed) {
    offset += (array.shape().dim(d) - 1) * strides[d];
    strides[d] = -strides[d];
  }
  return Restride(array, array.shape().dims(), strides, offset, threads);
}

Literal Slice(const Literal& array, DimSpan starts, DimSpan sizes, int threads) {
  const Dims strides = StridesOf(array);
  return Restride(array, sizes, strides, OffsetOf(starts, strides), threads);
}

Literal Resize(const Literal& array, DimSpan dims, int threads) {
  if (DimSpan(array.shape().dims()) == dims) return array;
  Dims common = array.shape().dims();
  ShrinkTo(common, dims);
  Literal kept = Restride(array, common, StridesOf(array), 0, threads);
  if (DimSpan(common) == dims) return kept;
  Literal result(Shape(array.shape().type(), dims));
  Overwrite(result, StridesOf(result), 0, kept, threads);
  return result;
}

Literal Concatenate(absl::Span<const Literal> arrays, int64_t dimension, int threads) {
  Dims dims = arrays[0].shape().dims();
  int64_t total = 0;
  for (const Literal& array : arrays) {
    ShrinkTo(dims, array.shape().dims());
    total += array.shape().dim(dimension);
  }
  dims[dimension] = total;
  Literal result = Literal::Uninitialized(Shape(arrays[0].shape().type(), dims));
  const Dims strides = StridesOf(result);
  int64_t start = 0;
  for (const Literal& array : arrays) {
    dims[dimension] = array.shape().dim(dimension);
    const Literal part = Convert(Resize(array, dims, threads), result.shape().type(), threads);
    Overwrite(result, strides, start * strides[dimension], part, threads);
    start += dims[dimension];
  }
  return result;
}

Literal Convert(const Literal& array, ElementType type, int threads) {
  if (array.shape().type() == type) return array;
  Literal result = Literal::Uninitialized(Shape(type, array.shape().dims()));
  ParallelForRanges(array.shape().element_count(), kConversionsForAThread, threads,
                    [&](int64_t begin, int64_t end) {
                      ConvertElements(array.shape().type(), ElementAddress(array, begin),
                                      end - begin, type, MutableElementAddress(result, begin));
                    });
  return result;
}

}  // namespace tilewright
