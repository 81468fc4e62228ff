#include "tests/fuzz/readers/checks.h"
#include "tests/fuzz/readers/device_run.h"

namespace tilewright::fuzzing {

bool Fuzz(absl::string_view bytes) { return TimeALayerWith(&Options::tensix_device, bytes); }

}  // namespace tilewright::fuzzing
