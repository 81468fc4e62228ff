#include "hlo/text/source_text.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

namespace tilewright {
namespace {

constexpr size_t kNotFound = absl::string_view::npos;

void AppendUtf8(uint32_t code, std::string& text) {
  if (code < 0x80) return text.push_back(static_cast<char>(code));
  const int tail = code < 0x800 ? 1 : (code < 0x10000 ? 2 : 3);
  text.push_back(static_cast<char>(0xff80 >> tail | code >> 6 * tail));
  for (int i = tail - 1; i >= 0; --i)
    text.push_back(static_cast<char>(0x80 | (code >> 6 * i & 0x3f)));
}

std::string FromUtf16(absl::string_view bytes, bool big_endian) {
  const auto unit = [&](size_t i) -> uint32_t {
    const auto first = static_cast<uint8_t>(bytes[i]);
    const auto second = static_cast<uint8_t>(bytes[i + 1]);
    return big_endian ? first << 8 | second : second << 8 | first;
  };
  std::string text;
  for (size_t i = 0; i + 1 < bytes.size(); i += 2) {
    uint32_t code = unit(i);
    if ((code & 0xfc00) == 0xd800 && i + 3 < bytes.size()) {
      i += 2;
      code = 0x10000 + ((code & 0x3ff) << 10 | (unit(i) & 0x3ff));
    }
    AppendUtf8(code, text);
  }
  return text;
}

// In `pattern`, a 9 stands for any digit.
bool StartsLike(absl::string_view text, absl::string_view pattern) {
  return text.size() >= pattern.size() &&
         std::equal(pattern.begin(), pattern.end(), text.begin(), [](char wanted, char c) {
           return wanted == '9' ? absl::ascii_isdigit(c) : wanted == c;
         });
}

// How much of the start of a line is not HLO.
size_t NoiseLength(absl::string_view line) {
  if (line.empty() || line[0] == ' ') return 0;
  if (absl::StartsWith(line, "*** Begin ") || absl::StartsWith(line, "*** End "))
    return line.size();
  // "I0521 12:04:45.883483 1509 service.cc:186]" or "2024-05-21 12:04:45.883483: I
  // service.cc:186]".
  const bool is_logged =
      (absl::StrContains("IWEF", line[0]) && StartsLike(line.substr(1), "9999 99:99:")) ||
      StartsLike(line, "9999-99-99 99:99:");
  const size_t end = is_logged ? line.find(']') : kNotFound;
  return end == kNotFound ? 0 : end + 1;
}

absl::string_view LineAt(absl::string_view text, size_t start) {
  const absl::string_view rest = text.substr(start);
  return rest.substr(0, rest.find('\n'));
}

absl::string_view BlankNoise(absl::string_view text, std::string& storage) {
  for (size_t start = 0; start < text.size();) {
    const absl::string_view line = LineAt(text, start);
    if (const size_t length = NoiseLength(line); length > 0) {
      if (text.data() != storage.data()) text = storage = std::string(text);
      std::fill_n(storage.data() + start, length, ' ');
    }
    start += line.size() + 1;
  }
  return text;
}

}  // namespace

absl::string_view CleanText(absl::string_view text, std::string& storage) {
  const bool marked = absl::StartsWith(text, "\xff\xfe") || absl::StartsWith(text, "\xfe\xff");
  const auto is_wide = [&](size_t zero) {
    return text.size() >= 4 && text[zero] == 0 && text[zero + 2] == 0 && text[1 - zero] != 0;
  };
  if (marked || is_wide(0) || is_wide(1))
    text = storage = FromUtf16(text, text[0] == '\xfe' || text[0] == 0);
  absl::ConsumePrefix(&text, "\xef\xbb\xbf");
  if (text.find('\r') != kNotFound)
    text = storage = absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}});
  return BlankNoise(text, storage);
}

bool LooksLikeMlir(absl::string_view text) {
  if (absl::StartsWith(text, "ML\xefR")) return true;
  for (size_t start = 0; start < text.size();) {
    absl::string_view line = LineAt(text, start);
    start += line.size() + 1;
    line = absl::StripLeadingAsciiWhitespace(line);
    if (line.empty() || absl::StartsWith(line, "//")) continue;
    for (absl::string_view opening :
         {"module @", "module attributes", "func.func", "\"builtin.module\""}) {
      if (absl::StartsWith(line, opening)) return true;
    }
    return (line[0] == '#' || absl::StartsWith(line, "module")) &&
           absl::StrContains(text, "func.func");
  }
  return false;
}

TextPosition PositionFinder::At(size_t offset) {
  if (offset < searched_) *this = PositionFinder(text_);
  const absl::string_view before = text_.substr(0, offset);
  for (size_t end = before.find('\n', searched_); end != kNotFound;
       end = before.find('\n', end + 1)) {
    line_start_ = end + 1;
    ++line_;
  }
  searched_ = offset;
  return {line_, static_cast<int32_t>(offset - line_start_ + 1)};
}

absl::Status WithExcerpt(const absl::Status& error, absl::string_view text, TextPosition position) {
  if (position.line == 0) return error;
  size_t start = 0;
  for (int32_t line = 1; line < position.line; ++line) start = text.find('\n', start) + 1;
  const absl::string_view line = LineAt(text, start);

  // A constant's line may be megabytes long.
  constexpr size_t kReach = 80;
  const size_t column = std::min<size_t>(position.column - 1, line.size());
  const size_t first = column > kReach ? column - kReach : 0;
  std::string shown(line.substr(first, 2 * kReach));
  for (char& c : shown) {
    if (!absl::ascii_isprint(c)) c = c == '\t' ? ' ' : '?';
  }
  const absl::string_view lead = first > 0 ? "..." : "";
  const absl::string_view message = error.message();
  const absl::string_view headline = LineAt(message, 0);
  return {error.code(), absl::StrCat(headline, "\n  ", lead, shown,
                                     first + shown.size() < line.size() ? "..." : "", "\n  ",
                                     std::string(lead.size() + column - first, ' '), "^",
                                     message.substr(headline.size()))};
}

}  // namespace tilewright
