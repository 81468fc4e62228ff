#ifndef TILEWRIGHT_HLO_TEXT_SOURCE_TEXT_H_
#define TILEWRIGHT_HLO_TEXT_SOURCE_TEXT_H_

#include <cstddef>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "hlo/instruction.h"

namespace tilewright {

// Undoes what editors, shells and loggers do to a file: a byte-order mark, UTF-16, CRLF, log
// prefixes and a dump's banners. Lines and columns stay where they were. The result is part of
// `text` or of `storage`.
absl::string_view CleanText(absl::string_view text, std::string& storage);

// Finds lines and columns, in time that is linear over any run of ascending offsets.
class PositionFinder {
 public:
  explicit PositionFinder(absl::string_view text) : text_(text) {}
  TextPosition At(size_t offset);

 private:
  absl::string_view text_;
  size_t searched_ = 0;
  size_t line_start_ = 0;
  int32_t line_ = 1;
};

// `error`, with the line at `position` and a caret put in after its first line.
absl::Status WithExcerpt(const absl::Status& error, absl::string_view text, TextPosition position);

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_TEXT_SOURCE_TEXT_H_
