#ifndef TILEWRIGHT_HLO_EVALUATOR_MATRIX_H_
#define TILEWRIGHT_HLO_EVALUATOR_MATRIX_H_

#include <complex>
#include <cstdint>
#include <eigen3/Eigen/Core>
#include <vector>

#include "hlo/evaluator/operations.h"
#include "xla/literal_ops.h"

namespace tilewright::evaluator {

// A view of a matrix of double or Complex.
template <typename T>
using Matrix = Eigen::Map<Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>, Eigen::Unaligned,
                          Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>>;

template <typename T>
Matrix<T> Transposed(Matrix<T> a) {
  return {a.data(), a.cols(), a.rows(), {a.innerStride(), a.outerStride()}};
}

// A wide copy of the matrices in the last two dimensions of an array.
template <typename T>
class MatrixBatch {
 public:
  explicit MatrixBatch(const Literal& array)
      : shape_(array.shape()), elements_(ToLanes<T>(array)) {}

  int64_t rows() const { return shape_.dim(shape_.rank() - 2); }
  int64_t columns() const { return shape_.dim(shape_.rank() - 1); }
  int64_t count() const {
    return elements_.empty() ? 0 : std::ssize(elements_) / rows() / columns();
  }
  std::vector<T>& elements() { return elements_; }
  Matrix<T> operator[](int64_t n) {
    return {elements_.data() + n * rows() * columns(), rows(), columns(), {1, columns()}};
  }
  Literal ToLiteral() const { return FromLanes(shape_, elements_); }

 private:
  Shape shape_;
  std::vector<T> elements_;
};

// Calls `visit` with a zero of the type in which to work on `array`.
template <typename Visitor>
auto WithMatrixType(const Literal& array, Visitor visit) {
  return IsComplex(array.shape().type()) ? visit(Complex{}) : visit(double{});
}

}  // namespace tilewright::evaluator

#endif  // TILEWRIGHT_HLO_EVALUATOR_MATRIX_H_
