#include "hlo/text/value_parser.h"

#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "hlo/name_table.h"
#include "hlo/shape_inference.h"
#include "xla/float_formats.h"
#include "xla/layout_extras.h"

namespace tilewright {
namespace {

ElementType ParseElementType(Scanner& in) {
  const size_t start = in.offset();
  if (!IsNameStart(in.Peek())) in.FailExpecting("a shape");
  const absl::string_view word = in.Word();
  const std::optional<ElementType> type = ElementTypeNamed(word);
  if (type.has_value() && type < ElementType::kTuple) return *type;
  in.Fail(start, absl::StrCat("unknown element type '", word, "'"),
          "use one of XLA's, such as f32, bf16, s32, u8 or pred");
  return ElementType::kF32;
}

template <typename Parse>
auto InParentheses(Scanner& in, Parse parse) {
  in.Expect('(');
  auto value = parse(in);
  in.Expect(')');
  return value;
}

int64_t ParseInteger(Scanner& in) { return in.Integer(); }

void ParseLayoutExtras(Scanner& in, Layout& layout) {
  if (in.ConsumeWord("D"))
    in.List('(', ')', [&] {
      in.Word();
      in.Consume('+');
      in.Consume('~');
    });
  if (in.ConsumeWord("T")) {
    do {
      Dims& tile = layout.tiles.emplace_back();
      in.List('(', ')', [&] { tile.push_back(in.Consume('*') ? Layout::kMerge : in.Integer()); });
    } while (in.Peek() == '(');
  }
  LayoutExtras extras;
  if (in.ConsumeWord("L")) extras.tail_padding_alignment = InParentheses(in, ParseInteger);
  if (in.Consume('#')) extras.index_type = InParentheses(in, ParseElementType);
  if (in.Consume('*')) extras.pointer_type = InParentheses(in, ParseElementType);
  if (in.ConsumeWord("E")) extras.element_size_in_bits = InParentheses(in, ParseInteger);
  if (in.ConsumeWord("S")) extras.memory_space = InParentheses(in, ParseInteger);
  if (in.ConsumeWord("SC")) {
    while (in.Consume('(')) {
      LayoutExtras::Split& split = extras.splits.emplace_back();
      split.dimension = in.Integer();
      split.points = in.Integers(':', ')');
    }
  }
  if (in.ConsumeWord("P")) extras.physical_shape = InParentheses(in, ParseShape);
  if (in.ConsumeWord("M")) extras.dynamic_shape_metadata_bytes = InParentheses(in, ParseInteger);
  if (extras != LayoutExtras{})
    layout.extras = std::make_shared<const LayoutExtras>(std::move(extras));
}

// After a signature's result, a brace opens the body instead.
bool AtLayout(Scanner& in) {
  if (in.Peek() != '{') return false;
  const char next = in.PeekPast(1);
  return absl::ascii_isdigit(next) || next == ':';
}

Shape ParseArrayShape(Scanner& in) {
  const ElementType type = ParseElementType(in);
  Dims sizes;
  Dims bounded;
  in.List('[', ']', [&] {
    if (in.Peek() == '<' && in.Consume("<=")) bounded.push_back(std::ssize(sizes));
    sizes.push_back(in.Consume('?') ? Shape::kUnbounded : in.Integer());
  });
  Shape shape(type, sizes);
  for (int64_t dimension : bounded) shape.set_dynamic(dimension, true);
  if (AtLayout(in)) {
    Layout& layout = shape.layout();
    layout.minor_to_major.clear();
    in.Expect('{');
    while (absl::ascii_isdigit(in.Peek())) {
      layout.minor_to_major.push_back(in.Integer());
      if (!in.Consume(',')) break;
    }
    if (in.Consume(':')) ParseLayoutExtras(in, layout);
    in.Expect('}');
  }
  return shape;
}

Shape ParseUncheckedShape(Scanner& in) {
  const Scanner::Nesting nesting(in);
  if (in.Peek() == '(') {
    Shape tuple;
    in.List('(', ')', [&] { tuple.elements().push_back(ParseUncheckedShape(in)); });
    return tuple;
  }
  if (in.ConsumeWord("b")) return Shape::Buffer(InParentheses(in, ParseArrayShape));
  return ParseArrayShape(in);
}

// Reads the elements of an array in row-major order.
class ArrayParser {
 public:
  ArrayParser(Scanner& in, Literal& literal)
      : in_(in),
        shape_(literal.shape()),
        type_(RealPartType(shape_.type())),
        width_(ByteWidth(type_)),
        next_(literal.mutable_bytes().data()) {}

  void Parse(int64_t dimension) {
    if (dimension == shape_.rank()) return ParseElement();
    const size_t start = in_.offset();
    in_.Expect('{');
    int64_t count = 0;
    for (SkipCommas(); in_.ok() && in_.Peek() != '}' && count < shape_.dim(dimension);
         SkipCommas()) {
      Parse(dimension + 1);
      ++count;
    }
    if (in_.AtEnd()) return in_.Expect('}');
    const bool closed = in_.Consume('}');
    if (closed && (count == shape_.dim(dimension) || shape_.element_count() == 0)) return;
    in_.Fail(start,
             absl::StrFormat("dimension %d of %s needs %d values, but this list has %s", dimension,
                             shape_.ToString(), shape_.dim(dimension),
                             closed ? absl::StrCat(count) : "more"),
             "correct the values or the shape");
  }

 private:
  void SkipCommas() {
    while (in_.Consume(',')) {
    }
  }

  void ParseElement() {
    if (!IsComplex(shape_.type())) return Store(IsFloat(type_) ? FloatBits() : IntegerBits());
    in_.Expect('(');
    Store(FloatBits());
    in_.Expect(',');
    Store(FloatBits());
    in_.Expect(')');
  }

  void Store(uint64_t bits) {
    static_assert(std::endian::native == std::endian::little);
    std::memcpy(next_, &bits, width_);
    next_ += width_;
  }

  void FailOutOfRange(size_t start) {
    in_.Fail(start, absl::StrCat("the value is out of the range of ", Name(type_)),
             "correct it, or use a wider type");
  }

  uint64_t IntegerBits() {
    if (type_ == ElementType::kPred)
      return IsNameStart(in_.Peek()) ? in_.Bool() : in_.Integer() != 0;
    const size_t start = in_.offset();
    const absl::string_view text = in_.rest();
    const bool negative = in_.Peek() == '-';
    uint64_t magnitude = 0;
    const auto [end, fault] =
        std::from_chars(text.begin() + (negative ? 1 : 0), text.end(), magnitude);
    if (fault == std::errc::invalid_argument || (end != text.end() && IsNamePart(*end))) {
      in_.FailExpecting("an integer");
      return 0;
    }
    in_.Skip(end - text.begin());
    // XLA prints no negative u64, but reads one as its bits.
    const ElementType range = negative && type_ == ElementType::kU64 ? ElementType::kS64 : type_;
    const uint64_t limit = negative ? -static_cast<uint64_t>(MinInteger(range)) : MaxInteger(range);
    if (fault != std::errc() || magnitude > limit) FailOutOfRange(start);
    return negative ? -magnitude : magnitude;
  }

  uint64_t FloatBits() {
    const size_t start = in_.offset();
    const absl::string_view text = in_.rest();
    const double value = in_.Double();
    if (std::isnan(value)) return NanBits(text.substr(0, in_.offset() - start), start);
    const uint64_t bits = EncodeFloat(type_, value);
    if (std::isfinite(value) && std::abs(value) > 1 && !std::isfinite(DecodeFloat(type_, bits)))
      FailOutOfRange(start);
    return bits;
  }

  uint64_t NanBits(absl::string_view text, size_t start) {
    const double sign = absl::StartsWith(text, "-") ? -1 : 1;
    text.remove_prefix(sign < 0 ? 4 : 3);
    if (!absl::StartsWith(text, "(0x")) return EncodeFloat(type_, std::copysign(NAN, sign));
    uint64_t payload = 0;
    std::from_chars(text.begin() + 3, text.end(), payload, 16);
    const FloatFormat& format = FormatOf(type_);
    if (!format.has_infinity() || payload == 0 || payload >> format.mantissa_bits != 0)
      FailOutOfRange(start);
    return EncodeFloat(type_, sign * INFINITY) | payload;
  }

  Scanner& in_;
  const Shape& shape_;
  const ElementType type_;
  const int width_;
  std::byte* next_;
};

Literal ParseLiteral(Scanner& in, const Shape& shape, bool& elided) {
  if (in.Peek() == '{' && in.PeekPast(1) == '.') {
    const size_t start = in.offset();
    if (in.Consume('{') && in.Consume("...")) {
      in.Expect('}');
      elided = true;
      return {};
    }
    in.Rewind(start);
  }
  if (shape.is_tuple()) {
    std::vector<Literal> elements;
    in.Expect('(');
    for (const Shape& element : shape.elements()) {
      if (!elements.empty()) in.Expect(',');
      elements.push_back(ParseLiteral(in, element, elided));
    }
    in.Expect(')');
    return Literal::Tuple(std::move(elements));
  }
  if (!shape.is_array() || IsUnbounded(shape)) {
    in.Fail(in.offset(), absl::StrCat("a constant cannot be ", shape.ToString()),
            "give it an array's shape");
  } else if (std::cmp_greater(shape.element_count(), in.rest().size())) {
    // Found here, so that a short text cannot claim a vast amount of memory.
    in.Fail(in.offset(),
            absl::StrCat("the text ends before the ", shape.element_count(), " values of ",
                         shape.ToString()),
            "write every value or broadcast a scalar; if the file was cut short, save it again in "
            "full");
  }
  if (!in.ok()) return {};
  Literal literal = Literal::Uninitialized(shape);
  ArrayParser(in, literal).Parse(0);
  return literal;
}

}  // namespace

bool AtShape(Scanner& in) {
  if (in.Peek() == '(') return true;
  const absl::string_view word = in.PeekWord();
  return !word.empty() && in.PeekPast(word.size()) == (word == "b" ? '(' : '[');
}

Shape ParseShape(Scanner& in) {
  const size_t start = in.offset();
  Shape shape = ParseUncheckedShape(in);
  if (const absl::Status valid = ValidateShape(shape); !valid.ok())
    in.Fail(start, valid.message(), "correct the shape");
  if (!in.ok()) shape = Shape();
  return shape;
}

ConstantValue ParseConstant(Scanner& in, const Shape& shape) {
  ConstantValue constant;
  constant.literal = ParseLiteral(in, shape, constant.elided);
  if (constant.elided) constant.literal = Literal();
  return constant;
}

Literal ParseShapedLiteral(Scanner& in) {
  const Scanner::Nesting nesting(in);
  if (in.Peek() == '(') {
    std::vector<Literal> elements;
    in.List('(', ')', [&] { elements.push_back(ParseShapedLiteral(in)); });
    return Literal::Tuple(std::move(elements));
  }
  const size_t start = in.offset();
  ConstantValue constant = ParseConstant(in, ParseShape(in));
  if (constant.elided)
    in.Fail(start, "the literal's values are left out",
            "print the module with its large constants");
  return std::move(constant.literal);
}

}  // namespace tilewright
