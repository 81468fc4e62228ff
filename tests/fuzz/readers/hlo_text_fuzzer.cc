#include "tests/fuzz/readers/checks.h"
#include "tests/fuzz/readers/module_checks.h"

namespace tilewright::fuzzing {

// Telling the format from the content is part of what is tried.
bool Fuzz(absl::string_view bytes) { return ReadAndUse(bytes, ModuleFormat::kAuto); }

}  // namespace tilewright::fuzzing
