#ifndef TILEWRIGHT_BACKENDS_INTERPRETER_BACKEND_H_
#define TILEWRIGHT_BACKENDS_INTERPRETER_BACKEND_H_

#include <memory>

#include "backends/backend.h"

namespace tilewright {

// Runs HLO as it stands, on the evaluator. It has no clock.
std::unique_ptr<Backend> MakeInterpreterBackend();

}  // namespace tilewright

#endif  // TILEWRIGHT_BACKENDS_INTERPRETER_BACKEND_H_
