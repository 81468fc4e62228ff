#ifndef TILEWRIGHT_HLO_VERIFIER_H_
#define TILEWRIGHT_HLO_VERIFIER_H_

#include "absl/status/status.h"
#include "hlo/module.h"

namespace tilewright {

// Checks every invariant of the IR; an error names the instruction that breaks one.
absl::Status Verify(const Module& module);
// Also tells which instruction that is, if it is one.
absl::Status Verify(const Module& module, const Instruction*& culprit);

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_VERIFIER_H_
