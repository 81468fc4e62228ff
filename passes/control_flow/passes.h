#ifndef TILEWRIGHT_PASSES_CONTROL_FLOW_PASSES_H_
#define TILEWRIGHT_PASSES_CONTROL_FLOW_PASSES_H_

#include <memory>

#include "passes/pass.h"

// Passes over calls, loops and conditionals. The registry says what each does.

namespace tilewright {

std::unique_ptr<Pass> MakeCallInliner(const Target* target);
std::unique_ptr<Pass> MakeConditionalSimplifier();
std::unique_ptr<Pass> MakeLoopInvariantCodeMotion();
std::unique_ptr<Pass> MakeWhileLoopSimplifier();

}  // namespace tilewright

#endif  // TILEWRIGHT_PASSES_CONTROL_FLOW_PASSES_H_
