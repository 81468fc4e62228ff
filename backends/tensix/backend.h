#ifndef TILEWRIGHT_BACKENDS_TENSIX_BACKEND_H_
#define TILEWRIGHT_BACKENDS_TENSIX_BACKEND_H_

#include <memory>

#include "absl/status/statusor.h"
#include "backends/backend.h"

namespace tilewright {

// Compiles for a grid of Tensix cores, and runs on the simulator. It opens no file.
absl::StatusOr<std::unique_ptr<Backend>> MakeTensixBackend(const Options& options,
                                                           const NamedFiles& files = {});

// Leaves in `files` the device description and the pins that `options` name, and reads them unless
// it has them.
absl::Status ReadTensixFiles(const Options& options, NamedFiles& files);

bool IsBuiltInDevice(absl::string_view name);

}  // namespace tilewright

#endif  // TILEWRIGHT_BACKENDS_TENSIX_BACKEND_H_
