#include "jit/platforms.h"

#include "backends/interpreter/backend.h"
#include "backends/tensix/backend.h"

namespace tilewright {

absl::Span<const Platform> AllPlatforms() {
  static constexpr Platform kPlatforms[] = {
      {"tensix", ReadTensixFiles, MakeTensixBackend},
      {"interpreter", [](const Options&, NamedFiles&) { return absl::OkStatus(); },
       [](const Options&, const NamedFiles&) -> absl::StatusOr<std::unique_ptr<Backend>> {
         return MakeInterpreterBackend();
       }},
  };
  return kPlatforms;
}

}  // namespace tilewright
