#include "hlo/mlir/reader.h"
#include "tests/fuzz/readers/checks.h"
#include "tests/fuzz/readers/module_checks.h"

namespace tilewright::fuzzing {

// What has lost its mark would only try the reader of text.
bool Fuzz(absl::string_view bytes) {
  return FindBytecode(bytes) && ReadAndUse(bytes, ModuleFormat::kStableHlo);
}

}  // namespace tilewright::fuzzing
