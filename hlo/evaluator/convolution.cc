#include <algorithm>

#include "hlo/evaluator/matmul.h"
#include "hlo/evaluator/operations.h"
#include "hlo/evaluator/window.h"
#include "xla/literal_ops.h"
#include "xla/parallel.h"
#include "xla/strided_copy.h"

// A convolution is a matrix product: a row holds the input under the window of one output.

namespace tilewright::evaluator {
namespace {

// Rows are made and multiplied a batch at a time, which bounds their memory.
constexpr int64_t kElementsInABatch = 1 << 23;
constexpr int64_t kElementsForAThread = 1 << 18;

// As [batch, spatial..., feature]. Groups of the batch become groups of features.
Literal CanonicalInput(const Literal& input, const ConvolutionConfig& config, int threads) {
  const ConvolutionLabels& labels = config.labels;
  const Dims order = Join({labels.input_batch}, labels.input_spatial, {labels.input_feature});
  Dims dims = Pick(input.shape().dims(), order);
  Dims strides = Pick(RowMajorStrides(input.shape().dims()), order);
  dims[0] /= config.batch_group_count;
  Dims grouped = dims;
  grouped.insert(grouped.end() - 1, config.batch_group_count);
  strides.insert(strides.end() - 1, dims[0] * strides[0]);
  dims.back() *= config.batch_group_count;
  return Reshape(Restride(input, grouped, strides, 0, threads), dims);
}

// As [group, place in the window and input feature, output feature].
Literal CanonicalKernel(const Literal& kernel, const ConvolutionConfig& config, int64_t groups,
                        int threads) {
  const ConvolutionLabels& labels = config.labels;
  Dims reversed;
  for (size_t d = 0; d < config.window.dims.size(); ++d) {
    if (config.window.dims[d].reversed) reversed.push_back(labels.kernel_spatial[d]);
  }
  const Dims summed = Join(labels.kernel_spatial, {labels.kernel_input_feature});
  const Literal matrix = Transpose(Reverse(kernel, reversed, threads),
                                   Join(summed, {labels.kernel_output_feature}), threads);
  const Dims dims = {Product(Pick(kernel.shape().dims(), summed)), groups,
                     matrix.shape().dims().back() / groups};
  return Transpose(Reshape(matrix, dims), {1, 0, 2}, threads);
}

// The rows of `count` outputs from `first` on, as [group, output, place and feature].
Literal WindowRows(const Literal& input, const Window& window, DimSpan output_sizes, int64_t groups,
                   int64_t first, int64_t count, int threads) {
  const Shape& shape = input.shape();
  const int64_t features = shape.dims().back() / groups;
  Dims row_sizes;
  for (const WindowDimension& dimension : window.dims) row_sizes.push_back(dimension.size);
  row_sizes.push_back(features);
  const int64_t row_length = Product(row_sizes);
  const Dims row_strides = RowMajorStrides(row_sizes);
  const Dims input_strides = RowMajorStrides(shape.dims());

  Literal rows(Shape(shape.type(), {groups, count, row_length}));
  const auto fill = [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const WindowBox box(window, shape.dims(), input_strides, IndexAt(first + row, output_sizes));
      Dims place_strides = box.place_steps;
      for (size_t d = 0; d < place_strides.size(); ++d) place_strides[d] *= row_strides[d];
      StridedCopy(Join({groups}, box.sizes, {features}),
                  Join({count * row_length}, place_strides, {1}),
                  Join({features}, box.strides, {1}), ByteWidth(shape.type()))
          .Run(MutableElementAddress(rows,
                                     row * row_length + OffsetOf(box.first_places, row_strides)),
               ElementAddress(input, box.offset));
    }
  };
  ParallelForRanges(count, kElementsForAThread / (groups * row_length + 64), threads, fill);
  return rows;
}

}  // namespace

Result EvaluateConvolution(const Invocation& call) {
  const auto& config = call.instruction.get<ConvolutionConfig>();
  const ConvolutionLabels& labels = config.labels;
  const int64_t groups = config.feature_group_count * config.batch_group_count;
  // Zeros in the place of missing features or taps add nothing.
  Dims input_dims = call.operand_shape(0).dims();
  for (int64_t d : {labels.input_feature, labels.input_batch}) {
    const bool may_be_dynamic = d == labels.input_batch && config.batch_group_count == 1;
    if (!may_be_dynamic) input_dims[d] = call.instruction.operand(0).shape().dim(d);
  }
  const Literal input =
      CanonicalInput(Resize(call.operands[0], input_dims, call.threads), config, call.threads);
  const Literal kernel = CanonicalKernel(
      Resize(call.operands[1], call.instruction.operand(1).shape().dims(), call.threads), config,
      groups, call.threads);

  Window window = config.window;
  window.dims.insert(window.dims.begin(), WindowDimension());  // For the batch.
  const Dims output_sizes = WindowedSizes(window, input.shape().dims());
  const int64_t outputs = Product(output_sizes);
  const int64_t group_features = kernel.shape().dim(2);
  const int64_t features = groups * group_features;
  Literal result =
      Literal::Uninitialized(Shape(call.instruction.type(), Join(output_sizes, {features})));
  const int64_t batch = kElementsInABatch / (groups * kernel.shape().dim(1) + features + 1) + 1;
  for (int64_t first = 0; first < outputs && features > 0; first += batch) {
    const Literal rows = WindowRows(input, window, output_sizes, groups, first,
                                    std::min(batch, outputs - first), call.threads);
    Overwrite(result, {group_features, features, 1}, first * features,
              BatchMatmul(call, rows, kernel, result.shape().type()), call.threads);
  }
  const Dims places = Join({labels.output_batch}, labels.output_spatial, {labels.output_feature});
  return Transpose(result, InversePermutation(places), call.threads);
}

}  // namespace tilewright::evaluator
