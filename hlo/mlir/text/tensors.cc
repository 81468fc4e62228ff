#include "hlo/mlir/text/tensors.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "hlo/mlir/elements.h"
#include "xla/float_formats.h"

namespace tilewright::mlir {
namespace {

// Reads the elements of an array in row-major order.
class ElementParser {
 public:
  ElementParser(Scanner& in, Literal& array)
      : in_(in),
        shape_(array.shape()),
        type_(RealPartType(shape_.type())),
        next_(array.mutable_bytes().data()) {}

  void Parse(int64_t dimension) {
    if (dimension == shape_.rank()) return ParseElement();
    const size_t start = in_.offset();
    int64_t count = 0;
    in_.List('[', ']', [&] {
      if (count++ == shape_.dim(dimension)) return FailLength(start, dimension);
      Parse(dimension + 1);
    });
    if (count != shape_.dim(dimension)) FailLength(start, dimension);
  }

 private:
  void FailLength(size_t start, int64_t dimension) {
    in_.Fail(start,
             absl::StrFormat("this list must have %d values, for dimension %d of %s",
                             shape_.dim(dimension), dimension, shape_.ToString()),
             "correct the values or the type");
  }

  void ParseElement() {
    if (!IsComplex(shape_.type())) return ParseNumber();
    in_.Expect('(');
    ParseNumber();
    in_.Expect(',');
    ParseNumber();
    in_.Expect(')');
  }

  void ParseNumber() {
    const uint64_t bits = Bits();
    std::memcpy(next_, &bits, ByteWidth(type_));
    next_ += ByteWidth(type_);
  }

  uint64_t Bits() {
    if (type_ == ElementType::kPred && absl::ascii_isalpha(in_.Peek())) return in_.Bool();
    const size_t start = in_.offset();
    const bool is_hexadecimal = in_.Consume("0x");
    if (IsFloat(type_) && !is_hexadecimal) return EncodeFloat(type_, in_.Double());
    const bool is_negative = !is_hexadecimal && in_.Consume('-');
    const absl::string_view text = in_.rest();
    uint64_t magnitude = 0;
    const auto [end, fault] =
        std::from_chars(text.begin(), text.end(), magnitude, is_hexadecimal ? 16 : 10);
    if (fault == std::errc::invalid_argument) {
      in_.FailExpecting("an integer");
      return 0;
    }
    in_.Skip(end - text.begin());
    // MLIR's integers have no sign, so 255 and -1 are the same i8.
    const int width = type_ == ElementType::kPred ? 1 : BitWidth(type_);
    const uint64_t most = is_negative ? uint64_t{1} << (width - 1) : ~uint64_t{0} >> (64 - width);
    if (fault != std::errc() || magnitude > most) {
      in_.Fail(start, absl::StrCat("the value is out of the range of ", Name(type_)),
               "correct it, or use a wider type");
    }
    return Extended(type_, is_negative ? -magnitude : magnitude);
  }

  Scanner& in_;
  const Shape& shape_;
  const ElementType type_;
  std::byte* next_;
};

}  // namespace

std::string ParseHexadecimal(Scanner& in) {
  const size_t start = in.offset();
  in.Expect("\"0x");
  const absl::string_view digits = in.rest().substr(0, in.rest().find('"'));
  if (digits.size() % 2 != 0 || !std::ranges::all_of(digits, absl::ascii_isxdigit))
    in.Fail(start, "the string is not hexadecimal", "write two digits for each byte");
  if (!in.ok()) return "";
  in.Skip(digits.size());
  in.Expect('"');
  return absl::HexStringToBytes(digits);
}

std::optional<Literal> ElementsOrFailure(Scanner& in, size_t offset, const Shape& shape,
                                         absl::string_view bytes) {
  std::optional<Literal> elements = ElementsFromBytes(shape, bytes);
  if (!elements) {
    in.Fail(offset, absl::StrCat(bytes.size(), " bytes are not the values of ", shape.ToString()),
            "correct the values or the type");
  }
  return elements;
}

std::optional<Literal> ParseElements(Scanner& in, const Shape& shape) {
  const size_t start = in.offset();
  if (in.Peek() == '"') return ElementsOrFailure(in, start, shape, ParseHexadecimal(in));
  if (shape.element_count() == 0) {
    in.Skip(std::min(in.rest().find('>'), in.rest().size()));
    return Literal(shape);
  }
  const bool is_listed = in.Peek() == '[';
  // Found here, so that a short text cannot claim a vast amount of memory.
  if (is_listed && std::cmp_greater(shape.element_count(), in.rest().size())) {
    in.Fail(start, absl::StrCat("there are too few values for ", shape.ToString()),
            "write every value, or a single one without brackets");
    return std::nullopt;
  }
  Literal elements = Literal::Uninitialized(is_listed ? shape : Shape(shape.type(), {}));
  ElementParser(in, elements).Parse(0);
  return elements;
}

}  // namespace tilewright::mlir
