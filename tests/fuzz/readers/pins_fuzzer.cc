#include "backends/tensix/pins/pins.h"
#include "backends/tensix/pins/pins.pb.h"
#include "tests/fuzz/readers/checks.h"
#include "tests/fuzz/readers/device_run.h"
#include "tests/fuzz/readers/field_mutator.h"

namespace tilewright::fuzzing {

bool Fuzz(absl::string_view bytes) {
  // Most inputs end here, without the time that it takes to set up a compiler.
  return !IsRefusal(tensix::ParsePins(bytes, "input").status()) &&
         TimeALayerWith(&Options::tensix_pin_file, bytes);
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  tensix::PinFile message;
  return MutateTextProto(message, data, size, most, seed);
}

}  // namespace tilewright::fuzzing
