#include "hlo/mlir/to_hlo/attribute_reader.h"

#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace tilewright::mlir {
namespace {

using Kind = Attribute::Kind;

// One value may stand for so many, which is more than any list of dimensions or devices has.
constexpr int64_t kMostRepeated = 1 << 12;

std::optional<Dims> ElementsOf(const Tensor& tensor) {
  const ElementType type = tensor.shape.type();
  if (!tensor.values || (!IsInteger(type) && type != ElementType::kPred)) return std::nullopt;
  const bool is_repeated = tensor.values->shape().rank() == 0;
  if (is_repeated && tensor.shape.element_count() > kMostRepeated) return std::nullopt;
  Dims elements(tensor.shape.element_count());
  for (int64_t i = 0; i < std::ssize(elements); ++i)
    elements[i] = tensor.values->GetInteger(is_repeated ? 0 : i);
  return elements;
}

bool AppendIntegers(const Attribute& attribute, int levels, Dims& all) {
  if (attribute.kind == Kind::kInteger) all.push_back(attribute.integer);
  if (attribute.kind != Kind::kList || levels == 0) return attribute.kind == Kind::kInteger;
  for (const Attribute* item : attribute.items) {
    if (!AppendIntegers(*item, levels - 1, all) || std::ssize(all) > kMostRepeated) return false;
  }
  return true;
}

bool AppendPrinted(const Attribute& attribute, int levels, std::string& out) {
  constexpr size_t kLongest = 1 << 20;
  if (levels == 0 || out.size() > kLongest) return false;
  const char* separator = "";
  switch (attribute.kind) {
    case Kind::kInteger:
      out += attribute.text != "i1"   ? absl::StrCat(attribute.integer, " : ", attribute.text)
             : attribute.integer != 0 ? "true"
                                      : "false";
      return true;
    case Kind::kFloat:
      absl::StrAppendFormat(&out, "%.17e : %s", attribute.real, attribute.text);
      return true;
    case Kind::kString:
    case Kind::kWord:
      absl::StrAppend(&out, "\"", absl::CEscape(attribute.text), "\"");
      return true;
    case Kind::kList:
      out += '[';
      for (const Attribute* item : attribute.items) {
        out += std::exchange(separator, ", ");
        if (!AppendPrinted(*item, levels - 1, out)) return false;
      }
      out += ']';
      return true;
    case Kind::kDictionary:
      out += '{';
      for (const auto& [name, value] : attribute.entries) {
        absl::StrAppend(&out, std::exchange(separator, ", "), name, " = ");
        if (!AppendPrinted(*value, levels - 1, out)) return false;
      }
      out += '}';
      return true;
    default: {
      const std::optional<Dims> integers = IntegersIn(attribute);
      out += integers ? absl::StrCat("[", absl::StrJoin(*integers, ", "), "]") : "unit";
      return true;
    }
  }
}

}  // namespace

std::optional<Dims> IntegersIn(const Attribute& attribute) {
  if (attribute.kind == Kind::kIntegers) return attribute.integers;
  if (attribute.kind == Kind::kTensor) return ElementsOf(*attribute.tensor);
  Dims all;
  return AppendIntegers(attribute, 2, all) ? std::optional(all) : std::nullopt;
}

std::optional<std::string> Print(const Attribute& attribute) {
  constexpr int kMostLevels = 16;
  std::string printed;
  return AppendPrinted(attribute, kMostLevels, printed) ? std::optional(printed) : std::nullopt;
}

void AttributeReader::Fail(absl::string_view name, absl::string_view complaint) {
  if (fault_.empty()) fault_ = absl::StrCat("the attribute ", name, " ", complaint);
}

const Attribute* AttributeReader::Find(absl::string_view name) const {
  if (op_ != nullptr) return op_->Find(name);
  return dictionary_ != nullptr ? dictionary_->Find(name) : nullptr;
}

int64_t AttributeReader::Integer(absl::string_view name) {
  if (Find(name) == nullptr) Fail(name, "is missing");
  return Integer(name, 0);
}

int64_t AttributeReader::Integer(absl::string_view name, int64_t otherwise) {
  if (Find(name) == nullptr) return otherwise;
  const Dims integers = Integers(name);
  if (integers.size() == 1) return integers[0];
  Fail(name, "must be one integer");
  return otherwise;
}

double AttributeReader::Real(absl::string_view name) {
  const Attribute* attribute = Find(name);
  if (attribute == nullptr) return 0;
  if (attribute->kind != Kind::kFloat) Fail(name, "must be a float");
  return attribute->real;
}

absl::string_view AttributeReader::Text(absl::string_view name) {
  const Attribute* attribute = Find(name);
  if (attribute == nullptr) return "";
  if (attribute->kind == Kind::kString || attribute->kind == Kind::kWord) return attribute->text;
  Fail(name, "must be a string or a name");
  return "";
}

Dims AttributeReader::Integers(absl::string_view name) {
  const Attribute* attribute = Find(name);
  if (attribute == nullptr) return {};
  std::optional<Dims> integers = IntegersIn(*attribute);
  if (!integers) Fail(name, "must hold integers");
  return std::move(integers).value_or(Dims());
}

Dims AttributeReader::Integers(absl::string_view name, size_t count, int64_t otherwise) {
  Dims integers = Integers(name);
  if (!integers.empty() && integers.size() != count)
    Fail(name, absl::StrCat("must hold ", count, " integers, not ", integers.size()));
  integers.resize(count, otherwise);
  return integers;
}

std::vector<Dims> AttributeReader::Rows(absl::string_view name) {
  const Dims all = Integers(name);
  if (all.empty()) return {};
  const Tensor* matrix = Find(name)->tensor;
  if (matrix == nullptr || matrix->shape.rank() != 2) {
    Fail(name, "must be a matrix");
    return {};
  }
  std::vector<Dims> rows;
  for (const int64_t* row = all.begin(); row != all.end(); row += matrix->shape.dim(1))
    rows.emplace_back(row, row + matrix->shape.dim(1));
  return rows;
}

absl::Span<const Attribute* const> AttributeReader::Items(absl::string_view name) {
  const Attribute* attribute = Find(name);
  if (attribute == nullptr) return {};
  if (attribute->kind == Kind::kList) return attribute->items;
  Fail(name, "must be a list");
  return {};
}

}  // namespace tilewright::mlir
