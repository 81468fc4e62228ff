#include <utility>

#include "hlo/index/tiling.h"
#include "passes/layout/preferences.h"
#include "passes/legalize/expansions.h"
#include "xla/division.h"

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

// Dimension `d` as two, of which the second has `minor` steps.
Instruction& Cut(Builder& b, Instruction& x, int64_t d, int64_t minor) {
  Dims sizes = x.shape().dims();
  sizes[d] /= minor;
  sizes.insert(sizes.begin() + d + 1, minor);
  return b.Reshape(x, sizes);
}

// With dimension `from` merged into `into`, as its major or its minor part.
Instruction& Merged(Builder& b, Instruction& x, int64_t from, int64_t into, bool as_minor = false) {
  Dims order = OtherDims(x.shape().rank(), {from});
  Dims sizes = Pick(x.shape().dims(), order);
  const auto place = std::ranges::find(order, into) - order.begin();
  sizes[place] *= x.shape().dim(from);
  order.insert(order.begin() + place + (as_minor ? 1 : 0), from);
  return b.Reshape(b.Transpose(x, order), sizes);
}

}  // namespace

// A transposed convolution spreads its input out with zeros. Each phase of its output meets only
// every so many taps, so all phases together are a plain convolution with more output features.
Instruction* SplitIntoPhases(Builder& b, Instruction& convolution) {
  ConvolutionConfig config = convolution.get<ConvolutionConfig>();
  const ConvolutionLabels& labels = config.labels;
  const auto is_spread = [](const WindowDimension& w) {
    return w.base_dilation > 1 && w.stride == 1 && w.window_dilation == 1;
  };
  const auto spread = std::ranges::find_if(config.window.dims, is_spread);
  if (spread == config.window.dims.end() ||
      config.feature_group_count * config.batch_group_count > 1 ||
      convolution.shape().element_count() == 0 ||
      convolution.operand(0).shape().element_count() == 0)
    return nullptr;
  const auto i = spread - config.window.dims.begin();
  WindowDimension old = *spread;
  const int64_t phases = old.base_dilation;
  const int64_t along = labels.kernel_spatial[i];
  const int64_t length = convolution.shape().dim(labels.output_spatial[i]);
  // A few outputs more at the start can line the phases up, so that they need fewer taps.
  const auto work_with = [&](int64_t extra) {
    const int64_t padding = old.padding_low + extra;
    return CeilDivide(length + extra, phases) *
           (FloorDivide(phases + old.size - 2 - padding, phases) + FloorDivide(padding, phases) +
            1);
  };
  const int64_t lined_up =
      phases - 1 - (old.padding_low - FloorDivide(old.padding_low, phases) * phases);
  const int64_t extra = work_with(lined_up) < work_with(0) ? lined_up : 0;
  old.padding_low += extra;
  const int64_t steps = CeilDivide(length + extra, phases);
  // Tap t of phase p meets input element j + (p + t - padding) / phases, if that is whole.
  const int64_t first = CeilDivide(phases * old.size - old.padding_low, phases) - old.size;
  const int64_t taps = FloorDivide(phases + old.size - 2 - old.padding_low, phases) - first + 1;
  const int64_t before = phases - 1 - old.padding_low - first * phases;

  Instruction* kernel = &convolution.operand(1);
  if (old.reversed) kernel = &b.Reverse(*kernel, {along});
  Padding padding{std::vector<PaddingDimension>(kernel->shape().rank())};
  padding.dims[along] = {before, taps * phases - old.size - before, 0};
  if (taps * phases != old.size)
    kernel = &b.Pad(*kernel, b.FullInteger(Shape(kernel->type(), {}), 0), padding);
  kernel = &Merged(b, b.Reverse(Cut(b, *kernel, along, phases), {along + 1}), along + 1,
                   labels.kernel_output_feature + (labels.kernel_output_feature > along ? 1 : 0));

  const int64_t inputs = convolution.operand(0).shape().dim(labels.input_spatial[i]);
  *spread = {
      .size = taps, .padding_low = -first, .padding_high = steps + taps - 1 + first - inputs};
  Dims sizes = convolution.shape().dims();
  sizes[labels.output_spatial[i]] = steps;
  sizes[labels.output_feature] *= phases;
  const int64_t features = labels.output_feature;
  const int64_t spatial = labels.output_spatial[i];
  Instruction& stacked = b.Add({Opcode::kConvolution,
                                Shape(convolution.type(), sizes),
                                {&convolution.operand(0), kernel},
                                std::move(config)});
  Instruction& apart = Cut(b, stacked, features, convolution.shape().dim(features));
  Instruction& woven =
      Merged(b, apart, features, spatial + (spatial > features ? 1 : 0), /*as_minor=*/true);
  return &b.SliceInDim(woven, spatial, extra, extra + length);
}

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
