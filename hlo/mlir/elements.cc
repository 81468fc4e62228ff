#include "hlo/mlir/elements.h"

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "xla/division.h"
#include "xla/literal_ops.h"

namespace tilewright::mlir {
namespace {

// Eight to a byte, the first in the lowest bit.
Literal UnpackPredicates(const Shape& shape, absl::string_view bytes) {
  Literal predicates = Literal::Uninitialized(shape);
  for (size_t i = 0; uint8_t& predicate : predicates.mutable_data<uint8_t>()) {
    predicate = bytes[i / 8] >> i % 8 & 1;
    ++i;
  }
  return predicates;
}

}  // namespace

std::optional<ElementType> ScalarTypeSpelt(absl::string_view spelling) {
  if (spelling == "i1") return ElementType::kPred;
  if (spelling == "index") return ElementType::kS64;
  const bool is_unsigned = absl::ConsumePrefix(&spelling, "ui");
  if (is_unsigned || absl::ConsumePrefix(&spelling, "si") || absl::ConsumePrefix(&spelling, "i"))
    return ElementTypeNamed(absl::StrCat(is_unsigned ? "u" : "s", spelling));
  const std::optional<ElementType> type = ElementTypeNamed(absl::AsciiStrToLower(spelling));
  return type && IsFloat(*type) ? type : std::nullopt;
}

std::optional<ElementType> ComplexOf(ElementType part) {
  if (part == ElementType::kF32) return ElementType::kC64;
  if (part == ElementType::kF64) return ElementType::kC128;
  return std::nullopt;
}

uint64_t Extended(ElementType type, uint64_t bits) {
  if (type == ElementType::kPred) return bits != 0;
  const int unused = 64 - BitWidth(type);
  return IsSignedInteger(type) ? static_cast<int64_t>(bits << unused) >> unused
                               : bits << unused >> unused;
}

std::optional<Literal> ElementsFromBytes(const Shape& shape, absl::string_view bytes) {
  const ElementType type = shape.type();
  const int64_t size = std::ssize(bytes);
  if (type == ElementType::kPred && size == CeilDivide(shape.element_count(), int64_t{8}))
    return UnpackPredicates(shape, bytes);
  if (size != shape.byte_size() && size != ByteWidth(type)) return std::nullopt;
  Literal elements = Literal::Uninitialized(size == shape.byte_size() ? shape : Shape(type, {}));
  std::ranges::copy(bytes, elements.mutable_data<char>().begin());
  FillSpareBits(elements);
  return elements;
}

}  // namespace tilewright::mlir
