#include <algorithm>
#include <utility>

#include "absl/functional/function_ref.h"
#include "hlo/evaluator/operations.h"
#include "hlo/evaluator/scalar_function.h"
#include "xla/literal_ops.h"
#include "xla/status.h"
#include "xla/strided_copy.h"

namespace tilewright::evaluator {
namespace {

// How gather and scatter alike turn an array of indices into starts in their operand.
struct StartIndices {
  Dims BatchDims() const { return OtherDims(indices.shape().rank(), {vector_dim}); }
  Dims BatchSizes() const { return Pick(indices.shape().dims(), BatchDims()); }

  // Calls visit(n, start) for the nth place in the batch dimensions, in order.
  void ForEach(int64_t operand_rank, absl::FunctionRef<void(int64_t, Dims&)> visit) const {
    const Dims strides = RowMajorStrides(indices.shape().dims());
    const bool has_vector_dim = vector_dim < indices.shape().rank();
    Dims sizes = indices.shape().dims();
    const int64_t components = has_vector_dim ? std::exchange(sizes[vector_dim], 1) : 1;
    const int64_t component_stride = has_vector_dim ? strides[vector_dim] : 0;
    Dims index(sizes.size(), 0);
    Dims start;
    for (int64_t n = 0, count = Product(sizes); n < count; ++n, NextIndex(index, sizes)) {
      start.assign(operand_rank, 0);
      const int64_t position = OffsetOf(index, strides);
      for (int64_t i = 0; i < components; ++i) {
        start[operand_dims[i]] = IndexValue(indices, position + i * component_stride);
      }
      for (size_t i = 0; i < operand_batching_dims.size(); ++i) {
        start[operand_batching_dims[i]] = index[batching_dims[i]];
      }
      visit(n, start);
    }
  }

  const Literal& indices;
  int64_t vector_dim;
  const Dims& operand_dims;  // Of each component of a vector.
  const Dims& batching_dims;
  const Dims& operand_batching_dims;
};

// Combines the window at `offset` of each result with the next elements of its updates.
void ScatterWindow(ScalarFunction& combine, absl::Span<Literal> results,
                   absl::Span<const Literal> updates, int64_t update_position, int64_t offset,
                   DimSpan sizes, DimSpan strides) {
  const int64_t length = sizes.empty() ? 1 : sizes.back();
  const int64_t stride = sizes.empty() ? 1 : strides.back();
  Dims row(sizes.empty() ? 0 : sizes.size() - 1, 0);
  do {
    for (int64_t done = 0; done < length; done += kLanes) {
      const int64_t count = std::min(kLanes, length - done);
      const int64_t position = offset + OffsetOf(row, strides) + done * stride;
      for (size_t i = 0; i < results.size(); ++i) {
        combine.SetArgument(i, results[i], position, stride, count);
        combine.SetArgument(results.size() + i, updates[i], update_position, 1, count);
      }
      combine.Run(count);
      for (size_t i = 0; i < results.size(); ++i) {
        combine.GetResult(i, results[i], position, stride, count);
      }
      update_position += count;
    }
  } while (NextIndex(row, sizes));
}

}  // namespace

Result EvaluateGather(const Invocation& call) {
  const auto& config = call.instruction.get<GatherDimensions>();
  Literal& operand = call.operands[0];
  CutToCommonSize(operand, config.operand_batching_dims, call.operands[1],
                  config.start_indices_batching_dims);
  const StartIndices starts = {call.operands[1], config.index_vector_dim, config.start_index_map,
                               config.start_indices_batching_dims, config.operand_batching_dims};
  const Shape& shape = operand.shape();
  Dims slice = config.slice_sizes;
  for (int64_t d = 0; d < shape.rank(); ++d) slice[d] = std::min(slice[d], shape.dim(d));
  const Dims kept =
      OtherDims(shape.rank(), Join(config.collapsed_slice_dims, config.operand_batching_dims));

  // The slices lie one after another at first, and a transpose then interleaves their dimensions.
  Literal slices(Shape(shape.type(), Join(starts.BatchSizes(), Pick(slice, kept))));
  const Dims strides = RowMajorStrides(shape.dims());
  const StridedCopy copy(slice, RowMajorStrides(slice), strides, ByteWidth(shape.type()));
  if (const int64_t slice_elements = Product(slice); slice_elements > 0) {
    starts.ForEach(shape.rank(), [&](int64_t n, Dims& start) {
      if (n % kLanes == kLanes - 1) call.Poll();
      for (int64_t d = 0; d < shape.rank(); ++d) {
        start[d] = std::clamp<int64_t>(start[d], 0, shape.dim(d) - slice[d]);
      }
      copy.Run(MutableElementAddress(slices, n * slice_elements),
               ElementAddress(operand, OffsetOf(start, strides)));
    });
  }
  const Dims places =
      Join(OtherDims(slices.shape().rank(), config.offset_dims), config.offset_dims);
  return FillStaticDimensions(call, Transpose(slices, InversePermutation(places), call.threads));
}

Result EvaluateScatter(const Invocation& call) {
  const auto& config = call.instruction.get<ScatterDimensions>();
  const size_t count = call.operands.size() / 2;
  const absl::Span<Literal> results = call.operands.subspan(0, count);
  const absl::Span<Literal> updates = call.operands.subspan(count + 1);
  const StartIndices starts = {call.operands[count], config.index_vector_dim,
                               config.scatter_dims_to_operand_dims,
                               config.scatter_indices_batching_dims, config.input_batching_dims};
  const Dims batch_dims = OtherDims(updates[0].shape().rank(), config.update_window_dims);
  CutToCommonSize(results);
  CutToCommonSize(updates);
  for (Literal& update : updates) {
    CutToCommonSize(call.operands[count], starts.BatchDims(), update, batch_dims);
  }
  for (Literal& result : results) result = std::move(result).Unshared();

  const Shape& shape = results[0].shape();
  const Dims window_dims =
      OtherDims(shape.rank(), Join(config.inserted_window_dims, config.input_batching_dims));
  Dims sizes = Pick(updates[0].shape().dims(), config.update_window_dims);
  Dims extent(shape.rank(), 1);
  for (size_t i = 0; i < sizes.size(); ++i) {
    extent[window_dims[i]] = sizes[i] = std::min(sizes[i], shape.dim(window_dims[i]));
  }
  for (Literal& update : updates) {
    update = Transpose(update, Join(batch_dims, config.update_window_dims), call.threads);
    update = Resize(update, Join(starts.BatchSizes(), sizes), call.threads);
  }

  const Dims strides = RowMajorStrides(shape.dims());
  const Dims window_strides = Pick(strides, window_dims);
  ScalarFunction combine(call.instruction.callee(), call.machine);
  if (const int64_t window_elements = Product(sizes); window_elements > 0) {
    starts.ForEach(shape.rank(), [&](int64_t n, Dims& start) {
      // A window that is partly outside is skipped as a whole.
      for (int64_t d = 0; d < shape.rank(); ++d) {
        if (start[d] < 0 || start[d] > shape.dim(d) - extent[d]) return;
      }
      ScatterWindow(combine, results, updates, n * window_elements, OffsetOf(start, strides), sizes,
                    window_strides);
    });
  }
  RETURN_IF_ERROR(combine.status());
  return ArrayOrTuple(call.instruction.shape(), {results.begin(), results.end()});
}

}  // namespace tilewright::evaluator
