#include "hlo/text/source_text.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "xla/decoding.h"

namespace tilewright {
namespace {

constexpr size_t kNotFound = absl::string_view::npos;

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
  return BlankNoise(DecodeText(text, storage), storage);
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
