#ifndef TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_STORED_IMAGE_H_
#define TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_STORED_IMAGE_H_

#include <string>

#include "absl/status/statusor.h"
#include "backends/tensix/runtime/image.h"

namespace tilewright::tensix {

absl::StatusOr<std::string> StoreImage(const Image& image);

// Refuses whatever the executor could not safely run. What a kernel does is checked by the
// simulator, as it runs.
absl::StatusOr<Image> RestoreImage(absl::string_view bytes, const Resources& resources);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_STORED_IMAGE_H_
