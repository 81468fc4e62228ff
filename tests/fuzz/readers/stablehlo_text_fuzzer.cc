#include "tests/fuzz/readers/checks.h"
#include "tests/fuzz/readers/module_checks.h"

namespace tilewright::fuzzing {

bool Fuzz(absl::string_view bytes) { return ReadAndUse(bytes, ModuleFormat::kStableHlo); }

}  // namespace tilewright::fuzzing
