#include "backends/tensix/metalium/text.h"

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace tilewright::tensix::metalium {
namespace {

constexpr size_t kLineWidth = 100;
constexpr size_t kIndent = 2;
constexpr size_t kLongestSlug = 40;

// The space at which to break: the last of the outermost that leave at most `room` before them.
size_t BreakWithin(absl::string_view line, size_t room) {
  size_t best = absl::string_view::npos;
  int best_depth = INT32_MAX;
  int depth = 0;
  for (size_t i = 1; i <= room && i < line.size(); ++i) {
    depth += absl::StrContains("({", line[i - 1]) - absl::StrContains(")}", line[i - 1]);
    const bool suits = line[i] == ' ' && (line[i - 1] == ',' || line.substr(i, 3) == " + ");
    if (suits && depth <= best_depth) {
      best = i;
      // An early break would leave too much for the next line.
      if (i > room / 2) best_depth = depth;
    }
  }
  return best;
}

}  // namespace

std::string Quoted(absl::string_view name) {
  // Two question marks could start a trigraph.
  return absl::StrCat("\"", absl::StrReplaceAll(absl::CEscape(name), {{"?", "\\?"}}), "\"");
}

std::string Slug(absl::string_view name) {
  std::string slug;
  for (const char c : name.substr(0, kLongestSlug)) {
    if (absl::ascii_isalnum(c)) {
      slug += c;
    } else if (!slug.empty() && slug.back() != '_') {
      slug += '_';
    }
  }
  return slug;
}

void SourceWriter::Line(absl::string_view line) {
  for (size_t margin = indent_;; margin = indent_ + 2 * kIndent) {
    const size_t room = margin < kLineWidth ? kLineWidth - margin : 0;
    const size_t end = line.size() > room ? BreakWithin(line, room) : absl::string_view::npos;
    absl::StrAppend(&text_, std::string(line.empty() ? 0 : margin, ' '), line.substr(0, end), "\n");
    if (end == absl::string_view::npos) return;
    line.remove_prefix(end + 1);
  }
}

void SourceWriter::Verbatim(absl::string_view line) {
  absl::StrAppend(&text_, std::string(indent_, ' '), line, "\n");
}

void SourceWriter::Open(absl::string_view line) {
  Line(line);
  indent_ += kIndent;
}

void SourceWriter::Close(absl::string_view line) {
  indent_ -= kIndent;
  Line(line);
}

void SourceWriter::Reopen(absl::string_view line) {
  indent_ -= kIndent;
  Open(line);
}

}  // namespace tilewright::tensix::metalium
