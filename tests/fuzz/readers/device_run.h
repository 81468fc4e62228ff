#ifndef TILEWRIGHT_TESTS_FUZZ_READERS_DEVICE_RUN_H_
#define TILEWRIGHT_TESTS_FUZZ_READERS_DEVICE_RUN_H_

#include <string>

#include "absl/strings/string_view.h"
#include "flags/options.h"

namespace tilewright::fuzzing {

// Compiles and times a small layer, with `option` naming a file that holds `bytes`, and says
// whether all that was accepted. The planner and the simulator trust what the readers let through.
bool TimeALayerWith(std::string Options::* option, absl::string_view bytes);

}  // namespace tilewright::fuzzing

#endif  // TILEWRIGHT_TESTS_FUZZ_READERS_DEVICE_RUN_H_
