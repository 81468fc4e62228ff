#include <algorithm>

#include "passes/legalize/expansions.h"
#include "xla/strided_copy.h"

namespace tilewright::legalize {
namespace {

// DST holds the states and the elements of this many inputs, and a few values besides.
constexpr int64_t kMostInputs = 2;
constexpr int64_t kMostTaps = 256;

int64_t InputsOf(const Instruction& reduce) { return reduce.operand_count() / 2; }

bool HasManyStates(const Instruction& reduce) {
  return InputsOf(reduce) > kMostInputs && IsElementwiseFormula(reduce.callee()) &&
         reduce.operand(0).shape().element_count() > 0;
}

Values Initial(Builder& b, Instruction& reduce, DimSpan sizes) {
  Values initial;
  for (int64_t i = 0; i < InputsOf(reduce); ++i)
    initial.push_back(&b.Broadcast(reduce.operand(InputsOf(reduce) + i), sizes, {}));
  return initial;
}

Values Combined(Builder& b, const Instruction& reduce, Values earlier, const Values& later) {
  earlier.insert(earlier.end(), later.begin(), later.end());
  return ApplyToArrays(b, reduce.callee(), earlier);
}

Values Rows(Builder& b, Values matrices, int64_t first, int64_t limit) {
  for (Instruction*& matrix : matrices) matrix = &b.SliceInDim(*matrix, 0, first, limit);
  return matrices;
}

}  // namespace

Instruction* ReduceByHalves(Builder& b, Instruction& reduce) {
  if (!HasManyStates(reduce)) return nullptr;
  const Dims& dims = reduce.operand(0).shape().dims();
  const Dims kept = OtherDims(std::ssize(dims), reduce.dimensions());
  const int64_t columns = Product(Pick(dims, kept));
  int64_t rows = Product(dims) / columns;
  Values left;
  for (int64_t i = 0; i < InputsOf(reduce); ++i) {
    left.push_back(&b.Reshape(b.Transpose(reduce.operand(i), Join(reduce.dimensions(), kept)),
                              {rows, columns}));
  }
  Values total = Initial(b, reduce, {1, columns});
  for (; rows > 0; rows /= 2) {
    if (rows % 2 == 1) total = Combined(b, reduce, total, Rows(b, left, rows - 1, rows));
    if (rows == 1) break;
    const Values first_half = Rows(b, left, 0, rows / 2);
    left = Combined(b, reduce, first_half, Rows(b, left, rows / 2, rows / 2 * 2));
  }
  for (Instruction*& value : total) value = &b.Reshape(*value, Pick(dims, kept));
  return &b.Tuple(total);
}

Instruction* UnrollWindow(Builder& b, Instruction& reduce) {
  const std::vector<WindowDimension>& window = reduce.get<Window>().dims;
  Dims taps;
  Padding padding;
  double tap_count = 1;
  for (const WindowDimension& w : window) {
    taps.push_back(w.size);
    tap_count *= static_cast<double>(w.size);
    padding.dims.push_back({w.padding_low, w.padding_high, w.base_dilation - 1});
  }
  if (!HasManyStates(reduce) || tap_count > kMostTaps || reduce.shape().byte_size() == 0)
    return nullptr;
  const Dims& sizes = reduce.shape().elements()[0].dims();
  Values padded;
  for (int64_t i = 0; i < InputsOf(reduce); ++i)
    padded.push_back(&b.Pad(reduce.operand(i), reduce.operand(InputsOf(reduce) + i), padding));
  Instruction& everywhere =
      b.FullInteger(Shape(ElementType::kPred, reduce.operand(0).shape().dims()), 1);
  Instruction& is_element =
      b.Pad(everywhere, b.FullInteger(Shape(ElementType::kPred, {}), 0), padding);

  Values total = Initial(b, reduce, sizes);
  Dims tap(taps.size(), 0);
  do {
    SliceBounds bounds;
    for (size_t d = 0; d < window.size(); ++d) {
      bounds.starts.push_back(tap[d] * window[d].window_dilation);
      bounds.limits.push_back(bounds.starts[d] + (sizes[d] - 1) * window[d].stride + 1);
      bounds.strides.push_back(window[d].stride);
    }
    Values elements = padded;
    for (Instruction*& element : elements) element = &b.Slice(*element, bounds);
    const Values next = Combined(b, reduce, total, elements);
    Instruction& counts = b.Slice(is_element, bounds);
    for (size_t i = 0; i < total.size(); ++i) total[i] = &b.Select(counts, *next[i], *total[i]);
  } while (NextIndex(tap, taps));
  return &b.Tuple(total);
}

}  // namespace tilewright::legalize
