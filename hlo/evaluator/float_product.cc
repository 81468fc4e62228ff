#include "hlo/evaluator/float_product.h"

// Highway compiles the rest of this file once for each instruction set. Those without a fused
// multiply-add are left to its portable code.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "hlo/evaluator/float_product.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace tilewright::evaluator::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, kProductColumnMultiple / 2>;
constexpr int64_t kRows = kProductRowMultiple;

// Six rows by two vectors: twelve running sums, which fit the registers of AVX2.
HWY_INLINE void AddTile(const float* a, const float* b, double* sums, int64_t depth,
                        int64_t stride) {
  const Floats floats;
  const int64_t width = hn::Lanes(floats);
  hn::Vec<Floats> left[kRows];
  hn::Vec<Floats> right[kRows];
  for (int64_t row = 0; row < kRows; ++row) left[row] = right[row] = hn::Zero(floats);
  for (int64_t k = 0; k < depth; ++k) {
    const auto b_left = hn::LoadU(floats, b + k * stride);
    const auto b_right = hn::LoadU(floats, b + k * stride + width);
    for (int64_t row = 0; row < kRows; ++row) {
      const auto factor = hn::Set(floats, a[row * depth + k]);
      left[row] = hn::MulAdd(factor, b_left, left[row]);
      right[row] = hn::MulAdd(factor, b_right, right[row]);
    }
  }
  float tile[kRows][kProductColumnMultiple];
  for (int64_t row = 0; row < kRows; ++row) {
    hn::StoreU(left[row], floats, tile[row]);
    hn::StoreU(right[row], floats, tile[row] + width);
  }
  for (int64_t row = 0; row < kRows; ++row) {
    for (int64_t j = 0; j < 2 * width; ++j) sums[row * stride + j] += tile[row][j];
  }
}

void AddProduct(const float* a, const float* b, double* sums, int64_t rows, int64_t columns,
                int64_t depth, int64_t stride) {
  for (int64_t j = 0; j < columns; j += 2 * hn::Lanes(Floats())) {
    for (int64_t i = 0; i < rows; i += kRows) {
      AddTile(a + i * depth, b + j, sums + i * stride + j, depth, stride);
    }
  }
}

}  // namespace tilewright::evaluator::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewright::evaluator {

HWY_EXPORT(AddProduct);

void AddFloatProduct(const float* a, const float* b, double* sums, int64_t rows, int64_t columns,
                     int64_t depth, int64_t stride) {
  HWY_DYNAMIC_DISPATCH(AddProduct)(a, b, sums, rows, columns, depth, stride);
}

}  // namespace tilewright::evaluator
#endif
