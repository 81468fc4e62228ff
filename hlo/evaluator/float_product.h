#ifndef TILEWRIGHT_HLO_EVALUATOR_FLOAT_PRODUCT_H_
#define TILEWRIGHT_HLO_EVALUATOR_FLOAT_PRODUCT_H_

#include <cstdint>

namespace tilewright::evaluator {

// Blocks come padded to multiples of these.
inline constexpr int64_t kProductRowMultiple = 6;
inline constexpr int64_t kProductColumnMultiple = 32;

// sums[i, j] += a[i, :] . b[:, j], with the host's widest vectors. The rows of `a` hold `depth`
// elements; those of `b` and `sums` are `stride` apart. Each dot product is summed in order, in
// f32, so the width of the vectors changes no result.
void AddFloatProduct(const float* a, const float* b, double* sums, int64_t rows, int64_t columns,
                     int64_t depth, int64_t stride);

}  // namespace tilewright::evaluator

#endif  // TILEWRIGHT_HLO_EVALUATOR_FLOAT_PRODUCT_H_
