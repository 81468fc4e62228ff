#ifndef TILEWRIGHT_TESTS_FUZZ_READERS_MODULE_CHECKS_H_
#define TILEWRIGHT_TESTS_FUZZ_READERS_MODULE_CHECKS_H_

#include "absl/strings/string_view.h"
#include "hlo/module_reader.h"

namespace tilewright::fuzzing {

// Whether the module is accepted. If so, it must survive a round trip in each form, and a small
// one the evaluator and the passes too, which trust whatever the verifier lets through.
bool ReadAndUse(absl::string_view bytes, ModuleFormat format);

}  // namespace tilewright::fuzzing

#endif  // TILEWRIGHT_TESTS_FUZZ_READERS_MODULE_CHECKS_H_
