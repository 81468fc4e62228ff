#include "hlo/evaluator/window.h"

#include <algorithm>
#include <numeric>

namespace tilewright::evaluator {
namespace {

// The probes are the places in the window of one output.
Hits WindowHits(const WindowDimension& window, int64_t input_size, int64_t output) {
  return FindHits(output * window.stride - window.padding_low, window.window_dilation, window.size,
                  input_size, window.base_dilation);
}

int64_t WindowedSize(const WindowDimension& window, int64_t input_size) {
  const auto dilated = [](int64_t size, int64_t by) { return size == 0 ? 0 : (size - 1) * by + 1; };
  const int64_t slack = dilated(input_size, window.base_dilation) + window.padding_low +
                        window.padding_high - dilated(window.size, window.window_dilation);
  return slack < 0 ? 0 : slack / window.stride + 1;
}

}  // namespace

Hits FindHits(int64_t start, int64_t stride, int64_t probes, int64_t elements, int64_t dilation) {
  const int64_t last_element_at = (elements - 1) * dilation;
  if (elements == 0 || start > last_element_at) return {};
  int64_t first = start >= 0 ? 0 : (-start - 1) / stride + 1;
  const int64_t last = std::min(probes - 1, (last_element_at - start) / stride);
  // Whether a probe falls in a hole repeats with this period.
  const int64_t step = dilation / std::gcd(stride, dilation);
  for (int64_t tries = 0; tries < step && first <= last; ++tries, ++first) {
    const int64_t place = start + first * stride;
    if (place % dilation != 0) continue;
    const int64_t count = (last - first) / step + 1;
    if (count == 1) return {1, first, 1, place / dilation, 1};
    return {count, first, step, place / dilation, step * stride / dilation};
  }
  return {};
}

Dims WindowedSizes(const Window& window, DimSpan input_sizes) {
  Dims sizes;
  for (size_t d = 0; d < window.dims.size(); ++d) {
    sizes.push_back(WindowedSize(window.dims[d], input_sizes[d]));
  }
  return sizes;
}

WindowBox::WindowBox(const Window& window, DimSpan input_sizes, DimSpan input_strides,
                     DimSpan output) {
  for (size_t d = 0; d < window.dims.size(); ++d) {
    const Hits hits = WindowHits(window.dims[d], input_sizes[d], output[d]);
    sizes.push_back(hits.count);
    strides.push_back(hits.element_step * input_strides[d]);
    offset += hits.first_element * input_strides[d];
    first_places.push_back(hits.first);
    place_steps.push_back(hits.step);
  }
}

}  // namespace tilewright::evaluator
