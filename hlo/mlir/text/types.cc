#include "hlo/mlir/text/types.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "hlo/mlir/elements.h"

namespace tilewright::mlir {

bool TypeParser::AtType() const {
  const absl::string_view rest = in_.rest();
  return in_.Peek() == '!' || absl::StartsWith(rest, "tensor<") || absl::StartsWith(rest, "tuple<");
}

const Shape& TypeParser::Parse() {
  // Most of a module's text is a few types, spelt over and over.
  constexpr size_t kLongestRemembered = 64;
  const absl::string_view head = in_.rest().substr(0, kLongestRemembered);
  const absl::string_view spelling = head.substr(0, head.find('>') + 1);
  if (const auto known = by_spelling_.find(spelling); known != by_spelling_.end()) {
    in_.Skip(spelling.size());
    return *known->second;
  }
  const Scanner::Nesting nesting(in_);
  if (in_.Consume("!stablehlo.token") || in_.Consume("!mhlo.token"))
    return program_.Keep(Shape::Token());
  if (in_.ConsumeWord("tuple")) {
    Shape tuple;
    in_.List('<', '>', [&] { tuple.elements().push_back(Parse()); });
    return program_.Keep(std::move(tuple));
  }
  const Shape& tensor = program_.Keep(ParseTensor());
  if (std::ranges::count(spelling, '<') == 1) by_spelling_[spelling] = &tensor;
  return tensor;
}

Types TypeParser::ParseSeveral() {
  Types types;
  do {
    types.push_back(&Parse());
  } while (in_.Consume(','));
  return types;
}

Types TypeParser::ParseGroup() {
  if (in_.Peek() != '(') return {&Parse()};
  Types types;
  in_.List('(', ')', [&] { types.push_back(&Parse()); });
  return types;
}

Shape TypeParser::ParseTensor() {
  const size_t start = in_.offset();
  if (!in_.ConsumeWord("tensor")) in_.FailExpecting("a type, such as tensor<4xf32>");
  in_.Expect('<');
  Dims sizes;
  while (absl::ascii_isdigit(in_.Peek()) || in_.Peek() == '?' || in_.Peek() == '*') {
    sizes.push_back(in_.Consume('?') || in_.Consume('*') ? Shape::kUnbounded : in_.Integer());
    in_.Expect('x');
  }
  const ElementType type = ParseElementType();
  Dims bounded;
  if (in_.Consume(',')) ParseBounds(sizes, bounded);
  in_.Expect('>');
  if (std::ranges::count(sizes, Shape::kUnbounded) > 0)
    in_.FailUnsupported(start, "the tensor has a dimension of unknown size", kExportFixedSizes);
  Shape shape(type, sizes);
  if (const absl::Status valid = ValidateShape(shape); !valid.ok())
    in_.Fail(start, valid.message(), "correct the type");
  if (!in_.ok()) return {ElementType::kF32, {}};
  for (const int64_t dimension : bounded) shape.set_dynamic(dimension, true);
  return shape;
}

ElementType TypeParser::ParseElementType() {
  const size_t start = in_.offset();
  if (in_.Peek() == '!') {
    in_.FailUnsupported(start, "quantized element types are not supported",
                        "write integers and their scales as tensors of their own");
  }
  const bool is_complex = in_.ConsumeWord("complex");
  if (is_complex) in_.Expect('<');
  const absl::string_view spelling = in_.Word();
  if (is_complex) in_.Expect('>');
  std::optional<ElementType> type = ScalarTypeSpelt(spelling);
  if (type && is_complex) type = ComplexOf(*type);
  if (!type) {
    in_.Fail(start, absl::StrCat("unknown element type '", spelling, "'"),
             "use one of StableHLO's, such as f32, bf16, i32, ui8, i1 or complex<f32>");
  }
  return type.value_or(ElementType::kF32);
}

void TypeParser::ParseBounds(Dims& sizes, Dims& bounded) {
  const size_t start = in_.offset();
  in_.Expect("#stablehlo.bounds");
  Dims bounds;
  in_.List('<', '>',
           [&] { bounds.push_back(in_.Consume('?') ? Shape::kUnbounded : in_.Integer()); });
  if (bounds.size() != sizes.size())
    return in_.Fail(start, "the bounds do not suit the rank",
                    "give a bound or ? for each dimension");
  for (int64_t d = 0; d < std::ssize(sizes); ++d) {
    if (sizes[d] != Shape::kUnbounded) continue;
    sizes[d] = bounds[d];
    bounded.push_back(d);
  }
}

}  // namespace tilewright::mlir
