#include "hlo/mlir/bytecode/types.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "hlo/mlir/elements.h"
#include "xla/limit_table.h"

namespace tilewright::mlir {
namespace {

// By their codes.
// clang-format off
constexpr absl::string_view kVhloScalars[] = {
    "i1", "", "bf16", "f16", "f32", "f64", "f8E4M3FN", "f8E5M2", "", "index",
    "i4", "i8", "i16", "i32", "i64", "ui4", "ui8", "ui16", "ui32", "ui64",
    "", "", "", "", "", "", "", "f8E4M3FNUZ", "f8E5M2FNUZ", "f8E4M3B11FNUZ",
    "", "i2", "ui2", "", "tf32", "f8E4M3", "f8E3M4", "f4E2M1FN", "f6E2M3FN", "f6E3M2FN",
    "f8E8M0FNU"};
// clang-format on
constexpr absl::string_view kBuiltinScalars[] = {"", "index", "", "bf16", "f16", "f32", "f64"};

constexpr uint64_t kVhloComplex = 1;
constexpr uint64_t kVhloTensor = 20;
constexpr uint64_t kVhloBoundedTensor = 21;
constexpr uint64_t kVhloToken = 22;
constexpr uint64_t kVhloTuple = 23;
constexpr uint64_t kVhloBounds = 18;  // An attribute.
constexpr uint64_t kBuiltinInteger = 0;
constexpr uint64_t kBuiltinComplex = 9;
constexpr uint64_t kBuiltinTensor = 13;

absl::string_view BuiltinInteger(uint64_t width_and_sign) {
  constexpr uint64_t kUnsigned = 2;
  const std::string wanted =
      absl::StrCat((width_and_sign & 3) == kUnsigned ? "ui" : "i", width_and_sign >> 2);
  const auto* found = std::ranges::find(kVhloScalars, wanted);
  return found == std::end(kVhloScalars) ? "" : *found;
}

absl::string_view SpellingOf(Tables::Entry type) {
  if (type.dialect != "vhlo" && type.dialect != "builtin") return "";
  const uint64_t code = type.bytes.Number();
  if (type.dialect == "vhlo") return code < std::size(kVhloScalars) ? kVhloScalars[code] : "";
  if (code == kBuiltinInteger) return BuiltinInteger(type.bytes.Number());
  return code < std::size(kBuiltinScalars) ? kBuiltinScalars[code] : "";
}

void FailUnsupported(Cursor& type, absl::string_view dialect) {
  const bool is_portable = dialect == "vhlo";
  type.Fail(absl::StatusCode::kUnimplemented,
            is_portable
                ? "this type is not supported: it is quantized, has no rank, or is no tensor"
                : "this type is not one of portable StableHLO",
            is_portable ? "use tensors of plain integers and floats, with fixed sizes"
                        : kWritePortableBytecode);
}

}  // namespace

TypeTable::TypeTable(const Tables& tables, const Limits& limits, Program& program)
    : tables_(tables), limits_(limits), program_(program), decoded_(tables.types().size()) {}

std::optional<Tables::Entry> TypeTable::Row(Cursor& in) const {
  const uint64_t index = in.Number();
  if (!in.CheckIndex(index, decoded_.size(), "type")) return std::nullopt;
  return tables_.types()[index];
}

absl::string_view TypeTable::Spelling(Cursor& in) const {
  const std::optional<Tables::Entry> type = Row(in);
  return type ? SpellingOf(*type) : "";
}

const Shape& TypeTable::ValueType(Cursor& in, uint64_t index) {
  const Shape* shape = Decode(in, index, 0).shape;
  return in.ok() ? *shape : program_.Keep(Shape());
}

TypeTable::Decoded TypeTable::Decode(Cursor& in, uint64_t index, int64_t depth) {
  if (!in.CheckIndex(index, decoded_.size(), "type")) return {};
  Decoded& decoded = decoded_[index];
  if (decoded.shape != nullptr) return decoded;
  auto [dialect, bytes] = tables_.types()[index];
  const uint64_t code = bytes.Number();
  const bool is_vhlo = dialect == "vhlo";
  if (is_vhlo && code == kVhloTuple) return decoded = DecodeTuple(bytes, depth);
  if (is_vhlo && code == kVhloToken) return decoded = {&program_.Keep(Shape::Token())};
  if (is_vhlo ? code == kVhloTensor || code == kVhloBoundedTensor
              : dialect == "builtin" && code == kBuiltinTensor)
    return decoded = {&program_.Keep(DecodeTensor(bytes, code == kVhloBoundedTensor))};
  FailUnsupported(bytes, dialect);
  return {};
}

TypeTable::Decoded TypeTable::DecodeTuple(Cursor& in, int64_t depth) {
  constexpr absl::StatusCode kTooLarge = absl::StatusCode::kResourceExhausted;
  if (depth >= limits_.nesting) {
    in.Fail(kTooLarge,
            absl::StrCat("tuples nest deeper than ", NameLimit(limits_, &Limits::nesting)),
            "flatten the tuples, or raise the limit");
  }
  Shape tuple;
  int64_t parts = 1;
  in.Each([&] {
    const Decoded element = Decode(in, in.Number(), depth + 1);
    parts += element.parts;
    tuple_parts_left_ -= element.parts;
    if (tuple_parts_left_ < 0)
      in.Fail(kTooLarge, "the tuples are far larger than the module", "flatten the tuples");
    if (in.ok()) tuple.elements().push_back(*element.shape);
  });
  return {&program_.Keep(std::move(tuple)), parts};
}

Shape TypeTable::DecodeTensor(Cursor& in, bool has_bounds) const {
  const Dims bounds = has_bounds ? DecodeBounds(in) : Dims();
  const Dims written = in.SignedNumbers();
  Dims sizes = written;
  for (size_t d = 0; d < std::min(sizes.size(), bounds.size()); ++d) {
    if (sizes[d] == Shape::kUnbounded) sizes[d] = bounds[d];
  }
  if (std::ranges::count(sizes, Shape::kUnbounded) > 0) {
    in.Fail(absl::StatusCode::kUnimplemented, "a tensor has a dimension of unknown size",
            kExportFixedSizes);
  }
  Shape shape(DecodeElementType(in), sizes);
  if (const absl::Status valid = ValidateShape(shape); !valid.ok())
    in.Fail(absl::StatusCode::kInvalidArgument, valid.message(), "correct the type");
  for (int64_t d = 0; in.ok() && d < shape.rank(); ++d)
    shape.set_dynamic(d, written[d] != sizes[d]);
  return shape;
}

Dims TypeTable::DecodeBounds(Cursor& in) const {
  const uint64_t index = in.Number();
  if (!in.CheckIndex(index, tables_.attributes().size(), "attribute")) return {};
  auto [dialect, bytes] = tables_.attributes()[index];
  return dialect == "vhlo" && bytes.Number() == kVhloBounds ? bytes.SignedNumbers() : Dims();
}

ElementType TypeTable::DecodeElementType(Cursor& in) const {
  std::optional<Tables::Entry> row = Row(in);
  if (!row) return ElementType::kF32;
  std::optional<ElementType> type = ScalarTypeSpelt(SpellingOf(*row));
  if (!type && row->bytes.Number() == (row->dialect == "vhlo" ? kVhloComplex : kBuiltinComplex))
    type = ComplexOf(ScalarTypeSpelt(Spelling(row->bytes)).value_or(ElementType::kPred));
  if (!type) FailUnsupported(row->bytes, row->dialect);
  return type.value_or(ElementType::kF32);
}

}  // namespace tilewright::mlir
