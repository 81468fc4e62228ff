#include <algorithm>
#include <numeric>
#include <utility>

#include "hlo/evaluator/operations.h"
#include "hlo/evaluator/window.h"
#include "xla/literal_ops.h"
#include "xla/strided_copy.h"

namespace tilewright::evaluator {
namespace {

// The starts that the operands from `first` on give, moved so that a box of `sizes` fits.
Dims ClampedStarts(const Invocation& call, int64_t first, DimSpan sizes) {
  const Shape& shape = call.operand_shape(0);
  Dims starts;
  for (int64_t d = 0; d < shape.rank(); ++d) {
    const int64_t start = IndexValue(call.operands[first + d], 0);
    starts.push_back(std::clamp<int64_t>(start, 0, shape.dim(d) - sizes[d]));
  }
  return starts;
}

Dims SizesWithin(Dims sizes, const Shape& shape) {
  for (int64_t d = 0; d < shape.rank(); ++d) sizes[d] = std::min(sizes[d], shape.dim(d));
  return sizes;
}

}  // namespace

Result EvaluateIota(const Invocation& call) {
  const Shape& shape = call.instruction.shape();
  if (shape.element_count() == 0) return Literal(shape);
  const int64_t dimension = call.instruction.dimensions()[0];
  const int64_t size = shape.dim(dimension);
  Literal line = Literal::Uninitialized(Shape(shape.type(), {size}));
  LaneBuffer<int64_t> lanes;
  for (int64_t start = 0; start < size; start += kLanes) {
    const int64_t count = std::min(kLanes, size - start);
    std::iota(lanes.data(), lanes.data() + count, start);
    StoreLanes(shape.type(), lanes.data(), count, MutableElementAddress(line, start));
  }
  return Broadcast(line, shape.dims(), {dimension}, call.threads);
}

Result EvaluateBroadcast(const Invocation& call) {
  const Dims& positions = call.instruction.dimensions();
  Dims dims = call.instruction.shape().dims();
  for (size_t d = 0; d < positions.size(); ++d) {
    const int64_t size = call.operand_shape(0).dim(d);
    if (size != call.instruction.operand(0).shape().dim(d)) dims[positions[d]] = size;
  }
  return Broadcast(call.operands[0], dims, positions, call.threads);
}

Result EvaluateSlice(const Invocation& call) {
  const auto& bounds = call.instruction.get<SliceBounds>();
  const Dims limits = SizesWithin(bounds.limits, call.operand_shape(0));
  Dims strides = RowMajorStrides(call.operand_shape(0).dims());
  const int64_t offset = OffsetOf(bounds.starts, strides);
  Dims sizes;
  for (size_t d = 0; d < limits.size(); ++d) {
    const int64_t extent = limits[d] - bounds.starts[d];
    sizes.push_back(extent <= 0 ? 0 : (extent - 1) / bounds.strides[d] + 1);
    if (sizes[d] > 1) strides[d] *= bounds.strides[d];
  }
  return FillStaticDimensions(call,
                              Restride(call.operands[0], sizes, strides, offset, call.threads));
}

Result EvaluateDynamicSlice(const Invocation& call) {
  const Dims sizes = SizesWithin(call.instruction.get<SliceSizes>().sizes, call.operand_shape(0));
  return FillStaticDimensions(
      call, Slice(call.operands[0], ClampedStarts(call, 1, sizes), sizes, call.threads));
}

Result EvaluateDynamicUpdateSlice(const Invocation& call) {
  const Shape& shape = call.operand_shape(0);
  const Dims sizes = SizesWithin(call.operand_shape(1).dims(), shape);
  const Literal update = Resize(call.operands[1], sizes, call.threads);
  const Dims strides = RowMajorStrides(shape.dims());
  const int64_t offset = OffsetOf(ClampedStarts(call, 2, sizes), strides);
  Literal result = std::move(call.operands[0]).Unshared();
  Overwrite(result, strides, offset, update, call.threads);
  return result;
}

Result EvaluatePad(const Invocation& call) {
  const Shape& shape = call.operand_shape(0);
  const auto& padding = call.instruction.get<Padding>().dims;
  Dims dims;
  for (int64_t d = 0; d < shape.rank(); ++d) {
    const auto [low, high, interior] = padding[d];
    const int64_t gaps = std::max<int64_t>(shape.dim(d) - 1, 0);
    dims.push_back(std::max<int64_t>(low + shape.dim(d) + gaps * interior + high, 0));
  }
  // Negative padding cuts elements off.
  Dims first_kept;
  Dims kept;
  Dims strides = RowMajorStrides(dims);
  int64_t offset = 0;
  for (int64_t d = 0; d < shape.rank(); ++d) {
    const int64_t spacing = shape.dim(d) > 1 ? padding[d].interior + 1 : 1;
    const Hits hits = FindHits(padding[d].low, spacing, shape.dim(d), dims[d], 1);
    first_kept.push_back(hits.first);
    kept.push_back(hits.count);
    offset += hits.first_element * strides[d];
    strides[d] *= hits.element_step;
  }
  Literal result = Broadcast(call.operands[1], dims, {}, call.threads).Unshared();
  Overwrite(result, strides, offset, Slice(call.operands[0], first_kept, kept, call.threads),
            call.threads);
  return result;
}

Result EvaluateShuffle(const Invocation& call) {
  const auto& [dimensions, mode, shifts, indices] = call.instruction.get<ShuffleConfig>();
  const Literal& array = call.operands[0];
  const Dims& sizes = array.shape().dims();
  const Dims strides = RowMajorStrides(sizes);
  const bool rotates = mode == ShuffleConfig::Mode::kRotate;
  Dims table_strides = rotates ? Dims() : RowMajorStrides(indices->shape().dims());
  for (size_t d = 0; d < table_strides.size(); ++d) {
    if (indices->shape().dim(d) == 1) table_strides[d] = 0;
  }
  Literal result = Literal::Uninitialized(array.shape());
  Dims index(sizes.size(), 0);
  for (int64_t n = 0; n < array.shape().element_count(); ++n, NextIndex(index, sizes)) {
    Dims source = index;
    for (int64_t i = 0; const int64_t d : dimensions) {
      source[d] = rotates ? (index[d] + shifts[i] % sizes[d] + sizes[d]) % sizes[d]
                          : indices->GetInteger(OffsetOf(index, table_strides) + i);
      ++i;
    }
    CopyElements(MutableElementAddress(result, n), 1,
                 ElementAddress(array, OffsetOf(source, strides)), 1, 1,
                 ByteWidth(array.shape().type()));
  }
  return result;
}

}  // namespace tilewright::evaluator
