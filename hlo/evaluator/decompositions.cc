#include "hlo/evaluator/decompositions.h"

#include <algorithm>
#include <cmath>
#include <eigen3/Eigen/Householder>
#include <eigen3/Eigen/Jacobi>
#include <limits>
#include <utility>
#include <vector>

namespace tilewright::evaluator {
namespace {

using Eigen::numext::conj;

// Jacobi's method converges quadratically, in about ten sweeps.
constexpr int kMaxSweeps = 60;

// Multiplies the columns of `a` from `first` on by I - tau v v*. v is 1 in row k, and below that is
// column k of `reflectors`.
template <typename T>
void Reflect(Matrix<T> reflectors, int64_t k, T tau, Matrix<T> a, int64_t first) {
  std::vector<T> workspace(a.cols());
  a.bottomRightCorner(a.rows() - k, a.cols() - first)
      .applyHouseholderOnTheLeft(reflectors.col(k).tail(a.rows() - k - 1), tau, workspace.data());
}

// The rotation that makes the Hermitian matrix {{a, g}, {g*, b}} diagonal, unless it nearly is.
template <typename T>
std::optional<Eigen::JacobiRotation<T>> RotationFor(double a, double b, T g) {
  const double negligible =
      std::numeric_limits<double>::epsilon() * std::sqrt(std::abs(a)) * std::sqrt(std::abs(b));
  Eigen::JacobiRotation<T> rotation;
  if (std::abs(g) > negligible && rotation.makeJacobi(a, g, b)) return rotation;
  return std::nullopt;
}

// Calls turn(p, q) on all pairs below `size`, until none says that it turned anything.
template <typename Turn>
void Sweep(const Invocation& call, int64_t size, Turn turn) {
  bool turned = true;
  for (int sweep = 0; sweep < kMaxSweeps && std::exchange(turned, false); ++sweep) {
    for (int64_t p = 0; p < size; ++p) {
      call.Poll();
      for (int64_t q = p + 1; q < size; ++q) turned |= turn(p, q);
    }
  }
}

template <typename T>
void SortColumns(double* values, bool ascending, std::initializer_list<Matrix<T>> matrices) {
  const int64_t count = matrices.begin()->cols();
  for (int64_t j = 0; j < count; ++j) {
    double* next = ascending ? std::min_element(values + j, values + count)
                             : std::max_element(values + j, values + count);
    std::swap(values[j], *next);
    for (Matrix<T> matrix : matrices) matrix.col(j).swap(matrix.col(next - values));
  }
}

}  // namespace

template <typename T>
int64_t FactorLu(const Invocation& call, Matrix<T> a, int64_t* pivots) {
  const auto size = [](T x) { return std::abs(std::real(x)) + std::abs(std::imag(x)); };
  int64_t first_zero = 0;
  for (int64_t k = 0; k < std::min(a.rows(), a.cols()); ++k) {
    call.Poll();
    int64_t pivot = k;
    for (int64_t i = k + 1; i < a.rows(); ++i)
      pivot = size(a(i, k)) > size(a(pivot, k)) ? i : pivot;
    pivots[k] = pivot + 1;
    a.row(k).swap(a.row(pivot));
    if (size(a(k, k)) == 0) {
      if (first_zero == 0) first_zero = k + 1;
      continue;
    }
    auto rest = a.bottomRightCorner(a.rows() - k - 1, a.cols() - k - 1);
    auto below = a.col(k).tail(rest.rows());
    below /= a(k, k);
    rest -= below.lazyProduct(a.row(k).tail(rest.cols()));
  }
  return first_zero;
}

// Eigen's tau is the conjugate of LAPACK's.
template <typename T>
void FactorQr(const Invocation& call, Matrix<T> a, T* taus) {
  for (int64_t k = 0; k < std::min(a.rows(), a.cols()); ++k) {
    call.Poll();
    T tau;
    double beta = 0;
    a.col(k).tail(a.rows() - k).makeHouseholderInPlace(tau, beta);
    a(k, k) = beta;
    taus[k] = conj(tau);
    Reflect<T>(a, k, tau, a, k + 1);
  }
}

template <typename T>
void MultiplyReflectors(const Invocation& call, const Matrix<T>& reflectors,
                        absl::Span<const T> taus, Matrix<T> q) {
  q.setIdentity();
  for (int64_t k = std::ssize(taus); k-- > 0;) {
    call.Poll();
    Reflect<T>(reflectors, k, taus[k], q, k);
  }
}

template <typename T>
void FactorEigen(const Invocation& call, Matrix<T> a, double* values, Matrix<T> vectors) {
  a.template triangularView<Eigen::StrictlyUpper>() = a.adjoint();
  vectors.setIdentity();
  Sweep(call, a.rows(), [&](int64_t p, int64_t q) {
    const auto rotation = RotationFor(std::real(a(p, p)), std::real(a(q, q)), a(p, q));
    if (!rotation) return false;
    vectors.applyOnTheRight(p, q, *rotation);
    a.applyOnTheRight(p, q, *rotation);
    a.applyOnTheLeft(p, q, rotation->adjoint());
    a(p, q) = a(q, p) = 0;
    return true;
  });
  // A NaN anywhere in a column reaches its value.
  for (int64_t i = 0; i < a.rows(); ++i)
    values[i] = std::real(a(i, i)) + 0.0 * a.col(i).squaredNorm();
  SortColumns<T>(values, true, {vectors});
}

template <typename T>
void FactorSingular(const Invocation& call, Matrix<T> a, double* values, Matrix<T> u, Matrix<T> v) {
  v.setIdentity();
  Sweep(call, a.cols(), [&](int64_t p, int64_t q) {
    const auto rotation =
        RotationFor(a.col(p).squaredNorm(), a.col(q).squaredNorm(), a.col(p).dot(a.col(q)));
    if (!rotation) return false;
    a.applyOnTheRight(p, q, *rotation);
    v.applyOnTheRight(p, q, *rotation);
    return true;
  });
  for (int64_t j = 0; j < a.cols(); ++j) values[j] = a.col(j).norm();
  SortColumns<T>(values, false, {a, v});
  // The columns are orthogonal now. Their Q normalizes them, and supplies those that are missing.
  std::vector<T> taus(a.cols());
  FactorQr<T>(call, a, taus.data());
  MultiplyReflectors<T>(call, a, taus, u);
  for (int64_t j = 0; j < a.cols(); ++j) {
    if (std::real(a(j, j)) < 0) u.col(j) = -u.col(j);
  }
}

template int64_t FactorLu(const Invocation&, Matrix<double>, int64_t*);
template int64_t FactorLu(const Invocation&, Matrix<Complex>, int64_t*);
template void FactorQr(const Invocation&, Matrix<double>, double*);
template void FactorQr(const Invocation&, Matrix<Complex>, Complex*);
template void MultiplyReflectors(const Invocation&, const Matrix<double>&, absl::Span<const double>,
                                 Matrix<double>);
template void MultiplyReflectors(const Invocation&, const Matrix<Complex>&,
                                 absl::Span<const Complex>, Matrix<Complex>);
template void FactorEigen(const Invocation&, Matrix<double>, double*, Matrix<double>);
template void FactorEigen(const Invocation&, Matrix<Complex>, double*, Matrix<Complex>);
template void FactorSingular(const Invocation&, Matrix<double>, double*, Matrix<double>,
                             Matrix<double>);
template void FactorSingular(const Invocation&, Matrix<Complex>, double*, Matrix<Complex>,
                             Matrix<Complex>);

}  // namespace tilewright::evaluator
