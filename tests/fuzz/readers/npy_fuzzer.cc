#include <string>

#include "absl/strings/match.h"
#include "tests/fuzz/readers/checks.h"
#include "xla/npy.h"
#include "xla/npz.h"

namespace tilewright::fuzzing {
namespace {

bool ReadArchive(absl::string_view bytes) {
  const Shape parameters[] = {Shape(ElementType::kBf16, {2, 3}), Shape(ElementType::kS4, {})};
  return !IsRefusal(
      ParseNpz(bytes, "arg", parameters, "input", {.unpacked_bytes = 1 << 20}).status());
}

}  // namespace

bool Fuzz(absl::string_view bytes) {
  if (absl::StartsWith(bytes, "PK")) return ReadArchive(bytes);
  const absl::StatusOr<NpyArray> array = ParseNpy(bytes, "input");
  if (IsRefusal(array.status())) return false;
  const absl::StatusOr<NpyArray> again = ParseNpy(SerializeNpy(array->value), "written");
  RequireOk(again.status());
  Require(again->value == array->value, "the array changes when it is written and read");
  return true;
}

}  // namespace tilewright::fuzzing
