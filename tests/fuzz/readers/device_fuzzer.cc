#include "backends/tensix/device/description.pb.h"
#include "tests/fuzz/readers/checks.h"
#include "tests/fuzz/readers/device_run.h"
#include "tests/fuzz/readers/field_mutator.h"

namespace tilewright::fuzzing {

bool Fuzz(absl::string_view bytes) { return TimeALayerWith(&Options::tensix_device, bytes); }

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  tensix::Description message;
  return MutateTextProto(message, data, size, most, seed);
}

}  // namespace tilewright::fuzzing
