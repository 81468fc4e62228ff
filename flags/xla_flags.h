#ifndef TILEWRIGHT_FLAGS_XLA_FLAGS_H_
#define TILEWRIGHT_FLAGS_XLA_FLAGS_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "flags/options.h"

// The ways in which options arrive as text. An `--xla_*` name that is not ours may be meant for
// real XLA, so it adds one line to `warnings`. If it starts with `--xla_tensix_`, or is a near miss
// of one of ours, it is refused.

namespace tilewright {

// One word, such as "--xla_tensix_grid=4x4".
absl::Status ApplyFlag(absl::string_view flag, Options& options,
                       std::vector<std::string>& warnings);

// Words between white space, quoted as in XLA_FLAGS.
absl::Status ApplyFlags(absl::string_view flags, Options& options,
                        std::vector<std::string>& warnings);

// The variable XLA_FLAGS, which holds either flags or the name of a file of them.
absl::Status ApplyEnvironment(Options& options, std::vector<std::string>& warnings);

// A dump's `debug_options` file: XLA's DebugOptions as proto text.
absl::Status ApplyDebugOptions(absl::string_view text, Options& options,
                               std::vector<std::string>& warnings);
std::string PrintDebugOptions(const Options& options);

}  // namespace tilewright

#endif  // TILEWRIGHT_FLAGS_XLA_FLAGS_H_
