#include "tools/hlo_opt_pieces.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "xla/status.h"

namespace tilewright {
namespace {

// Shorter than a marker, and still most likely meant as one.
constexpr absl::string_view kAttemptedMarker = "// ---";

bool IsRule(absl::string_view line) {
  return absl::StartsWith(line, kAttemptedMarker) &&
         line.find_first_not_of('-', kAttemptedMarker.size()) == absl::string_view::npos;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> SplitInput(std::string text, absl::string_view file_name,
                                                    bool split) {
  std::vector<std::string> pieces(1);
  if (!absl::StrContains(text, kAttemptedMarker)) {
    pieces[0] = std::move(text);
    return pieces;
  }
  int64_t line_number = 0;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    ++line_number;
    const absl::string_view words = absl::StripAsciiWhitespace(line);
    if (!IsRule(words)) {
      absl::StrAppend(&pieces.back(), line, "\n");
    } else if (split && absl::StartsWith(words, kPieceMarker)) {
      pieces.emplace_back(line_number, '\n');
    } else {
      return Error(
          absl::StatusCode::kInvalidArgument, absl::StrCat(file_name, ":", line_number, ":1"),
          split ? "this marker is too short" : "this line looks like a marker between modules",
          split ? absl::StrCat("write ", kPieceMarker)
                : "pass --split-input-file, or remove the line");
    }
  }
  pieces.back().pop_back();  // The last line had no end.
  return pieces;
}

}  // namespace tilewright
