#ifndef TILEWRIGHT_PASSES_CONTROL_FLOW_STACKED_UPDATES_H_
#define TILEWRIGHT_PASSES_CONTROL_FLOW_STACKED_UPDATES_H_

#include "absl/status/status.h"
#include "passes/control_flow/loop.h"
#include "passes/pass.h"

namespace tilewright {

inline constexpr RewriteInfo kUpdatesStackInPlace = {
    "loop-updates-stack-in-place", Numerics::kExact,
    "a scan that changes a part of each slice of a stack changes just that part, in the stack"};
inline constexpr RewriteInfo kMultipliesStackFirst = {
    "loop-multiplies-stack-first", Numerics::kExact,
    "a scan that multiplies each slice of a stack by the same weights multiplies the stack before "
    "it"};

// A scan over layers takes each layer's cache out of one stack, updates a few rows, and writes the
// whole into a second stack. This leaves one stack, in which only those rows are written.
absl::Status UpdateStacksInPlace(const Loop& loop, Rewriter& rewriter);

// A recurrent layer multiplies each step's input by the same weights. One product for all steps
// fills the matrix unit, where each step's few rows do not. It may replace the loop.
absl::Status MultiplyStackFirst(const Loop& loop, Rewriter& rewriter);

}  // namespace tilewright

#endif  // TILEWRIGHT_PASSES_CONTROL_FLOW_STACKED_UPDATES_H_
