#include "tests/planner/modules.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"

namespace tilewright::modules {
namespace {

// Normalizes %x over `reduced` into %normal. The statistics have the dimensions `kept`.
std::string Normalize(absl::string_view dims, absl::string_view statistics,
                      absl::string_view reduced, absl::string_view kept, int64_t count) {
  return absl::Substitute(R"(
  zero = f32[] constant(0)
  count = f32[] constant($4)
  counts = f32[$1] broadcast(count), dimensions={}
  total = f32[$1] reduce(x, zero), dimensions={$2}, to_apply=sum
  mean = f32[$1] divide(total, counts)
  means = f32[$0] broadcast(mean), dimensions={$3}
  centred = f32[$0] subtract(x, means)
  square = f32[$0] multiply(centred, centred)
  squares = f32[$1] reduce(square, zero), dimensions={$2}, to_apply=sum
  variance = f32[$1] divide(squares, counts)
  epsilon = f32[] constant(0.001)
  epsilons = f32[$1] broadcast(epsilon), dimensions={}
  padded = f32[$1] add(variance, epsilons)
  scale = f32[$1] rsqrt(padded)
  scales = f32[$0] broadcast(scale), dimensions={$3}
  normal = f32[$0] multiply(centred, scales))",
                          dims, statistics, reduced, kept, count);
}

// The softmax of %x along its last dimension, as %weights.
std::string SoftmaxOfX(absl::string_view rows, absl::string_view columns, int last) {
  return absl::Substitute(R"(
  lowest = f32[] constant(-inf)
  zero = f32[] constant(0)
  peak = f32[$0] reduce(x, lowest), dimensions={$2}, to_apply=max
  peaks = f32[$0,$1] broadcast(peak), dimensions={$3}
  shifted = f32[$0,$1] subtract(x, peaks)
  power = f32[$0,$1] exponential(shifted)
  total = f32[$0] reduce(power, zero), dimensions={$2}, to_apply=sum
  totals = f32[$0,$1] broadcast(total), dimensions={$3}
  weights = f32[$0,$1] divide(power, totals))",
                          rows, columns, last, last == 1 ? "0" : "0,1");
}

}  // namespace

std::string Entry(absl::string_view body) {
  return absl::StrCat(R"(HloModule m
sum {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT r = f32[] add(a, b)
}
max {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT r = f32[] maximum(a, b)
}
ENTRY main {
)",
                      body, "\n}\n");
}

std::string Dot(absl::string_view type, const DotSizes& s) {
  auto shape = [&](int64_t rows, int64_t columns, bool transpose) {
    return absl::Substitute("$0[$1,$2,$3]", type, s.batch, transpose ? columns : rows,
                            transpose ? rows : columns);
  };
  const std::string result = shape(s.m, s.n, false);
  const std::string product =
      absl::Substitute(R"(
  a = $0 parameter(0)
  b = $1 parameter(1)
  product = $2 dot(a, b), lhs_batch_dims={0}, rhs_batch_dims={0},
      lhs_contracting_dims={$3}, rhs_contracting_dims={$4})",
                       shape(s.m, s.k, s.transpose_a), shape(s.k, s.n, s.transpose_b), result,
                       s.transpose_a ? 1 : 2, s.transpose_b ? 2 : 1);
  if (!s.bias_and_relu) return Entry(product);
  return Entry(product + absl::Substitute(R"(
  bias = $0[$1] parameter(2)
  biases = $2 broadcast(bias), dimensions={2}
  biased = $2 add(product, biases)
  zero = $0[] constant(0)
  zeros = $2 broadcast(zero), dimensions={}
  ROOT relu = $2 maximum(biased, zeros))",
                                          type, s.n, result));
}

std::string Convolution(absl::string_view type, const ConvolutionSizes& s) {
  const int64_t side = (s.side + 2 * s.padding - (s.window - 1) * s.dilation - 1) / s.stride + 1;
  return Entry(absl::StrCat(
      absl::Substitute("  x = $0[$1,$2,$2,$3] parameter(0)\n", type, s.batch, s.side,
                       s.inputs * s.groups),
      absl::Substitute("  w = $0[$1,$1,$2,$3] parameter(1)\n", type, s.window, s.inputs,
                       s.outputs * s.groups),
      absl::Substitute("  ROOT y = $0[$1,$2,$2,$3] convolution(x, w), ", type, s.batch, side,
                       s.outputs * s.groups),
      absl::Substitute("window={size=$0x$0 stride=$1x$1 pad=$2_$2x$2_$2 rhs_dilate=$3x$3}, ",
                       s.window, s.stride, s.padding, s.dilation),
      "dim_labels=b01f_01io->b01f, feature_group_count=", s.groups));
}

std::string Softmax(absl::string_view type, absl::string_view rows, absl::string_view columns) {
  return Entry(absl::Substitute(R"(
  input = $0[$1,$2] parameter(0)
  x = f32[$1,$2] convert(input)$3
  ROOT y = $0[$1,$2] convert(weights))",
                                type, rows, columns, SoftmaxOfX(rows, columns, 1)));
}

std::string LayerNorm(absl::string_view type, int64_t rows, int64_t columns) {
  const std::string dims = absl::StrCat(rows, ",", columns);
  return Entry(absl::Substitute(R"(
  input = $0[$1] parameter(0)
  x = f32[$1] convert(input)$3
  gain = f32[$2] parameter(1)
  gains = f32[$1] broadcast(gain), dimensions={1}
  scaled = f32[$1] multiply(normal, gains)
  ROOT y = $0[$1] convert(scaled))",
                                type, dims, columns,
                                Normalize(dims, absl::StrCat(rows), "1", "0", columns)));
}

std::string GroupNorm(absl::string_view type, int64_t batch, int64_t pixels, int64_t groups,
                      int64_t channels_in_group) {
  const std::string dims =
      absl::Substitute("$0,$1,$2,$3", batch, pixels, groups, channels_in_group);
  return Entry(absl::Substitute(
      R"(
  input = $0[$1] parameter(0)
  wide = f32[$1] convert(input)
  x = f32[$2] reshape(wide)$3
  flat = f32[$1] reshape(normal)
  ROOT y = $0[$1] convert(flat))",
      type, absl::Substitute("$0,1,$1,$2", batch, pixels, groups * channels_in_group), dims,
      Normalize(dims, absl::StrCat(batch, ",", groups), "1,3", "0,2", pixels * channels_in_group)));
}

std::string Attention(absl::string_view type, int64_t heads, int64_t length, int64_t width) {
  const std::string rows = absl::StrCat(heads, ",", length);
  return Entry(absl::Substitute(R"(
  q = $0[$1,$3] parameter(0)
  k = $0[$1,$3] parameter(1)
  v = $0[$1,$3] parameter(2)
  x = f32[$1,$2] dot(q, k), lhs_batch_dims={0}, rhs_batch_dims={0},
      lhs_contracting_dims={2}, rhs_contracting_dims={2}$4
  narrow = $0[$1,$2] convert(weights)
  ROOT y = $0[$1,$3] dot(narrow, v), lhs_batch_dims={0}, rhs_batch_dims={0},
      lhs_contracting_dims={2}, rhs_contracting_dims={1})",
                                type, rows, length, width,
                                SoftmaxOfX(rows, absl::StrCat(length), 2)));
}

}  // namespace tilewright::modules
