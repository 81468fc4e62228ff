#include "hlo/text/scanner.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/charconv.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "hlo/name_table.h"
#include "xla/limit_table.h"

namespace tilewright {
namespace {

constexpr std::array<bool, 256> kNameParts = [] {
  std::array<bool, 256> parts = {};
  for (int c = 0; c < 128; ++c) parts[c] = IsNamePart(static_cast<char>(c));
  return parts;
}();

size_t NamePartsLength(absl::string_view text) {
  size_t length = 0;
  while (length < text.size() && kNameParts[static_cast<uint8_t>(text[length])]) ++length;
  return length;
}

constexpr absl::string_view kIfCutShort = "if the file was cut short, save it again in full";

}  // namespace

Scanner::Scanner(absl::string_view text, int64_t max_nesting)
    : text_(text), max_nesting_(max_nesting) {
  SkipSpaceAndComments();
}

void Scanner::Fail(size_t offset, absl::string_view cause, absl::string_view remedy,
                   absl::StatusCode code) {
  if (ok()) error_ = {offset, std::string(cause), std::string(remedy), code};
  offset_ = text_.size();
}

void Scanner::FailExpecting(absl::string_view wanted) {
  if (!ok()) return;
  if (AtEnd()) {
    return Fail(absl::StripTrailingAsciiWhitespace(text_).size(),
                absl::StrCat("expected ", wanted, ", but the text ends"), kIfCutShort);
  }
  const absl::string_view found =
      rest().substr(0, std::clamp<size_t>(NamePartsLength(rest()), 1, 40));
  absl::string_view remedy = "correct the text at the caret";
  if (found == "#") remedy = "start a comment with //";
  if (found == ";") remedy = "remove it: an instruction has no terminator";
  Fail(offset_, absl::StrCat("expected ", wanted, ", but found '", absl::CHexEscape(found), "'"),
       remedy);
}

void Scanner::FailTooDeep(size_t offset) {
  Fail(offset,
       absl::StrCat("this nests deeper than ",
                    NameLimit({.nesting = max_nesting_}, &Limits::nesting)),
       "flatten the tuples, name the inner parts, or raise the limit",
       absl::StatusCode::kResourceExhausted);
}

void Scanner::SkipSpaceAndComments() {
  while (true) {
    const char c = Peek();
    if (c == ' ' || c == '\n' || c == '\t' || c == '\r') {
      ++offset_;
    } else if (c == '/' && absl::StartsWith(rest(), "//")) {
      offset_ = std::min(text_.find('\n', offset_), text_.size());
    } else if (c == '/' && absl::StartsWith(rest(), "/*")) {
      const size_t end = text_.find("*/", offset_ + 2);
      if (end == absl::string_view::npos)
        return Fail(offset_, "the comment has no end", kIfCutShort);
      offset_ = end + 2;
    } else {
      return;
    }
  }
}

char Scanner::PeekPast(size_t length) {
  if (AtEnd()) return '\0';
  const size_t start = offset_;
  Skip(length);
  const char next = Peek();
  Rewind(start);
  return next;
}

absl::string_view Scanner::PeekWord() const {
  if (!IsNameStart(Peek())) return {};
  return {text_.data() + offset_, NamePartsLength(rest())};
}

bool Scanner::Consume(absl::string_view symbol) {
  if (!absl::StartsWith(rest(), symbol)) return false;
  Skip(symbol.size());
  return true;
}

bool Scanner::ConsumeWord(absl::string_view word) {
  return Peek() == word.front() && PeekWord() == word && Consume(word);
}

void Scanner::Expect(char c) {
  if (!Consume(c)) FailExpecting(absl::StrCat("'", absl::string_view(&c, 1), "'"));
}

void Scanner::Expect(absl::string_view symbol) {
  if (!Consume(symbol)) FailExpecting(absl::StrCat("'", symbol, "'"));
}

absl::string_view Scanner::Word() {
  const absl::string_view word = PeekWord();
  if (word.empty()) FailExpecting("a name");
  Skip(word.size());
  return word;
}

absl::string_view Scanner::Name() {
  if (Peek() == '%') ++offset_;
  const absl::string_view name = Word();
  Consume(':');
  return name;
}

absl::string_view Scanner::Identifier() {
  size_t length = NamePartsLength(rest());
  while (length < rest().size() && rest()[length] == '$')
    length += 1 + NamePartsLength(rest().substr(length + 1));
  if (length == 0) FailExpecting("a name");
  const absl::string_view identifier = rest().substr(0, length);
  Skip(length);
  return identifier;
}

absl::string_view Scanner::Key() {
  if (!IsNameStart(Peek())) FailExpecting("an attribute");
  const absl::string_view key = Word();
  Expect('=');
  return key;
}

int64_t Scanner::Integer() {
  int64_t value = 0;
  const auto [end, fault] = std::from_chars(rest().begin(), rest().end(), value);
  if (fault == std::errc::result_out_of_range) {
    Fail(offset_, "the number overflows 64 bits", "write a smaller one");
  } else if (fault != std::errc()) {
    FailExpecting("an integer");
  } else {
    Skip(end - rest().begin());
  }
  return value;
}

double Scanner::Double() {
  double value = 0;
  const auto [end, fault] = absl::from_chars(rest().begin(), rest().end(), value);
  if (fault == std::errc::invalid_argument || (end != rest().end() && IsNamePart(*end))) {
    FailExpecting("a number");
  } else if (fault == std::errc::result_out_of_range && std::abs(value) > 1) {
    Fail(offset_, "the number overflows f64", "write inf, or a smaller number");
  } else {
    Skip(end - rest().begin());
  }
  return value;
}

bool Scanner::Bool() {
  if (ConsumeWord("true")) return true;
  if (!ConsumeWord("false")) FailExpecting("true or false");
  return false;
}

// Of the string that opens at `start`, with its quotes.
size_t Scanner::QuotedLength(size_t start) {
  for (size_t i = start + 1; i < text_.size(); ++i) {
    if (text_[i] == text_[start]) return i + 1 - start;
    if (text_[i] == '\\') ++i;
  }
  Fail(start, "the string has no end", kIfCutShort);
  return 0;
}

absl::string_view Scanner::Quoted() {
  if (Peek() != '"' && Peek() != '\'') FailExpecting("a string in quotes");
  const size_t length = ok() ? QuotedLength(offset_) : 0;
  if (!ok()) return "";
  const absl::string_view escaped = rest().substr(1, length - 2);
  Skip(length);
  return escaped;
}

std::string Scanner::String() {
  const size_t start = offset_;
  const absl::string_view escaped = Quoted();
  if (!absl::StrContains(escaped, '\\')) return std::string(escaped);
  std::string value;
  if (absl::CUnescape(escaped, &value)) return value;
  Fail(start, "the string holds an unknown escape", R"(write a backslash as \\)");
  return "";
}

absl::string_view Scanner::RawBlock() {
  if (Peek() != '{') FailExpecting("'{'");
  int64_t depth = 0;
  for (size_t i = offset_; ok() && i < text_.size(); ++i) {
    if (text_[i] == '"') {
      i += QuotedLength(i) - 1;
    } else if (text_[i] == '{') {
      ++depth;
    } else if (text_[i] == '}' && --depth == 0) {
      const absl::string_view block = rest().substr(0, i + 1 - offset_);
      Skip(block.size());
      return block;
    }
  }
  Fail(offset_, "this brace is never closed", kIfCutShort);
  return {};
}

int Scanner::Choice(absl::Span<const absl::string_view> names) {
  const absl::string_view word = PeekWord();
  for (int i = 0; !word.empty() && i < std::ssize(names); ++i) {
    if (absl::EqualsIgnoreCase(word, names[i])) {
      Skip(word.size());
      return i;
    }
  }
  std::vector<absl::string_view> spelt(names.begin(), names.end());
  std::erase(spelt, absl::string_view());
  FailExpecting(absl::StrCat("one of ", absl::StrJoin(spelt, ", ")));
  return 0;
}

void Scanner::List(char open, char close, absl::FunctionRef<void()> item) {
  Expect(open);
  while (ok() && !Consume(close)) {
    item();
    if (!Consume(',') && Peek() != close)
      FailExpecting(absl::StrCat("',' or '", absl::string_view(&close, 1), "'"));
  }
}

Dims Scanner::Integers(char open, char close) {
  Dims values;
  List(open, close, [&] { values.push_back(Integer()); });
  return values;
}

void Scanner::Record(absl::FunctionRef<bool(absl::string_view key)> value) {
  Expect('{');
  while (ok() && !Consume('}')) {
    const size_t start = offset_;
    std::string quoted;
    if (Peek() == '"') {
      quoted = String();
      Expect('=');
    }
    const absl::string_view key = offset_ == start ? Key() : quoted;
    if (!value(key)) Fail(start, absl::StrCat("unknown key '", key, "'"), "correct or remove it");
    Consume(',');
  }
}

Scanner::Nesting::Nesting(Scanner& scanner) : scanner_(scanner) {
  constexpr int kLevelsOfAnyShape = 3;  // Its computation, its instruction, and an array.
  if (++scanner.depth_ > scanner.max_nesting_ + kLevelsOfAnyShape)
    scanner.FailTooDeep(scanner.offset_);
}

}  // namespace tilewright
