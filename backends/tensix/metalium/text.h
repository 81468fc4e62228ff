#ifndef TILEWRIGHT_BACKENDS_TENSIX_METALIUM_TEXT_H_
#define TILEWRIGHT_BACKENDS_TENSIX_METALIUM_TEXT_H_

#include <string>
#include <utility>

#include "absl/strings/string_view.h"

// Writing C++, in which a module's names stay text.

namespace tilewright::tensix::metalium {

// What every generated file says of itself.
inline constexpr absl::string_view kDisclaimer =
    "Exported by Tilewright to compile with TT-Metalium 0.59. It has not run on a card.";

// A string literal of printable ASCII, which is also safe in a `//` comment.
std::string Quoted(absl::string_view name);

// A short run of letters, digits and underscores, for the end of an identifier or a file's name.
std::string Slug(absl::string_view name);

// Indented lines, which are broken after a comma or before an operator if they are too long.
class SourceWriter {
 public:
  void Line(absl::string_view line = "");
  // Never broken, so it may hold a comment or a literal.
  void Verbatim(absl::string_view line);
  void Open(absl::string_view line);
  void Close(absl::string_view line = "}");
  void Reopen(absl::string_view line);

  std::string Finish() && { return std::move(text_); }

 private:
  std::string text_;
  size_t indent_ = 0;
};

}  // namespace tilewright::tensix::metalium

#endif  // TILEWRIGHT_BACKENDS_TENSIX_METALIUM_TEXT_H_
