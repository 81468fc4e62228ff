#include "hlo/evaluator/matmul.h"

#include <algorithm>
#include <type_traits>

#include "hlo/evaluator/float_product.h"
#include "xla/division.h"
#include "xla/literal_ops.h"
#include "xla/parallel.h"
#include "xla/strided_copy.h"

namespace tilewright::evaluator {
namespace {

// A block's three buffers fit the second cache.
constexpr int64_t kBlockRows = 32 * kProductRowMultiple;
constexpr int64_t kBlockColumns = 8 * kProductColumnMultiple;
constexpr int64_t kBlockDepth = 128;
constexpr int64_t kProductsForAThread = 1 << 24;

template <typename Factor, typename Sum>
void AddProduct(const Factor* a, const Factor* b, Sum* sums, int64_t rows, int64_t columns,
                int64_t depth, int64_t stride) {
  if constexpr (std::is_same_v<Factor, float>) {
    AddFloatProduct(a, b, sums, rows, columns, depth, stride);
  } else {
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t k = 0; k < depth; ++k) {
        const Factor factor = a[i * depth + k];
        for (int64_t j = 0; j < columns; ++j) sums[i * stride + j] += factor * b[k * stride + j];
      }
    }
  }
}

// Zeros, aligned as a literal's are.
template <typename T>
class Scratch {
 public:
  explicit Scratch(int64_t count)
      : storage_(Shape(ElementType::kU8, {count * static_cast<int64_t>(sizeof(T))})) {}
  T* data() { return storage_.mutable_data<T>().data(); }

 private:
  Literal storage_;
};

// One thread's share of the work: it computes blocks of the result, one at a time.
template <typename Factor, typename Sum>
class BlockMultiplier {
 public:
  BlockMultiplier(const Literal& lhs, const Literal& rhs, Literal& result)
      : lhs_(lhs),
        rhs_(rhs),
        result_(result),
        m_(lhs.shape().dim(1)),
        k_(lhs.shape().dim(2)),
        n_(rhs.shape().dim(2)),
        padded_rows_(RoundUp(std::min(m_, kBlockRows), kProductRowMultiple)),
        // Rows a power of two apart would share a few sets of the cache.
        stride_(RoundUp(std::min(n_, kBlockColumns), kProductColumnMultiple) + 16),
        a_(padded_rows_ * std::min(k_, kBlockDepth)),
        b_(std::min(k_, kBlockDepth) * stride_),
        sums_(padded_rows_ * stride_) {}

  void Compute(const Invocation& call, int64_t batch, int64_t row, int64_t column) {
    const int64_t rows = std::min(kBlockRows, m_ - row);
    const int64_t columns = std::min(kBlockColumns, n_ - column);
    std::fill_n(sums_.data(), padded_rows_ * stride_, Sum{});
    for (int64_t k = 0; k < k_; k += kBlockDepth) {
      call.Poll();
      const int64_t depth = std::min(kBlockDepth, k_ - k);
      Load(lhs_, (batch * m_ + row) * k_ + k, rows, depth, a_.data(), depth);
      Load(rhs_, (batch * k_ + k) * n_ + column, depth, columns, b_.data(), stride_);
      AddProduct(a_.data(), b_.data(), sums_.data(), rows, columns, depth, stride_);
    }
    for (int64_t i = 0; i < rows; ++i) {
      StoreLanes(result_.shape().type(), sums_.data() + i * stride_, columns,
                 MutableElementAddress(result_, (batch * m_ + row + i) * n_ + column));
    }
  }

 private:
  static void Load(const Literal& array, int64_t position, int64_t rows, int64_t columns,
                   Factor* block, int64_t stride) {
    for (int64_t i = 0; i < rows; ++i) {
      LoadLanes(array.shape().type(), ElementAddress(array, position + i * array.shape().dim(2)),
                columns, block + i * stride);
    }
  }

  const Literal& lhs_;
  const Literal& rhs_;
  Literal& result_;
  int64_t m_;
  int64_t k_;
  int64_t n_;
  int64_t padded_rows_;
  int64_t stride_;
  Scratch<Factor> a_;
  Scratch<Factor> b_;
  Scratch<Sum> sums_;
};

template <typename Factor, typename Sum>
void Multiply(const Invocation& call, const Literal& lhs, const Literal& rhs, Literal& result) {
  const Shape& shape = result.shape();
  const Dims blocks = {shape.dim(0), (shape.dim(1) - 1) / kBlockRows + 1,
                       (shape.dim(2) - 1) / kBlockColumns + 1};
  const int64_t products_in_a_block = std::min(shape.dim(1), kBlockRows) *
                                      RoundUp(std::min(shape.dim(2), kBlockColumns), 32) *
                                      std::max(lhs.shape().dim(2), kBlockDepth / 2);
  ParallelForRanges(Product(blocks), kProductsForAThread / products_in_a_block, call.threads,
                    [&](int64_t begin, int64_t end) {
                      BlockMultiplier<Factor, Sum> multiplier(lhs, rhs, result);
                      for (int64_t block = begin; block < end; ++block) {
                        const Dims at = IndexAt(block, blocks);
                        multiplier.Compute(call, at[0], at[1] * kBlockRows, at[2] * kBlockColumns);
                      }
                    });
}

}  // namespace

Literal BatchMatmul(const Invocation& call, Literal lhs, Literal rhs, ElementType type) {
  Literal result = Literal::Uninitialized(
      Shape(type, {lhs.shape().dim(0), lhs.shape().dim(1), rhs.shape().dim(2)}));
  if (result.bytes().empty()) return result;
  if (IsComplex(type)) {
    Multiply<Complex, Complex>(call, lhs, rhs, result);
  } else if (IsFloat(type)) {
    const auto fits_f32 = [](ElementType each) { return HoldsEveryValue(ElementType::kF32, each); };
    if (fits_f32(lhs.shape().type()) && fits_f32(rhs.shape().type()) && fits_f32(type)) {
      Multiply<float, double>(call, lhs, rhs, result);
    } else {
      Multiply<double, double>(call, lhs, rhs, result);
    }
  } else {
    for (Literal* factor : {&lhs, &rhs}) {
      if (!IsInteger(factor->shape().type())) *factor = Convert(*factor, type, call.threads);
    }
    // Wrapping arithmetic is the same with and without a sign.
    Multiply<uint64_t, uint64_t>(call, lhs, rhs, result);
  }
  return result;
}

}  // namespace tilewright::evaluator
