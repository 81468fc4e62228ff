#ifndef TILEWRIGHT_PASSES_LEGALIZE_LEGALIZE_H_
#define TILEWRIGHT_PASSES_LEGALIZE_LEGALIZE_H_

#include <memory>

#include "absl/status/status.h"
#include "passes/pass.h"
#include "passes/target.h"

namespace tilewright {

// Rewrites what the target cannot run in terms of what it can, and splits the fusions that are not
// one kernel. What is left over runs on the host, or is refused if the options forbid that.
std::unique_ptr<Pass> MakeLegalize(const Target* target);

// Replaces each fusion by its body, so that a module that was optimized before starts afresh.
std::unique_ptr<Pass> MakeDefuser();

// Proves that each instruction is structural, a fusion that is one kernel, or else, where
// `host_fallback` allows, something for the host.
absl::Status VerifyLegal(const Module& module, const Target& target, bool host_fallback);

}  // namespace tilewright

#endif  // TILEWRIGHT_PASSES_LEGALIZE_LEGALIZE_H_
