#ifndef TILEWRIGHT_JIT_SETUP_H_
#define TILEWRIGHT_JIT_SETUP_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "backends/backend.h"
#include "flags/options.h"
#include "jit/platforms.h"

namespace tilewright {

// All that decides how a module is compiled, besides the build.
struct Setup {
  // A backend remembers what it has planned, so each compilation has its own.
  absl::StatusOr<std::unique_ptr<Backend>> MakeBackend() const;

  const Platform* platform = nullptr;
  Options options;
  NamedFiles files;
  std::shared_ptr<const Backend> plan_keeper = {};  // If set, each backend shares its plans.
};

// The options that can change what is compiled, as a dump's `debug_options` file.
std::string PrintCompileOptions(const Options& options);
// Whether what is compiled may depend on names or metadata.
bool LooksAtNames(const Options& options);

// Refuses `asked` if it names another file than `granted` does, or has a higher limit.
absl::Status CheckStrangersOptions(const Options& asked, const Options& granted);

}  // namespace tilewright

#endif  // TILEWRIGHT_JIT_SETUP_H_
