#ifndef TILEWRIGHT_XLA_SHELL_H_
#define TILEWRIGHT_XLA_SHELL_H_

#include <string>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace tilewright {

// Quoted, if a shell needs that.
std::string ShellWord(absl::string_view word);
// Each word so, with spaces between them.
std::string ShellLine(absl::Span<const std::string> words);

}  // namespace tilewright

#endif  // TILEWRIGHT_XLA_SHELL_H_
