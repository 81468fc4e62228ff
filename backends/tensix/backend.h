#ifndef TILEWRIGHT_BACKENDS_TENSIX_BACKEND_H_
#define TILEWRIGHT_BACKENDS_TENSIX_BACKEND_H_

#include <memory>

#include "absl/status/statusor.h"
#include "backends/backend.h"

namespace tilewright {

// Compiles for a grid of Tensix cores, and runs on the simulator.
absl::StatusOr<std::unique_ptr<Backend>> MakeTensixBackend(const Options& options);

}  // namespace tilewright

#endif  // TILEWRIGHT_BACKENDS_TENSIX_BACKEND_H_
