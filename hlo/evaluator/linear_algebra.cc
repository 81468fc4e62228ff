#include "hlo/evaluator/linear_algebra.h"

#include <cmath>
#include <limits>

#include "hlo/evaluator/matrix.h"

namespace tilewright::evaluator {
namespace {

// Turns the lower triangle into its factor.
template <typename T>
bool FactorLower(const Invocation& call, Matrix<T> a) {
  for (int64_t j = 0; j < a.rows(); ++j) {
    call.Poll();
    auto column = a.col(j).tail(a.rows() - j);
    column -= a.bottomLeftCorner(a.rows() - j, j).lazyProduct(a.row(j).head(j).adjoint());
    if (!(std::real(column(0)) > 0)) return false;
    const double root = std::sqrt(std::real(column(0)));
    column /= root;
    column(0) = root;
    a.col(j).head(j).setZero();
  }
  return true;
}

// Solves a x = b in place. Eigen's own solver skips zeros, and with them any NaN that they meet.
template <typename T>
void Substitute(const Invocation& call, Matrix<T> a, Matrix<T> b, bool lower, bool unit_diagonal) {
  for (int64_t n = 0; n < a.rows(); ++n) {
    call.Poll();
    const int64_t i = lower ? n : a.rows() - 1 - n;
    const int64_t solved = lower ? 0 : i + 1;
    b.row(i) -= a.row(i).segment(solved, n).lazyProduct(b.middleRows(solved, n));
    if (!unit_diagonal) b.row(i) /= a(i, i);
  }
}

}  // namespace

Literal Cholesky(const Invocation& call, bool lower) {
  const Literal& a = call.operands[0];
  return WithMatrixType(a, [&]<typename T>(T) {
    MatrixBatch<T> batch(a);
    for (int64_t n = 0; n < batch.count(); ++n) {
      if (FactorLower<T>(call, lower ? batch[n] : Transposed<T>(batch[n]))) continue;
      batch[n].fill(T(1) * std::numeric_limits<double>::quiet_NaN());
    }
    return batch.ToLiteral();
  });
}

Literal TriangularSolve(const Invocation& call, const TriangularSolveConfig& config) {
  const Literal& a = call.operands[0];
  const Literal& b = call.operands[1];
  using Form = TriangularSolveConfig::Transpose;
  // x a = b is the transpose of a' x' = b'.
  const bool transposes = (config.transpose_a != Form::kNone) == config.left_side;
  return WithMatrixType(b, [&]<typename T>(T) {
    MatrixBatch<T> left(a);
    MatrixBatch<T> right(b);
    if (config.transpose_a == Form::kAdjoint) {
      for (T& element : left.elements()) element = Eigen::numext::conj(element);
    }
    for (int64_t n = 0; n < right.count(); ++n) {
      Substitute<T>(call, transposes ? Transposed<T>(left[n]) : left[n],
                    config.left_side ? right[n] : Transposed<T>(right[n]),
                    config.lower != transposes, config.unit_diagonal);
    }
    return right.ToLiteral();
  });
}

}  // namespace tilewright::evaluator
