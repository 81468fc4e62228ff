#ifndef TILEWRIGHT_TESTS_PLANNER_MODULES_H_
#define TILEWRIGHT_TESTS_PLANNER_MODULES_H_

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"

// HLO text for common kernels at any size. `type` is f32 or bf16; statistics are always in f32.

namespace tilewright::modules {

// A module whose entry has the instructions `body`. It may call %sum and %max, on f32 scalars.
std::string Entry(absl::string_view body);

struct DotSizes {
  int64_t batch = 1;
  int64_t m = 1;
  int64_t k = 1;
  int64_t n = 1;
  bool transpose_a = false;
  bool transpose_b = false;
  bool bias_and_relu = false;
};
std::string Dot(absl::string_view type, const DotSizes& sizes);

struct ConvolutionSizes {
  int64_t batch = 1;
  int64_t side = 1;
  int64_t inputs = 1;  // Features of each group, as is `outputs`.
  int64_t outputs = 1;
  int64_t window = 1;
  int64_t stride = 1;
  int64_t padding = 0;
  int64_t dilation = 1;
  int64_t groups = 1;
};
std::string Convolution(absl::string_view type, const ConvolutionSizes& sizes);

// `rows` and `columns` are as in a shape, so that they may be "<=64".
std::string Softmax(absl::string_view type, absl::string_view rows, absl::string_view columns);
std::string LayerNorm(absl::string_view type, int64_t rows, int64_t columns);
std::string GroupNorm(absl::string_view type, int64_t batch, int64_t pixels, int64_t groups,
                      int64_t channels_in_group);
std::string Attention(absl::string_view type, int64_t heads, int64_t length, int64_t width);

}  // namespace tilewright::modules

#endif  // TILEWRIGHT_TESTS_PLANNER_MODULES_H_
