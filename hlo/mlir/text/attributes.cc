#include "hlo/mlir/text/attributes.h"

#include <algorithm>
#include <charconv>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "hlo/mlir/elements.h"
#include "hlo/mlir/text/shardy.h"
#include "hlo/mlir/text/tensors.h"
#include "xla/float_formats.h"

namespace tilewright::mlir {
namespace {

using Kind = Attribute::Kind;

constexpr absl::string_view kBundles[] = {"gather",     "scatter",       "dot",
                                          "ragged_dot", "dot_algorithm", "channel_handle"};
constexpr absl::string_view kRecords[] = {"result_accuracy", "output_operand_alias"};

// The letters of one operand's labels, and the attributes that they give.
struct Labels {
  absl::string_view letters[2];
  absl::string_view names[2];
  absl::string_view spatial;
};
constexpr Labels kInputLabels = {
    {"b", "f"}, {"input_batch_dimension", "input_feature_dimension"}, "input_spatial_dimensions"};
constexpr Labels kKernelLabels = {
    {"i", "o"},
    {"kernel_input_feature_dimension", "kernel_output_feature_dimension"},
    "kernel_spatial_dimensions"};
constexpr Labels kOutputLabels = {{"b", "f"},
                                  {"output_batch_dimension", "output_feature_dimension"},
                                  "output_spatial_dimensions"};

void ParseLabels(AttributeParser& parser, const Labels& labels, NamedAttributes& entries) {
  Scanner& in = parser.in();
  std::vector<std::pair<int64_t, int64_t>> spatial;
  int64_t dimension = 0;
  in.List('[', ']', [&] {
    if (absl::ascii_isdigit(in.Peek())) {
      spatial.emplace_back(in.Integer(), dimension++);
    } else {
      entries.push_back({labels.names[in.Choice(labels.letters)], &parser.Integer(dimension++)});
    }
  });
  std::ranges::sort(spatial);
  Dims dimensions;
  for (const auto& [label, place] : spatial) dimensions.push_back(place);
  entries.push_back({labels.spatial, &parser.Integers(std::move(dimensions))});
}

}  // namespace

const Attribute& AttributeParser::Integer(int64_t value, absl::string_view type) {
  return program_.Keep(Attribute{.kind = Kind::kInteger, .integer = value, .text = type});
}

const Attribute& AttributeParser::Integers(Dims values) {
  return program_.Keep(Attribute{.kind = Kind::kIntegers, .integers = std::move(values)});
}

const Attribute& AttributeParser::Word(absl::string_view word) {
  return program_.Keep(Attribute{.kind = Kind::kWord, .text = word});
}

const Attribute& AttributeParser::String(absl::string_view text) {
  return program_.Keep(Attribute{.kind = Kind::kString, .text = text});
}

const Attribute& AttributeParser::List(std::vector<const Attribute*> items) {
  return program_.Keep(Attribute{.kind = Kind::kList, .items = std::move(items)});
}

const Attribute& AttributeParser::Dictionary(NamedAttributes entries) {
  return program_.Keep(Attribute{.kind = Kind::kDictionary, .entries = std::move(entries)});
}

const Attribute& AttributeParser::Parse() {
  const Scanner::Nesting nesting(in_);
  switch (in_.Peek()) {
    case '"':
      return String(ParseString());
    case '@':
      return Word(ParseSymbol());
    case '[':
      return ParseList('[', ']', [&]() -> const Attribute& { return Parse(); });
    case '{': {
      NamedAttributes entries;
      ParseEntries(entries);
      return Dictionary(std::move(entries));
    }
    case '#':
      return ParseOfDialect();
    case '(':
      types_.ParseGroup();
      in_.Expect("->");
      types_.ParseGroup();
      return program_.Keep(Attribute());
    default:
      return absl::ascii_isdigit(in_.Peek()) || in_.Peek() == '-' ? ParseNumber() : ParseKeyword();
  }
}

const Attribute& AttributeParser::ParseList(char open, char close,
                                            absl::FunctionRef<const Attribute&()> item) {
  std::vector<const Attribute*> items;
  in_.List(open, close, [&] { items.push_back(&item()); });
  return List(std::move(items));
}

const Attribute& AttributeParser::ParseNumber() {
  const bool is_hexadecimal = in_.Consume("0x");
  const absl::string_view text = in_.rest();
  const bool is_negative = in_.Peek() == '-';
  uint64_t magnitude = 0;
  const auto [end, fault] = std::from_chars(text.begin() + (is_negative ? 1 : 0), text.end(),
                                            magnitude, is_hexadecimal ? 16 : 10);
  Attribute number = {.kind = Kind::kInteger, .text = "i64"};
  if (fault == std::errc() && (end == text.end() || *end != '.')) {
    number.integer = static_cast<int64_t>(is_negative ? -magnitude : magnitude);
    in_.Skip(end - text.begin());
  } else {
    number = {.kind = Kind::kFloat, .real = in_.Double(), .text = "f64"};
  }
  // A colon may also open the op's own types.
  const size_t colon = in_.offset();
  if (in_.Consume(':') && ScalarTypeSpelt(in_.PeekWord())) {
    number.text = in_.Word();
  } else {
    in_.Rewind(colon);
  }
  const std::optional<ElementType> type = ScalarTypeSpelt(number.text);
  if (number.kind == Kind::kInteger && type && IsFloat(*type)) {
    number.kind = Kind::kFloat;
    number.real = is_hexadecimal ? DecodeFloat(*type, Extended(*type, magnitude))
                                 : static_cast<double>(number.integer);
  }
  return program_.Keep(std::move(number));
}

const Attribute& AttributeParser::ParseKeyword() {
  if (types_.AtType()) {
    types_.Parse();
    return program_.Keep(Attribute());
  }
  if (const Attribute* location = ParseLocationIfAny()) return *location;
  if (in_.PeekWord().empty()) in_.FailExpecting("an attribute");
  const absl::string_view word = in_.Word();
  if (word == "true" || word == "false" || word == "unit") return Integer(word != "false", "i1");
  if (word == "dense" || word == "dense_resource") return ParseDense(word != "dense");
  if (word != "array") return Word(word);
  in_.Expect('<');
  in_.Word();
  if (in_.Consume('>')) return Integers({});
  return ParseList(':', '>', [&]() -> const Attribute& { return Parse(); });
}

// The type comes after the values, and says how to read them.
const Attribute& AttributeParser::ParseDense(bool is_resource) {
  in_.Expect('<');
  const size_t values = in_.offset();
  in_.Skip(std::min(in_.rest().find('>'), in_.rest().size()));
  in_.Expect('>');
  in_.Expect(':');
  const size_t type = in_.offset();
  Tensor& tensor = program_.Keep(Tensor{types_.Parse(), std::nullopt});
  if (!tensor.shape.is_array() || !tensor.shape.is_static())
    in_.Fail(type, "a constant must be a tensor of fixed sizes", "correct the type");
  const size_t end = in_.offset();
  in_.Rewind(values);
  if (is_resource) {
    awaiting_resources_[in_.Peek() == '"' ? ParseString() : in_.Word()].push_back(&tensor);
  } else if (in_.ok()) {
    tensor.values = ParseElements(in_, tensor.shape);
  }
  in_.Expect('>');
  in_.Rewind(end);
  return program_.Keep(Attribute{.kind = Kind::kTensor, .tensor = &tensor});
}

const Attribute& AttributeParser::ParseOfDialect() {
  in_.Expect('#');
  const absl::string_view name = in_.Word();
  if (in_.Peek() != '<') return Alias(name);
  if (absl::StartsWith(name, "sdy")) {
    if (const Attribute* known = ParseShardyAttribute(*this, name)) return *known;
  }
  const size_t dot = name.find('.');
  const absl::string_view dialect = name.substr(0, dot);
  const absl::string_view mnemonic = dot == absl::string_view::npos ? "" : name.substr(dot + 1);
  const bool is_ours = dialect == "stablehlo" || dialect == "chlo" || dialect == "mhlo";
  Attribute attribute;
  if (is_ours && (mnemonic.empty() || mnemonic == "result_accuracy_mode")) {
    in_.Expect('<');
    if (mnemonic.empty()) in_.Word();
    attribute = {.kind = Kind::kWord, .text = in_.Word()};
    in_.Expect('>');
  } else if (is_ours && mnemonic == "conv") {
    attribute.kind = Kind::kBundle;
    in_.Expect('<');
    ParseConvolutionLabels(attribute.entries);
    in_.Expect('>');
  } else if (is_ours && std::ranges::count(kBundles, mnemonic) > 0) {
    attribute.kind = Kind::kBundle;
    ParseBundle(attribute.entries);
    for (NamedAttribute& entry : attribute.entries) {
      if (entry.name == "handle") entry.name = "channel_id";
    }
  } else if (is_ours && std::ranges::count(kRecords, mnemonic) > 0) {
    attribute.kind = Kind::kDictionary;
    ParseBundle(attribute.entries);
  } else {
    SkipAngled();
  }
  return program_.Keep(std::move(attribute));
}

void AttributeParser::SkipAngled() {
  int64_t depth = 0;
  do {
    if (in_.AtEnd()) return in_.FailExpecting("'>'");
    if (in_.Peek() == '"') {
      ParseString();
    } else if (!in_.Consume("->")) {
      depth += in_.Peek() == '<' ? 1 : in_.Peek() == '>' ? -1 : 0;
      in_.Skip(1);
    }
  } while (depth > 0);
}

void AttributeParser::ParseEntry(NamedAttributes& entries) {
  const absl::string_view name = in_.Peek() == '"' ? ParseString() : in_.Word();
  const Attribute& value = in_.Consume('=') ? Parse() : Integer(1, "i1");
  if (value.kind == Kind::kBundle) {
    entries.insert(entries.end(), value.entries.begin(), value.entries.end());
  } else {
    entries.push_back({name, &value});
  }
}

void AttributeParser::ParseEntries(NamedAttributes& entries) {
  in_.List('{', '}', [&] { ParseEntry(entries); });
}

void AttributeParser::ParseBundle(NamedAttributes& entries) {
  in_.List('<', '>', [&] {
    const absl::string_view name = in_.Key();
    entries.push_back({name, &Parse()});
  });
}

void AttributeParser::ParseConvolutionLabels(NamedAttributes& entries) {
  ParseLabels(*this, kInputLabels, entries);
  in_.Expect('x');
  ParseLabels(*this, kKernelLabels, entries);
  in_.Expect("->");
  ParseLabels(*this, kOutputLabels, entries);
}

absl::string_view AttributeParser::ParseString() {
  const absl::string_view escaped = in_.Quoted();
  if (!absl::StrContains(escaped, '\\')) return escaped;
  std::string text;
  for (size_t i = 0; i < escaped.size(); ++i) {
    const absl::string_view after = escaped.substr(i + 1, 2);
    if (escaped[i] != '\\') {
      text += escaped[i];
    } else if (after.size() == 2 && std::ranges::all_of(after, absl::ascii_isxdigit)) {
      text += absl::HexStringToBytes(after);
      i += 2;
    } else {
      text += after[0] == 'n' ? '\n' : after[0] == 't' ? '\t' : after[0];
      ++i;
    }
  }
  return program_.Keep(std::move(text));
}

absl::string_view AttributeParser::ParseSymbol() {
  in_.Expect('@');
  return in_.Peek() == '"' ? ParseString() : in_.Identifier();
}

const Attribute* AttributeParser::ParseLocationIfAny() {
  if (!in_.Consume("loc(")) return nullptr;
  const Attribute& location = ParseLocation();
  in_.Expect(')');
  return &location;
}

const Attribute& AttributeParser::ParseLocation() {
  if (in_.Consume('#')) return Alias(in_.Word());
  const Scanner::Nesting nesting(in_);
  Attribute location;
  if (in_.ConsumeWord("callsite")) {
    // A stack nests by its callers, and may be deeper than anything else.
    std::vector<const Attribute*> callees;
    do {
      in_.Expect('(');
      callees.push_back(&ParseLocation());
      in_.Expect("at");
    } while (in_.ConsumeWord("callsite"));
    const Attribute* stack = &ParseLocation();
    for (; !callees.empty(); callees.pop_back()) {
      in_.Expect(')');
      stack = &program_.Keep(Attribute{.kind = Kind::kCallSite, .items = {callees.back(), stack}});
    }
    return *stack;
  }
  if (in_.ConsumeWord("fused")) {
    if (in_.Peek() == '<') SkipAngled();
    location.kind = Kind::kFused;
    in_.List('[', ']', [&] { location.items.push_back(&ParseLocation()); });
  } else if (!in_.ConsumeWord("unknown")) {
    const Attribute& name = String(ParseString());
    if (in_.Consume(':')) return ParseFileRange(name);
    location = {.kind = Kind::kNamed, .items = {&name}};
    if (in_.Consume('(')) {
      location.items.push_back(&ParseLocation());
      in_.Expect(')');
    }
  }
  return program_.Keep(std::move(location));
}

const Attribute& AttributeParser::ParseFileRange(const Attribute& file) {
  const int64_t line = in_.Integer();
  const int64_t column = in_.Consume(':') ? in_.Integer() : 0;
  Dims numbers = {line, column, line, column};
  if (in_.ConsumeWord("to")) {
    if (in_.Peek() != ':') numbers[2] = in_.Integer();
    in_.Expect(':');
    numbers[3] = in_.Integer();
  }
  return program_.Keep(
      Attribute{.kind = Kind::kFileRange, .integers = std::move(numbers), .items = {&file}});
}

Attribute& AttributeParser::Alias(absl::string_view name) {
  Attribute*& alias = aliases_[name];
  if (alias == nullptr) alias = &program_.Keep(Attribute());
  return *alias;
}

void AttributeParser::ParseAlias() {
  in_.Expect('#');
  const absl::string_view name = in_.Key();
  const Attribute& value = Parse();
  Alias(name) = value;
}

void AttributeParser::ParseResources() {
  in_.Expect("{-#");
  while (in_.ok() && !in_.Consume("#-}")) {
    ParseResource();
    in_.Consume(',');
  }
}

// A name, and its bytes or a group of more resources.
void AttributeParser::ParseResource() {
  const Scanner::Nesting nesting(in_);
  const absl::string_view name = in_.Peek() == '"' ? ParseString() : in_.Word();
  in_.Expect(':');
  if (in_.Peek() == '{') return in_.List('{', '}', [&] { ParseResource(); });
  const auto awaiting = awaiting_resources_.extract(name);
  if (awaiting.empty()) {
    Parse();
    return;
  }
  constexpr size_t kBytesOfAlignment = 4;
  const size_t start = in_.offset();
  const std::string bytes = ParseHexadecimal(in_);
  const Literal* last = nullptr;
  for (Tensor* tensor : awaiting.mapped()) {
    tensor->values = last != nullptr && last->shape() == tensor->shape
                         ? *last
                         : ElementsOrFailure(in_, start, tensor->shape,
                                             absl::ClippedSubstr(bytes, kBytesOfAlignment));
    if (!tensor->values) return;
    last = &*tensor->values;
  }
}

}  // namespace tilewright::mlir
