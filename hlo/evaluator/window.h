#ifndef TILEWRIGHT_HLO_EVALUATOR_WINDOW_H_
#define TILEWRIGHT_HLO_EVALUATOR_WINDOW_H_

#include <cstdint>

#include "hlo/attributes.h"

namespace tilewright::evaluator {

// Along one dimension, the probes that meet an element and not padding or a hole: probe
// `first + i * step` meets element `first_element + i * element_step`, for i below `count`.
struct Hits {
  int64_t count = 0;
  int64_t first = 0;
  int64_t step = 1;
  int64_t first_element = 0;
  int64_t element_step = 0;
};

// Probe p of `probes` is at start + p * stride, and element e of `elements` at e * dilation.
Hits FindHits(int64_t start, int64_t stride, int64_t probes, int64_t elements, int64_t dilation);

// How many places `window` takes in each dimension.
Dims WindowedSizes(const Window& window, DimSpan input_sizes);

// The elements under the window of one output, as a box in an array.
struct WindowBox {
  WindowBox(const Window& window, DimSpan input_sizes, DimSpan input_strides, DimSpan output);

  Dims sizes;
  Dims strides;
  int64_t offset = 0;
  // Where in the window they are.
  Dims first_places;
  Dims place_steps;
};

}  // namespace tilewright::evaluator

#endif  // TILEWRIGHT_HLO_EVALUATOR_WINDOW_H_
