#include "jit/platforms.h"

#include "backends/interpreter/backend.h"

namespace tilewright {

absl::Span<const Platform> AllPlatforms() {
  static constexpr Platform kPlatforms[] = {
      {"interpreter", MakeInterpreterBackend},
  };
  return kPlatforms;
}

}  // namespace tilewright
