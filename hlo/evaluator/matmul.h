#ifndef TILEWRIGHT_HLO_EVALUATOR_MATMUL_H_
#define TILEWRIGHT_HLO_EVALUATOR_MATMUL_H_

#include "hlo/evaluator/operations.h"
#include "xla/literal.h"

namespace tilewright::evaluator {

// [B,M,K] times [B,K,N], as [B,M,N] of `type`. Floats of up to 32 bits are multiplied in f32 and
// summed there in short runs, whose totals add up in f64; so a long sum stays accurate.
Literal BatchMatmul(const Invocation& call, Literal lhs, Literal rhs, ElementType type);

}  // namespace tilewright::evaluator

#endif  // TILEWRIGHT_HLO_EVALUATOR_MATMUL_H_
