#include "hlo/mlir/bytecode/attributes.h"

#include <bit>
#include <initializer_list>
#include <utility>

#include "hlo/mlir/elements.h"
#include "xla/float_formats.h"

namespace tilewright::mlir {
namespace {

using Kind = Attribute::Kind;

// The codes of each dialect's attributes.
// clang-format off
enum class Vhlo : uint64_t {
  kArray = 1, kBoolean, kDirection, kComparison, kApiVersion, kDictionary, kFft, kFloat, kInteger,
  kAlias, kPrecision, kRngAlgorithm, kDistribution, kString, kTensor, kTranspose, kType, kBounds,
  kAccuracyMode, kAccuracy
};
enum class Builtin : uint64_t {
  kArray, kDictionary, kString, kSymbol = 4, kUnit = 7, kInteger, kFloat, kCallSite, kFileLine,
  kFused, kFusedWithMetadata, kNamed, kFileRange = 22
};
enum class Shardy : uint64_t {
  kManualAxes, kMeshAxis, kMesh, kSubAxis, kAxis, kDimension, kSharding, kShardings,
  kUnreducedSharding = 15, kUnreducedShardings
};
// clang-format on

Attribute Integer(int64_t value, absl::string_view type = "i64") {
  return {.kind = Kind::kInteger, .integer = value, .text = type};
}

Attribute Integers(Dims values) { return {.kind = Kind::kIntegers, .integers = std::move(values)}; }

Attribute Dictionary(NamedAttributes entries) {
  return {.kind = Kind::kDictionary, .entries = std::move(entries)};
}

Attribute Choice(Cursor& in, std::initializer_list<absl::string_view> words) {
  const uint64_t index = in.Number();
  if (!in.CheckIndex(index, words.size(), "enumerator")) return {};
  return {.kind = Kind::kWord, .text = words.begin()[index]};
}

Attribute Double(Cursor& in) {
  return {.kind = Kind::kFloat, .real = std::bit_cast<double>(in.SignedNumber()), .text = "f64"};
}

}  // namespace

AttributeTable::AttributeTable(const Tables& tables, TypeTable& types, Program& program)
    : tables_(tables), types_(types), program_(program), missing_(program.Keep(Attribute())) {
  rows_.resize(tables.attributes().size());
  for (Attribute*& row : rows_) row = &program.Keep(Attribute());
  for (size_t i = 0; i < rows_.size(); ++i) {
    auto [dialect, bytes] = tables.attributes()[i];
    if (dialect == "vhlo") *rows_[i] = DecodeVhlo(bytes);
    if (dialect == "builtin") *rows_[i] = DecodeBuiltin(bytes);
    if (dialect == "sdy") *rows_[i] = DecodeShardy(bytes);
  }
}

const Attribute* AttributeTable::Row(Cursor& in, uint64_t index) const {
  return in.CheckIndex(index, rows_.size(), "attribute") ? rows_[index] : &missing_;
}

const Attribute* AttributeTable::Read(Cursor& in) const { return Row(in, in.Number()); }

const Attribute* AttributeTable::ReadOptional(Cursor& in) const {
  const auto [index, is_present] = in.FlaggedNumber();
  return is_present ? Row(in, index) : nullptr;
}

Attribute AttributeTable::DecodeVhlo(Cursor& in) {
  switch (static_cast<Vhlo>(in.Number())) {
    case Vhlo::kArray:
      return DecodeList(in);
    case Vhlo::kBoolean:
      return Integer(in.Number() != 0, "i1");
    case Vhlo::kDirection:
      return Choice(in, {"EQ", "NE", "GE", "GT", "LE", "LT"});
    case Vhlo::kComparison:
      return Choice(in, {"NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"});
    case Vhlo::kApiVersion:
      return Integer(static_cast<int64_t>(in.Number()), "i32");
    case Vhlo::kDictionary:
      return DecodeDictionary(in);
    case Vhlo::kFft:
      return Choice(in, {"FFT", "IFFT", "RFFT", "IRFFT"});
    case Vhlo::kFloat:
    case Vhlo::kInteger:
      return DecodeNumber(in);
    case Vhlo::kAlias:
      return DecodeAlias(in);
    case Vhlo::kPrecision:
      return Choice(in, {"DEFAULT", "HIGH", "HIGHEST"});
    case Vhlo::kRngAlgorithm:
      return Choice(in, {"DEFAULT", "THREE_FRY", "PHILOX"});
    case Vhlo::kDistribution:
      return Choice(in, {"", "UNIFORM", "NORMAL"});
    case Vhlo::kString:
      return DecodeString(in);
    case Vhlo::kTensor:
      return DecodeTensor(in);
    case Vhlo::kTranspose:
      return Choice(in, {"", "NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"});
    case Vhlo::kType:
      return {.kind = Kind::kWord, .text = types_.Spelling(in)};
    case Vhlo::kAccuracyMode:
      return Choice(in, {"DEFAULT", "HIGHEST", "TOLERANCE"});
    case Vhlo::kAccuracy:
      return DecodeAccuracy(in);
    default:
      return {};
  }
}

Attribute AttributeTable::DecodeBuiltin(Cursor& in) {
  switch (const auto code = static_cast<Builtin>(in.Number())) {
    case Builtin::kArray:
      return DecodeList(in);
    case Builtin::kDictionary:
      return DecodeDictionary(in);
    case Builtin::kString:
      return DecodeString(in);
    case Builtin::kSymbol:
      return {.kind = Kind::kWord, .text = TextOf(in)};
    case Builtin::kUnit:
      return Integer(1, "i1");
    case Builtin::kInteger:
    case Builtin::kFloat:
      return DecodeNumber(in);
    case Builtin::kCallSite:
    case Builtin::kNamed:
      return {.kind = code == Builtin::kNamed ? Kind::kNamed : Kind::kCallSite,
              .items = {Read(in), Read(in)}};
    case Builtin::kFileLine:
    case Builtin::kFileRange:
      return DecodeFileRange(in, code == Builtin::kFileRange);
    case Builtin::kFused:
    case Builtin::kFusedWithMetadata:
      return DecodeList(in, Kind::kFused);
    default:
      return {};
  }
}

Attribute AttributeTable::DecodeShardy(Cursor& in) {
  switch (const auto code = static_cast<Shardy>(in.Number())) {
    case Shardy::kManualAxes:
    case Shardy::kShardings:
    case Shardy::kUnreducedShardings:
      return DecodeList(in);
    case Shardy::kMeshAxis:
      return Dictionary(
          {{"name", Keep(DecodeString(in))}, {"size", Keep(Integer(in.SignedNumber()))}});
    case Shardy::kMesh:
      return Dictionary(
          {{"axes", Keep(DecodeList(in))}, {"device_ids", Keep(Integers(in.SignedNumbers()))}});
    case Shardy::kSubAxis:
      return Integers({in.SignedNumber(), in.SignedNumber()});
    case Shardy::kAxis: {
      Attribute axis = Dictionary({{"name", Keep(DecodeString(in))}});
      if (const Attribute* part = ReadOptional(in)) axis.entries.push_back({"part", part});
      return axis;
    }
    case Shardy::kDimension:
      return Dictionary(
          {{"axes", Keep(DecodeList(in))}, {"is_closed", Keep(Integer(in.Byte(), "i1"))}});
    case Shardy::kSharding:
    case Shardy::kUnreducedSharding: {
      Attribute sharding = Dictionary({{"mesh", Read(in)},
                                       {"dimensions", Keep(DecodeList(in))},
                                       {"replicated", Keep(DecodeList(in))}});
      if (code == Shardy::kUnreducedSharding)
        sharding.entries.push_back({"unreduced", Keep(DecodeList(in))});
      return sharding;
    }
    default:
      return {};
  }
}

Attribute AttributeTable::DecodeNumber(Cursor& in) {
  const absl::string_view spelling = types_.Spelling(in);
  const std::optional<ElementType> type = ScalarTypeSpelt(spelling);
  if (!type) return {};
  const uint64_t bits = Extended(*type, BitWidth(*type) <= 8 ? in.Byte() : in.SignedNumber());
  if (!IsFloat(*type)) return Integer(static_cast<int64_t>(bits), spelling);
  return {.kind = Kind::kFloat, .real = DecodeFloat(*type, bits), .text = spelling};
}

Attribute AttributeTable::DecodeTensor(Cursor& in) {
  Tensor& tensor = program_.Keep(Tensor{types_.ValueType(in), std::nullopt});
  const absl::string_view bytes = in.Bytes(in.Number());
  if (in.ok() && tensor.shape.is_array() && tensor.shape.is_static())
    tensor.values = ElementsFromBytes(tensor.shape, bytes);
  if (!tensor.values) in.FailDamaged("the values of a tensor do not suit its type");
  return {.kind = Kind::kTensor, .tensor = &tensor};
}

Attribute AttributeTable::DecodeAlias(Cursor& in) {
  return Dictionary({{"output_tuple_indices", Keep(Integers(in.SignedNumbers()))},
                     {"operand_index", Keep(Integer(in.SignedNumber()))},
                     {"operand_tuple_indices", Keep(Integers(in.SignedNumbers()))}});
}

Attribute AttributeTable::DecodeAccuracy(Cursor& in) {
  return Dictionary({{"atol", Keep(Double(in))},
                     {"rtol", Keep(Double(in))},
                     {"ulps", Keep(Integer(in.SignedNumber()))},
                     {"mode", Read(in)}});
}

Attribute AttributeTable::DecodeFileRange(Cursor& in, bool is_counted) const {
  const Attribute* file = Read(in);
  Dims given(is_counted ? in.Count() : 2);
  for (int64_t& number : given) number = static_cast<int64_t>(in.Number());
  if (given.size() < 2) given.resize(2);
  return {.kind = Kind::kFileRange,
          .integers = {given[0], given[1], given[given.size() > 3 ? 2 : 0], given.back()},
          .items = {file}};
}

Attribute AttributeTable::DecodeList(Cursor& in, Kind kind) const {
  Attribute list = {.kind = kind};
  in.Each([&] { list.items.push_back(Read(in)); });
  return list;
}

Attribute AttributeTable::DecodeDictionary(Cursor& in) const {
  NamedAttributes entries;
  in.Each([&] { entries.push_back({TextOf(in), Read(in)}); });
  return Dictionary(std::move(entries));
}

Attribute AttributeTable::DecodeString(Cursor& in) const {
  return {.kind = Kind::kString, .text = tables_.String(in)};
}

// Of a string attribute, which may not have been decoded yet.
absl::string_view AttributeTable::TextOf(Cursor& in) const {
  const uint64_t index = in.Number();
  if (!in.CheckIndex(index, rows_.size(), "attribute")) return "";
  auto [dialect, bytes] = tables_.attributes()[index];
  const uint64_t code = bytes.Number();
  if (dialect == "vhlo" ? Vhlo{code} != Vhlo::kString : Builtin{code} != Builtin::kString)
    in.FailDamaged("a name is no string");
  return tables_.String(bytes);
}

}  // namespace tilewright::mlir
