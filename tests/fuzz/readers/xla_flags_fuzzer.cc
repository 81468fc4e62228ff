#include <string>
#include <vector>

#include "flags/xla_flags.h"
#include "tests/fuzz/readers/checks.h"

namespace tilewright::fuzzing {
namespace {

// A dump's debug_options file has to repeat the compilation.
bool Read(decltype(ApplyFlags) apply, absl::string_view text) {
  Options options;
  std::vector<std::string> warnings;
  if (IsRefusal(apply(text, options, warnings))) return false;
  Options again;
  RequireOk(ApplyDebugOptions(PrintDebugOptions(options), again, warnings));
  Require(again == options, "the options change when they are printed and read");
  return options != Options();
}

}  // namespace

bool Fuzz(absl::string_view bytes) {
  return Read(ApplyFlags, bytes) || Read(ApplyDebugOptions, bytes);
}

}  // namespace tilewright::fuzzing
