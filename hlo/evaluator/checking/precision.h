#ifndef TILEWRIGHT_HLO_EVALUATOR_CHECKING_PRECISION_H_
#define TILEWRIGHT_HLO_EVALUATOR_CHECKING_PRECISION_H_

#include <memory>
#include <vector>

#include "hlo/module.h"

namespace tilewright {

// The usual bound on the relative L2 error of what has been rounded to `type`.
double UsualErrorBound(ElementType type);

// For each leaf of the result, the usual bound on its relative L2 error: that of the narrowest type
// to which anything is rounded on the way to it, or 0 if nothing is.
std::vector<double> UsualErrorBounds(const Module& module);

// A copy with the same signature that computes in wider floats: f32 for bf16 and f16, and f64 for
// f32 if there are none of those. It shows how much of a result is rounding noise.
std::unique_ptr<Module> WithWiderFloats(const Module& module);

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_EVALUATOR_CHECKING_PRECISION_H_
