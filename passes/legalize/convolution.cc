#include <utility>

#include "hlo/index/tiling.h"
#include "passes/layout/preferences.h"
#include "passes/legalize/expansions.h"

namespace tilewright::legalize {
namespace {

// Dimension numbers once a new dimension stands after `after`.
void MakeRoom(int64_t after, int64_t& first, int64_t& second, Dims& spatial) {
  for (int64_t* d : {&first, &second}) *d += *d > after ? 1 : 0;
  for (int64_t& d : spatial) d += d > after ? 1 : 0;
  spatial.insert(spatial.begin() + 1, after + 1);
}

Dims WithUnitAt(Dims dims, int64_t position) {
  dims.insert(dims.begin() + position, 1);
  return dims;
}

}  // namespace

// Windows over an image's three channels start at any byte, which only scalar code can follow. So
// the rows that each output row needs are gathered first. No window then moves along the output
// rows, and they can run along the tiles while the windows pick whole rows of them.
Instruction* UnfoldThinConvolution(Builder& b, Instruction& convolution) {
  ConvolutionConfig config = convolution.get<ConvolutionConfig>();
  ConvolutionLabels& labels = config.labels;
  Instruction& input = convolution.operand(0);
  if (config.window.dims.size() < 2 || !layout::HasThinInput(config, input.shape())) return nullptr;
  const WindowDimension window = config.window.dims[0];
  const int64_t along = labels.input_spatial[0];
  const int64_t outputs = convolution.shape().dim(labels.output_spatial[0]);
  const int64_t batch = input.shape().dim(labels.input_batch);
  if (window == WindowDimension{} || layout::FillsFaces(batch) || batch * outputs < Tiling::kSide ||
      outputs < window.size || input.shape().element_count() == 0) {
    return nullptr;
  }

  Padding padding{std::vector<PaddingDimension>(input.shape().rank())};
  padding.dims[along] = {window.padding_low, window.padding_high, window.base_dilation - 1};
  Instruction& padded = b.Pad(input, b.FullInteger(Shape(input.type(), {}), 0), padding);
  const Shape taps(ElementType::kS32, {outputs, window.size});
  Instruction& rows =
      b.Binary(Opcode::kAdd, With(b, Opcode::kMultiply, b.Iota(taps, 0), window.stride),
               With(b, Opcode::kMultiply, b.Iota(taps, 1), window.window_dilation));
  GatherDimensions gather;
  gather.offset_dims = OtherDims(input.shape().rank() + 1, {along, along + 1});
  gather.collapsed_slice_dims = gather.start_index_map = {along};
  gather.index_vector_dim = 2;
  gather.slice_sizes = input.shape().dims();
  gather.slice_sizes[along] = 1;
  Instruction& unfolded = b.Add(
      {.opcode = Opcode::kGather, .operands = {&padded, &rows}, .attributes = std::move(gather)});

  Instruction& kernel =
      b.Reshape(convolution.operand(1),
                WithUnitAt(convolution.operand(1).shape().dims(), labels.kernel_spatial[0]));
  const Shape result(convolution.type(),
                     WithUnitAt(convolution.shape().dims(), labels.output_spatial[0] + 1));
  MakeRoom(along, labels.input_batch, labels.input_feature, labels.input_spatial);
  MakeRoom(labels.kernel_spatial[0], labels.kernel_input_feature, labels.kernel_output_feature,
           labels.kernel_spatial);
  MakeRoom(labels.output_spatial[0], labels.output_batch, labels.output_feature,
           labels.output_spatial);
  config.window.dims[0] = {.size = window.size, .reversed = window.reversed};
  config.window.dims.insert(config.window.dims.begin(), WindowDimension{});
  return &b.Reshape(b.Add({Opcode::kConvolution, result, {&unfolded, &kernel}, std::move(config)}),
                    convolution.shape().dims());
}

}  // namespace tilewright::legalize
