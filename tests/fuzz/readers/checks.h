#ifndef TILEWRIGHT_TESTS_FUZZ_READERS_CHECKS_H_
#define TILEWRIGHT_TESTS_FUZZ_READERS_CHECKS_H_

#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

// libFuzzer's entry point. It calls Fuzz().
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace tilewright::fuzzing {

// Each target defines it. It aborts on a fault, and says whether the reader accepted `bytes`.
bool Fuzz(absl::string_view bytes);

void Require(bool holds, absl::string_view complaint);
void RequireOk(const absl::Status& status);

// Whether `status` is a refusal. One must blame the input, and name a remedy.
bool IsRefusal(const absl::Status& status);

}  // namespace tilewright::fuzzing

#endif  // TILEWRIGHT_TESTS_FUZZ_READERS_CHECKS_H_
