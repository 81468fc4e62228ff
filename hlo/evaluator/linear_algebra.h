#ifndef TILEWRIGHT_HLO_EVALUATOR_LINEAR_ALGEBRA_H_
#define TILEWRIGHT_HLO_EVALUATOR_LINEAR_ALGEBRA_H_

#include "hlo/attributes.h"
#include "hlo/evaluator/operations.h"

// Each works on the matrices in the last two dimensions of the call's operands, in f64 or c128.

namespace tilewright::evaluator {

// The other triangle is zero. A matrix that is not positive definite gives all NaN.
Literal Cholesky(const Invocation& call, bool lower);

Literal TriangularSolve(const Invocation& call, const TriangularSolveConfig& config);

}  // namespace tilewright::evaluator

#endif  // TILEWRIGHT_HLO_EVALUATOR_LINEAR_ALGEBRA_H_
