#ifndef TILEWRIGHT_DEBUGGING_BLAME_H_
#define TILEWRIGHT_DEBUGGING_BLAME_H_

#include "absl/status/status.h"
#include "backends/backend.h"
#include "debugging/test_case.h"
#include "hlo/evaluator/checking/check.h"
#include "passes/pass_manager.h"

// Finding out who changed a result. The answer is an error with the code kDataLoss.

namespace tilewright {

// Takes a copy of the module through `pipeline`, and evaluates it after each pass that changed it.
// A pass whose rewrites are all declared exact must leave the results equal; any other must keep
// them within CheckResult()'s bounds. A case without arguments gets seeded ones.
absl::Status BlamePasses(const TestCase& test, const Stage& pipeline,
                         const EvaluationOptions& options = {});

// Checks `result`, which `executable` gave for the case. If it is wrong, runs that again and checks
// each kernel on the operands that it really had.
absl::Status BlameKernels(const TestCase& test, const Executable& executable, const Literal& result,
                          const Tolerance& tolerance = {}, RunOptions options = {});

}  // namespace tilewright

#endif  // TILEWRIGHT_DEBUGGING_BLAME_H_
