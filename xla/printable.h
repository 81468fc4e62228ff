#ifndef TILEWRIGHT_XLA_PRINTABLE_H_
#define TILEWRIGHT_XLA_PRINTABLE_H_

#include <string>

#include "absl/strings/string_view.h"

// A module's names and metadata may hold any bytes. These keep them text.

namespace tilewright {

enum class Newlines : bool { kEscaped, kKept };  // And tabs.

// Valid UTF-8 that cannot steer a terminal: control characters and stray bytes become "\x1b".
std::string Printable(absl::string_view bytes, Newlines newlines = Newlines::kEscaped);

// Printable(), quoted for JSON.
std::string JsonString(absl::string_view bytes);

}  // namespace tilewright

#endif  // TILEWRIGHT_XLA_PRINTABLE_H_
