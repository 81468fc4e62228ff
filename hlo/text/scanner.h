#ifndef TILEWRIGHT_HLO_TEXT_SCANNER_H_
#define TILEWRIGHT_HLO_TEXT_SCANNER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "xla/limits.h"
#include "xla/shape.h"

namespace tilewright {

struct SyntaxError {
  size_t offset;
  std::string cause;
  std::string remedy;
  absl::StatusCode code = absl::StatusCode::kInvalidArgument;
};

// Reads the tokens of HLO or MLIR text on demand, and always rests at the start of the next one.
//
// The first failure is kept, and from then on the text seems to have ended: every read gives a
// harmless value and every loop stops. So a grammar rule need check ok() only before it trusts what
// it has read.
class Scanner {
 public:
  explicit Scanner(absl::string_view text, int64_t max_nesting = Limits().nesting);

  bool ok() const { return !error_.has_value(); }
  const SyntaxError& error() const { return *error_; }
  void Fail(size_t offset, absl::string_view cause, absl::string_view remedy,
            absl::StatusCode code = absl::StatusCode::kInvalidArgument);
  void FailUnsupported(size_t offset, absl::string_view cause, absl::string_view remedy) {
    Fail(offset, cause, remedy, absl::StatusCode::kUnimplemented);
  }
  // Says what stands here in place of `wanted`.
  void FailExpecting(absl::string_view wanted);
  void FailTooDeep(size_t offset);
  int64_t max_nesting() const { return max_nesting_; }

  size_t offset() const { return offset_; }
  absl::string_view rest() const { return {text_.data() + offset_, text_.size() - offset_}; }
  // Moves to a token that has been looked at, or past `count` characters that have been read.
  void Rewind(size_t offset) {
    if (ok()) offset_ = offset;
  }
  void Skip(size_t count) {
    offset_ += count;
    if (Peek() <= ' ' || Peek() == '/') SkipSpaceAndComments();
  }

  bool AtEnd() const { return offset_ == text_.size(); }
  char Peek() const { return AtEnd() ? '\0' : text_[offset_]; }
  // Whether no space parts the next token from the last one.
  bool FollowsDirectly() const { return offset_ > 0 && text_[offset_ - 1] > ' '; }
  // The start of the token after the next `length` characters.
  char PeekPast(size_t length);
  // Empty unless a name without its `%` stands here.
  absl::string_view PeekWord() const;

  bool Consume(char c) {
    if (Peek() != c) return false;
    Skip(1);
    return true;
  }
  bool Consume(absl::string_view symbol);
  bool ConsumeWord(absl::string_view word);
  void Expect(char c);
  void Expect(absl::string_view symbol);

  absl::string_view Word();
  absl::string_view Name();
  // As MLIR names a value or a symbol, which may start with a digit.
  absl::string_view Identifier();
  // A word and the `=` after it.
  absl::string_view Key();
  int64_t Integer();
  double Double();
  bool Bool();
  std::string String();
  // What stands between the quotes, with its escapes as they are.
  absl::string_view Quoted();
  // Text in balanced braces, with them.
  absl::string_view RawBlock();
  // The place of a word among `names`, in any case. An empty name has no spelling.
  int Choice(absl::Span<const absl::string_view> names);

  // Items with commas between them, in brackets.
  void List(char open, char close, absl::FunctionRef<void()> item);
  Dims Integers(char open = '{', char close = '}');
  // `key=value` pairs in braces, where commas are optional. `value` returns false for a key that it
  // does not know.
  void Record(absl::FunctionRef<bool(absl::string_view key)> value);

  // Counts a level of recursion while it lives, and fails past the limit.
  class Nesting {
   public:
    explicit Nesting(Scanner& scanner);
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --scanner_.depth_; }

   private:
    Scanner& scanner_;
  };

 private:
  void SkipSpaceAndComments();
  size_t QuotedLength(size_t start);

  absl::string_view text_;
  size_t offset_ = 0;
  int64_t max_nesting_;
  int depth_ = 0;
  std::optional<SyntaxError> error_;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_TEXT_SCANNER_H_
