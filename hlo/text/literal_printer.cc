#include "hlo/text/literal_printer.h"

#include <charconv>
#include <cmath>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "xla/float_formats.h"

namespace tilewright {
namespace {

class ArrayPrinter {
 public:
  ArrayPrinter(const Literal& literal, std::string& out)
      : literal_(literal), shape_(literal.shape()), out_(out) {}

  void Print(int64_t dimension) {
    if (dimension == shape_.rank()) return PrintElement();
    const int64_t size = shape_.dim(dimension);
    const bool spaced = dimension + 1 < shape_.rank() && size > 0;
    out_ += spaced ? "{ " : "{";
    for (int64_t i = 0; i < size; ++i) {
      if (i > 0) out_ += ", ";
      Print(dimension + 1);
    }
    out_ += spaced ? " }" : "}";
  }

 private:
  void PrintElement() {
    const ElementType type = shape_.type();
    if (IsFloat(type)) return PrintFloat(type);
    if (IsComplex(type)) {
      out_ += '(';
      PrintFloat(RealPartType(type));
      out_ += ", ";
      PrintFloat(RealPartType(type));
      out_ += ')';
      return;
    }
    const int64_t value = literal_.GetInteger(position_++);
    if (type == ElementType::kPred && shape_.is_scalar()) {
      out_ += value != 0 ? "true" : "false";
    } else if (type == ElementType::kU64) {
      absl::StrAppend(&out_, static_cast<uint64_t>(value));
    } else {
      absl::StrAppend(&out_, value);
    }
  }

  void PrintFloat(ElementType type) {
    uint64_t bits = 0;
    std::memcpy(&bits, literal_.bytes().data() + position_++ * ByteWidth(type), ByteWidth(type));
    const double value = DecodeFloat(type, bits);
    AppendFloat(type, value, out_);
    if (!std::isnan(value) || !FormatOf(type).has_infinity()) return;
    const uint64_t quiet = uint64_t{1} << (FormatOf(type).mantissa_bits - 1);
    const uint64_t payload = bits & (2 * quiet - 1);
    if (payload != quiet) absl::StrAppend(&out_, "(0x", absl::Hex(payload), ")");
  }

  const Literal& literal_;
  const Shape& shape_;
  std::string& out_;
  int64_t position_ = 0;  // Counts each part of a complex number.
};

// XLA wants a pair of braces for each row even of an empty array, but rows can be countless.
bool HasCountlessRows(const Shape& shape) {
  constexpr int64_t kMostRows = 1 << 20;
  int64_t rows = 1;
  for (int64_t size : shape.dims()) {
    if (size == 0) return rows > kMostRows;
    rows *= size;
  }
  return false;
}

void AppendParts(const Literal& tuple, void (*append)(const Literal&, std::string&),
                 std::string& out) {
  out += '(';
  for (const Literal& element : tuple.elements()) {
    if (&element != tuple.elements().data()) out += ", ";
    append(element, out);
  }
  out += ')';
}

}  // namespace

void AppendLiteral(const Literal& literal, std::string& out) {
  if (literal.shape().is_tuple()) return AppendParts(literal, AppendLiteral, out);
  if (!literal.shape().is_array() || HasCountlessRows(literal.shape())) {
    out += "{}";
    return;
  }
  ArrayPrinter(literal, out).Print(0);
}

void AppendShapedLiteral(const Literal& literal, std::string& out) {
  if (literal.shape().is_tuple()) return AppendParts(literal, AppendShapedLiteral, out);
  absl::StrAppend(&out, literal.shape().ToString(/*with_layout=*/true), " ");
  AppendLiteral(literal, out);
}

void AppendFloat(ElementType type, double value, std::string& out) {
  if (value == 0 && std::signbit(value)) {
    out += "-0.0";  // XLA reads `-0` as the integer, which has no sign.
    return;
  }
  constexpr auto kGeneral = std::chars_format::general;
  char digits[32];
  char* end = nullptr;
  if (type == ElementType::kF32) {
    end = std::to_chars(digits, std::end(digits), static_cast<float>(value), kGeneral).ptr;
  } else if (type != ElementType::kF64) {
    end =
        std::to_chars(digits, std::end(digits), value, kGeneral, type == ElementType::kBf16 ? 4 : 5)
            .ptr;
  }
  // A reader rounds twice, first to double, which the shortest digits do not always survive.
  double read = 0;
  if (end != nullptr) std::from_chars(digits, end, read);
  if (end == nullptr || EncodeFloat(type, read) != EncodeFloat(type, value)) {
    end = std::to_chars(digits, std::end(digits), value, kGeneral).ptr;
  }
  out.append(digits, end);
}

}  // namespace tilewright
