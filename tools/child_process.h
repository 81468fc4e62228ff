#ifndef TILEWRIGHT_TOOLS_CHILD_PROCESS_H_
#define TILEWRIGHT_TOOLS_CHILD_PROCESS_H_

#include <optional>

#include "absl/functional/function_ref.h"
#include "debugging/test_case.h"

namespace tilewright {

// Runs `trial` in a copy of this process, so that a crash, or no answer within `seconds`, is a
// failure like any other.
std::optional<Failure> InChildProcess(int seconds,
                                      absl::FunctionRef<std::optional<Failure>()> trial);

}  // namespace tilewright

#endif  // TILEWRIGHT_TOOLS_CHILD_PROCESS_H_
