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
  // Leaves in `files` those that the options name, and reads them unless it has them.
  absl::Status (*read_files)(const Options& options, NamedFiles& files);
  absl::StatusOr<std::unique_ptr<Backend>> (*make_backend)(const Options& options,
                                                           const NamedFiles& files);
};

absl::Span<const Platform> AllPlatforms();

}  // namespace tilewright

#endif  // TILEWRIGHT_JIT_PLATFORMS_H_
