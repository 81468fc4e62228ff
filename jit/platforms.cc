#include "jit/platforms.h"

#include "backends/interpreter/backend.h"
#include "backends/tensix/backend.h"

namespace tilewright {

absl::Span<const Platform> AllPlatforms() {
  static constexpr Platform kPlatforms[] = {
      {"tensix", MakeTensixBackend},
      {"interpreter", MakeInterpreterBackend},
  };
  return kPlatforms;
}

}  // namespace tilewright
