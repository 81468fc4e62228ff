#ifndef TILEWRIGHT_TOOLS_USER_COMMAND_H_
#define TILEWRIGHT_TOOLS_USER_COMMAND_H_

#include <optional>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "debugging/test_case.h"

namespace tilewright {

// Runs a shell command in which %s is a temporary .hlo file that holds `module`. Neither the file
// nor a process of the command outlives the call, even after `seconds` or Ctrl-C.
absl::StatusOr<std::optional<Failure>> RunUserCommand(absl::string_view command,
                                                      absl::string_view module, int seconds);

}  // namespace tilewright

#endif  // TILEWRIGHT_TOOLS_USER_COMMAND_H_
