#include "backends/tensix/pins/pins.h"
#include "tests/fuzz/readers/checks.h"
#include "tests/fuzz/readers/device_run.h"

namespace tilewright::fuzzing {

bool Fuzz(absl::string_view bytes) {
  // Most inputs end here, without the time that it takes to set up a compiler.
  return !IsRefusal(tensix::ParsePins(bytes, "input").status()) &&
         TimeALayerWith(&Options::tensix_pin_file, bytes);
}

}  // namespace tilewright::fuzzing
