#ifndef TILEWRIGHT_HLO_VERIFIER_H_
#define TILEWRIGHT_HLO_VERIFIER_H_

#include "absl/status/status.h"
#include "hlo/module.h"
#include "xla/limits.h"

namespace tilewright {

// Checks every invariant of the IR; an error names the instruction that breaks one.
absl::Status Verify(const Module& module);
// For input: it also checks the limits, and tells which instruction is at fault, if one is.
absl::Status Verify(const Module& module, const Limits& limits, const Instruction*& culprit);

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_VERIFIER_H_
