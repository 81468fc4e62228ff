#ifndef TILEWRIGHT_JIT_PLATFORMS_H_
#define TILEWRIGHT_JIT_PLATFORMS_H_

#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "backends/backend.h"

namespace tilewright {

struct Platform {
  absl::string_view name;
  absl::StatusOr<std::unique_ptr<Backend>> (*make_backend)(const Options& options);
};

absl::Span<const Platform> AllPlatforms();

}  // namespace tilewright

#endif  // TILEWRIGHT_JIT_PLATFORMS_H_
