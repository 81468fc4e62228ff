#ifndef TILEWRIGHT_HLO_EVALUATOR_DECOMPOSITIONS_H_
#define TILEWRIGHT_HLO_EVALUATOR_DECOMPOSITIONS_H_

#include <cstdint>

#include "absl/types/span.h"
#include "hlo/evaluator/matrix.h"

// Matrix decompositions, with results in LAPACK's forms. T is double or Complex. Eigen does each
// reflection and rotation. The loops round them are ours, since their work is cubic and a deadline
// could not stop one of Eigen's whole solvers.

namespace tilewright::evaluator {

// L and U in place, with the row (counted from 1) that each row was swapped with. Returns the
// number of the first zero pivot, or 0.
template <typename T>
int64_t FactorLu(const Invocation& call, Matrix<T> a, int64_t* pivots);

// R in place, and below it the Householder reflectors, whose scales go to `taus`.
template <typename T>
void FactorQr(const Invocation& call, Matrix<T> a, T* taus);

// Fills `q` with the first columns of the product of those reflectors.
template <typename T>
void MultiplyReflectors(const Invocation& call, const Matrix<T>& reflectors,
                        absl::Span<const T> taus, Matrix<T> q);

// Of the Hermitian matrix with the lower triangle of `a`, which is overwritten. Values ascend.
template <typename T>
void FactorEigen(const Invocation& call, Matrix<T> a, double* values, Matrix<T> vectors);

// a = u diag(values) v*, for a matrix that is not wide. It is overwritten. Values descend.
template <typename T>
void FactorSingular(const Invocation& call, Matrix<T> a, double* values, Matrix<T> u, Matrix<T> v);

}  // namespace tilewright::evaluator

#endif  // TILEWRIGHT_HLO_EVALUATOR_DECOMPOSITIONS_H_
