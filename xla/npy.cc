#include "xla/npy.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "re2/re2.h"
#include "xla/literal_ops.h"
#include "xla/status.h"

namespace tilewright {
namespace {

constexpr absl::string_view kMagic = "\x93NUMPY";
constexpr size_t kHeaderAlignment = 64;

struct Header {
  Shape shape;
  bool untyped = false;
  bool big_endian = false;
  bool fortran_order = false;
};

absl::Status Damaged(absl::string_view place, absl::string_view cause) {
  return Error(absl::StatusCode::kInvalidArgument, place, cause,
               "write the file again with numpy.savez");
}

// "f4": NumPy's kind, and the size in bytes.
std::string TypeCode(ElementType type) {
  const char* kind = IsFloat(type)             ? "f"
                     : IsComplex(type)         ? "c"
                     : IsSignedInteger(type)   ? "i"
                     : IsUnsignedInteger(type) ? "u"
                                               : "b";
  return absl::StrCat(kind, ByteWidth(type));
}

std::optional<ElementType> TypeWithCode(absl::string_view code) {
  for (uint8_t i = 0; i < static_cast<uint8_t>(ElementType::kToken); ++i) {
    const auto type = static_cast<ElementType>(i);
    if (type == NumpyType(type) && TypeCode(type) == code) return type;
  }
  return std::nullopt;
}

// The header is a Python dictionary. `value` has one group.
std::optional<std::string> FindEntry(absl::string_view text, absl::string_view key,
                                     absl::string_view value) {
  std::string found;
  const RE2 pattern(absl::StrCat("['\"]", key, "['\"]\\s*:\\s*", value), RE2::Latin1);
  if (!RE2::PartialMatch({text.data(), text.size()}, pattern, &found)) return std::nullopt;
  return found;
}

std::optional<Dims> ParseDims(absl::string_view list) {
  Dims dims;
  for (absl::string_view size : absl::StrSplit(list, ',', absl::SkipWhitespace())) {
    size = absl::StripSuffix(absl::StripAsciiWhitespace(size), "L");  // As Python 2 wrote it.
    if (!absl::SimpleAtoi(size, &dims.emplace_back()) || dims.back() < 0) return std::nullopt;
  }
  return dims;
}

absl::StatusOr<Header> ParseHeader(absl::string_view text, absl::string_view place) {
  const std::optional<std::string> descr = FindEntry(text, "descr", R"((['"][^'"]{0,32}['"]|\[))");
  const std::optional<std::string> order = FindEntry(text, "fortran_order", "(True|False)");
  const std::optional<std::string> sizes = FindEntry(text, "shape", R"(\(([^)]*)\))");
  const std::optional<Dims> dims = sizes ? ParseDims(*sizes) : std::nullopt;
  if (!descr || !order || !dims) return Damaged(place, "the array's header is malformed");

  std::string code = descr->substr(1, descr->size() - 2);
  Header header;
  header.big_endian = absl::StartsWith(code, ">");
  header.fortran_order = order == "True";
  code.erase(0, code.find_first_not_of("<>|="));
  header.untyped = code == "V1" || code == "V2" || code == "f1";
  if (header.untyped) code[0] = 'u';
  const std::optional<ElementType> type = TypeWithCode(code);
  if (!type) {
    return Error(absl::StatusCode::kInvalidArgument, place,
                 absl::StrCat("the array's type, ", descr == "[" ? "a structure" : *descr,
                              ", is not one of HLO's"),
                 "save each argument as one plain array of numbers");
  }
  header.shape = Shape(*type, *dims);
  if (const absl::Status valid = ValidateShape(header.shape); !valid.ok()) {
    return Damaged(place, valid.message());
  }
  return header;
}

// Takes the header's text off the front of `bytes`.
absl::StatusOr<absl::string_view> TakeHeader(absl::string_view& bytes, absl::string_view place) {
  if (!absl::ConsumePrefix(&bytes, kMagic) || bytes.size() < 6) {
    return Damaged(place, "this is not an array in NumPy's format");
  }
  const int version = static_cast<uint8_t>(bytes[0]);
  if (version < 1 || version > 3) {
    return Damaged(place, absl::StrCat("version ", version, " of NumPy's format is unknown"));
  }
  const size_t length_bytes = version == 1 ? 2 : 4;
  size_t length = 0;
  std::memcpy(&length, &bytes[2], length_bytes);
  bytes.remove_prefix(2 + length_bytes);
  if (length > bytes.size()) return Damaged(place, "the array's header is cut short");
  const absl::string_view text = bytes.substr(0, length);
  bytes.remove_prefix(length);
  return text;
}

Literal ReadElements(const Header& header, absl::string_view data) {
  const ElementType type = header.shape.type();
  Dims order = Sequence(header.shape.rank());
  if (header.fortran_order) std::ranges::reverse(order);
  Literal array = Literal::Uninitialized(Shape(type, Pick(header.shape.dims(), order)));
  const absl::Span<char> bytes = array.mutable_data<char>();
  std::ranges::copy(data, bytes.begin());
  const size_t width = ByteWidth(RealPartType(type));
  for (size_t i = 0; header.big_endian && i < bytes.size(); i += width) {
    std::ranges::reverse(bytes.subspan(i, width));
  }
  if (type == ElementType::kPred) {
    for (char& byte : bytes) byte = byte != 0 ? 1 : 0;
  }
  return Transpose(array, order, 0);
}

}  // namespace

ElementType NumpyType(ElementType type) {
  if (type == ElementType::kBf16 || (IsFloat(type) && BitWidth(type) <= 8))
    return ElementType::kF32;
  if (!IsInteger(type) || BitWidth(type) >= 8) return type;
  return IsSignedInteger(type) ? ElementType::kS8 : ElementType::kU8;
}

std::string NumpyName(ElementType type) {
  if (type == ElementType::kPred) return "bool";
  const char* kind = IsFloat(type)           ? "float"
                     : IsComplex(type)       ? "complex"
                     : IsSignedInteger(type) ? "int"
                                             : "uint";
  return absl::StrCat(kind, BitWidth(NumpyType(type)));
}

absl::StatusOr<NpyArray> ParseNpy(absl::string_view bytes, absl::string_view place) {
  ASSIGN_OR_RETURN(const absl::string_view text, TakeHeader(bytes, place));
  ASSIGN_OR_RETURN(const Header header, ParseHeader(text, place));
  if (header.shape.byte_size() != std::ssize(bytes)) {
    return Damaged(place, absl::StrCat(header.shape.ToString(), " takes ", header.shape.byte_size(),
                                       " bytes, but there are ", bytes.size()));
  }
  return NpyArray{ReadElements(header, bytes), header.untyped};
}

std::string SerializeNpy(const Literal& array) {
  const Literal wide = Convert(array, NumpyType(array.shape().type()), 0);
  const Shape& shape = wide.shape();
  std::string text =
      absl::StrCat("{'descr': '", ByteWidth(shape.type()) == 1 ? "|" : "<", TypeCode(shape.type()),
                   "', 'fortran_order': False, 'shape': (", absl::StrJoin(shape.dims(), ", "),
                   shape.rank() == 1 ? "," : "", "), }");
  const size_t unpadded = kMagic.size() + 4 + text.size() + 1;
  text.append(-unpadded % kHeaderAlignment, ' ').push_back('\n');
  const std::string version_and_length = {1, 0, static_cast<char>(text.size() & 0xff),
                                          static_cast<char>(text.size() >> 8)};
  const absl::Span<const char> data = wide.data<char>();
  return absl::StrCat(kMagic, version_and_length, text,
                      absl::string_view(data.data(), data.size()));
}

}  // namespace tilewright
