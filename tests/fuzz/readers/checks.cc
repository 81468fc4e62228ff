#include "tests/fuzz/readers/checks.h"

#include <cstdlib>
#include <iostream>

#include "absl/strings/match.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  tilewright::fuzzing::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}

namespace tilewright::fuzzing {

void Require(bool holds, absl::string_view complaint) {
  if (holds) return;
  std::cerr << "fault: " << complaint << '\n';
  std::abort();
}

void RequireOk(const absl::Status& status) { Require(status.ok(), status.message()); }

bool IsRefusal(const absl::Status& status) {
  if (status.ok()) return false;
  Require(!absl::IsInternal(status) && absl::StrContains(status.message(), "\n  remedy: "),
          status.ToString());
  return true;
}

}  // namespace tilewright::fuzzing
