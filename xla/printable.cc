#include "xla/printable.h"

#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace tilewright {
namespace {

// The bytes of the printable character with which `text` starts, or 0.
size_t PrintableLength(absl::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return absl::ascii_isprint(lead) ? 1 : 0;
  const size_t length = lead >= 0xf8   ? 0
                        : lead >= 0xf0 ? 4
                        : lead >= 0xe0 ? 3
                        : lead >= 0xc0 ? 2
                                       : 0;
  if (length == 0 || text.size() < length) return 0;
  uint32_t code = lead & (0x7fU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | (next & 0x3f);
  }
  // By length. Below these are overlong forms, and the second set of control characters.
  constexpr uint32_t kLeast[] = {0, 0, 0xa0, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xd800 && code < 0xe000;
  return code >= kLeast[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

}  // namespace

std::string Printable(absl::string_view bytes, Newlines newlines) {
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const size_t length = (bytes[0] == '\n' || bytes[0] == '\t') && newlines == Newlines::kKept
                              ? 1
                              : PrintableLength(bytes);
    if (length == 0) {
      absl::StrAppend(&text, "\\x", absl::Hex(static_cast<uint8_t>(bytes[0]), absl::kZeroPad2));
    }
    text.append(bytes.data(), length);
    bytes.remove_prefix(length == 0 ? 1 : length);
  }
  return text;
}

std::string JsonString(absl::string_view bytes) {
  return absl::StrCat("\"", absl::StrReplaceAll(Printable(bytes), {{"\\", "\\\\"}, {"\"", "\\\""}}),
                      "\"");
}

}  // namespace tilewright
