#ifndef TILEWRIGHT_BACKENDS_INTERPRETER_BACKEND_H_
#define TILEWRIGHT_BACKENDS_INTERPRETER_BACKEND_H_

#include <memory>

#include "absl/status/statusor.h"
#include "backends/backend.h"

namespace tilewright {

// Runs HLO as it stands, on the evaluator. It has no clock.
absl::StatusOr<std::unique_ptr<Backend>> MakeInterpreterBackend(const Options& options);

}  // namespace tilewright

#endif  // TILEWRIGHT_BACKENDS_INTERPRETER_BACKEND_H_
