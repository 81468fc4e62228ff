#include "hlo/mlir/text/custom_forms.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "hlo/mlir/text/shardy.h"
#include "hlo/mlir/to_hlo/rules.h"

namespace tilewright::mlir {
namespace {

using Declared = OpParser::Declared;

// The attribute that a custom form's `key =` gives, where the two differ. The first row that fits
// counts, and one without an op fits all. Values that stand alone have the keys in brackets.
struct Spelling {
  absl::string_view key;
  absl::string_view op;
  absl::string_view attribute;
};
constexpr Spelling kSpellings[] = {
    {"dims", "transpose", "permutation"},      {"dims", "reverse", "dimensions"},
    {"dims", "", "broadcast_dimensions"},      {"dim", "iota", "iota_dimension"},
    {"dim", "dynamic_iota", "iota_dimension"}, {"dim", "", "dimension"},
    {"sizes", "broadcast", "broadcast_sizes"}, {"sizes", "", "slice_sizes"},
    {"precision", "", "precision_config"},     {"low", "", "edge_padding_low"},
    {"high", "", "edge_padding_high"},         {"interior", "", "interior_padding"},
    {"stride", "", "window_strides"},          {"pad", "", "padding"},
    {"lhs_dilate", "", "lhs_dilation"},        {"rhs_dilate", "", "rhs_dilation"},
    {"reverse", "", "window_reversal"},        {"type", "fft", "fft_type"},
    {"length", "fft", "fft_length"},           {"algorithm", "", "rng_algorithm"},
    {"distribution", "", "rng_distribution"},  {"[symbol]", "call", "callee"},
    {"[symbol]", "", "call_target_name"},
};

// The ops whose forms do not go by the common pattern have a member each.
class Form {
 public:
  Form(OpParser& parser, Op& op)
      : parser_(parser), in_(parser.in()), attributes_(parser.attributes()), op_(op) {}

  Types Parse(int64_t result_count) {
    if (op_.name == "module") return Module();
    if (op_.name == "func") return Function();
    if (op_.name == "while") return While();
    if (op_.name == "reduce") return Reduce();
    if (op_.name == "return" || op_.name == "sdy.return") return Return();
    if (op_.name == "constant" || op_.name == "chlo.constant") return Constant();
    if (op_.name == "chlo.scan") return Scan();
    if (op_.name == "sdy.mesh") return Mesh();
    if (op_.name == "sdy.manual_computation") return ManualComputation();
    while (in_.ok() && !in_.Consume(':')) Item();
    return Signature(result_count);
  }

 private:
  void Set(absl::string_view name, const Attribute& value) {
    op_.attributes.push_back({name, &value});
  }
  void SetSpelt(absl::string_view key, const Attribute& value) {
    const auto* row = std::ranges::find_if(kSpellings, [&](const Spelling& spelling) {
      return spelling.key == key && (spelling.op.empty() || spelling.op == op_.name);
    });
    Set(row == std::end(kSpellings) ? key : row->attribute, value);
  }
  const Attribute& Integers() { return attributes_.Integers(in_.Integers('[', ']')); }
  void EntriesIfAny() {
    if (in_.Peek() == '{') attributes_.ParseEntries(op_.attributes);
  }
  void EntriesAfterKeyword() {
    if (in_.ConsumeWord("attributes")) attributes_.ParseEntries(op_.attributes);
  }

  // The common pattern is operands, `key = value` and a few bare values, with loose punctuation.
  void Item() {
    switch (in_.Peek()) {
      case '%':
        return op_.operands.push_back(parser_.ParseUse());
      case '(':
        if (in_.PeekPast(1) == '{') return parser_.ParseRegions(op_);
        [[fallthrough]];
      case ')':
      case ',':
        return in_.Skip(1);
      case '{':
        return attributes_.ParseEntries(op_.attributes);
      case '@':
        return SetSpelt("[symbol]", attributes_.Parse());
      case '"':
        return Set("name", attributes_.Parse());
      case '<':
        return Set("sharding", ParseSharding(attributes_));
      case '[':
        return op_.name == "slice" ? SliceRanges() : Set("index", Integers());
      default:
        if (in_.PeekWord().empty()) return in_.FailExpecting("':' and the op's types");
        const absl::string_view word = in_.Word();
        if (in_.Consume('=')) return Value(word);
        Set(op_.operands.empty() ? "comparison_direction" : "compare_type", attributes_.Word(word));
    }
  }

  void Value(absl::string_view key) {
    if (key == "batching_dims") return Pair("lhs_batching_dimensions", "rhs_batching_dimensions");
    if (key == "contracting_dims")
      return Pair("lhs_contracting_dimensions", "rhs_contracting_dimensions");
    if (key == "dim_numbers") return attributes_.ParseConvolutionLabels(op_.attributes);
    if (key == "algorithm" && in_.Peek() == '<') return attributes_.ParseBundle(op_.attributes);
    if (key == "format") return FloatFormat();
    if (key != "window") return SetSpelt(key, attributes_.Parse());
    in_.List('{', '}', [&] {
      const absl::string_view inner = in_.Key();
      SetSpelt(inner, attributes_.Parse());
    });
  }

  void Pair(absl::string_view left, absl::string_view right) {
    Set(left, Integers());
    in_.Expect('x');
    Set(right, Integers());
  }

  // `e5m10`.
  void FloatFormat() {
    in_.Expect('e');
    Set("exponent_bits", attributes_.Integer(in_.Integer()));
    in_.Expect('m');
    Set("mantissa_bits", attributes_.Integer(in_.Integer()));
  }

  void SliceRanges() {
    SliceBounds bounds;
    in_.List('[', ']', [&] {
      bounds.starts.push_back(in_.Integer());
      in_.Expect(':');
      bounds.limits.push_back(in_.Integer());
      bounds.strides.push_back(in_.Consume(':') ? in_.Integer() : 1);
    });
    Set("start_indices", attributes_.Integers(std::move(bounds.starts)));
    Set("limit_indices", attributes_.Integers(std::move(bounds.limits)));
    Set("strides", attributes_.Integers(std::move(bounds.strides)));
  }

  // A function type, or a list whose last types are those of the results.
  Types Signature(int64_t result_count) {
    if (in_.Peek() == '(') return parser_.ParseFunctionType(op_);
    Types types = parser_.types().ParseSeveral();
    if (in_.Consume("->")) return parser_.types().ParseGroup();
    types.erase(types.begin(), types.end() - std::min(result_count, std::ssize(types)));
    return types;
  }

  Types ColonAndFunctionType() {
    in_.Expect(':');
    return parser_.ParseFunctionType(op_);
  }

  Types Module() {
    if (in_.Peek() == '@') Set("sym_name", attributes_.Parse());
    EntriesAfterKeyword();
    op_.regions.push_back(parser_.ParseRegion());
    return {};
  }

  Types Function() {
    if (in_.Peek() != '@') Set("sym_visibility", attributes_.Word(in_.Word()));
    Set("sym_name", attributes_.Word(attributes_.ParseSymbol()));
    const std::vector<Declared> arguments = parser_.ParseArguments();
    const Attribute& none = attributes_.Dictionary({});
    std::vector<const Attribute*> annotations;
    annotations.reserve(arguments.size());
    for (const Declared& argument : arguments)
      annotations.push_back(argument.attributes != nullptr ? argument.attributes : &none);
    Set("arg_attrs", attributes_.List(std::exchange(annotations, {})));

    const size_t arrow = in_.offset();
    Types results;
    if (in_.Consume("->") && in_.Peek() == '(') {
      in_.List('(', ')', [&] {
        results.push_back(&parser_.types().Parse());
        annotations.push_back(in_.Peek() == '{' ? &attributes_.Parse() : &none);
      });
    } else if (in_.offset() != arrow) {
      results.push_back(&parser_.types().Parse());
    }
    Set("res_attrs", attributes_.List(std::move(annotations)));
    EntriesAfterKeyword();
    const Region& body = op_.regions.emplace_back(parser_.ParseRegion(arguments));
    if (in_.ok() && !body.ops.empty() && body.ops.back().name == "return")
      parser_.CheckTypes(arrow, body.ops.back().operands, results);
    return {};
  }

  Types Return() {
    while (in_.Peek() == '%' || in_.Consume(',')) {
      if (in_.Peek() == '%') op_.operands.push_back(parser_.ParseUse());
    }
    EntriesIfAny();
    const size_t colon = in_.offset();
    if (in_.Consume(':')) parser_.CheckTypes(colon, op_.operands, parser_.types().ParseSeveral());
    return {};
  }

  Types Constant() {
    EntriesIfAny();
    const size_t start = in_.offset();
    const Attribute& value = attributes_.Parse();
    Set("value", value);
    if (value.tensor != nullptr) return {&value.tensor->shape};
    in_.Fail(start, "a constant needs its values", "write them as dense<...> : tensor<...>");
    return {};
  }

  Types While() {
    std::vector<Declared> arguments;
    in_.List('(', ')', [&] {
      arguments.push_back(parser_.ParseName());
      in_.Expect('=');
      op_.operands.push_back(parser_.ParseUse());
    });
    const size_t colon = in_.offset();
    Types types = in_.Consume(':') ? parser_.types().ParseSeveral() : Types();
    parser_.CheckTypes(colon, op_.operands, types);
    if (!in_.ok()) return {};
    for (size_t i = 0; i < types.size(); ++i) arguments[i].type = types[i];
    EntriesAfterKeyword();
    for (const absl::string_view keyword : {"cond", "do"}) {
      in_.Expect(keyword);
      op_.regions.push_back(parser_.ParseRegion(arguments));
    }
    return types;
  }

  Types Reduce() {
    ValueIds initial;
    do {
      in_.Expect('(');
      op_.operands.push_back(parser_.ParseUse());
      in_.Expect("init:");
      initial.push_back(parser_.ParseUse());
      in_.Expect(')');
    } while (in_.Consume(','));
    op_.operands.insert(op_.operands.end(), initial.begin(), initial.end());
    const absl::string_view applied = in_.ConsumeWord("applies") ? in_.Word() : "";
    in_.Expect("across");
    in_.Expect("dimensions");
    in_.Expect('=');
    Set("dimensions", Integers());
    EntriesIfAny();
    Types results = ColonAndFunctionType();
    if (!in_.ok()) return {};
    op_.regions.push_back(applied.empty() ? Reducer() : Applying(ShortName(applied), initial[0]));
    return results;
  }

  // Each pair of arguments serves one input.
  Region Reducer() {
    in_.Expect("reducer");
    std::vector<Declared> arguments;
    std::vector<Declared> seconds;
    while (in_.Consume('(')) {
      arguments.push_back(parser_.ParseArgument());
      in_.Expect(',');
      seconds.push_back(parser_.ParseArgument());
      in_.Expect(')');
    }
    arguments.insert(arguments.end(), seconds.begin(), seconds.end());
    return parser_.ParseRegion(arguments);
  }

  Region Applying(absl::string_view name, ValueId like) {
    Program& program = parser_.program();
    const auto value = [&] { return program.NewValue(program.TypeOf(like)); };
    Region region;
    region.first_value = program.value_count();
    region.arguments = {{value(), nullptr, op_.position}, {value(), nullptr, op_.position}};
    region.ops.resize(2);
    for (Op& inner : region.ops) inner.position = op_.position;
    region.ops[0].name = name;
    region.ops[0].operands = {region.arguments[0].value, region.arguments[1].value};
    region.ops[1].name = "return";
    region.ops[1].operands = region.ops[0].results = {value()};
    return region;
  }

  Types Scan() {
    parser_.ParseUses(op_);
    in_.Expect("inits");
    parser_.ParseUses(op_);
    Item();
    EntriesAfterKeyword();
    op_.regions.push_back(parser_.ParseRegion());
    return ColonAndFunctionType();
  }

  Types Mesh() {
    Set("sym_name", attributes_.Word(attributes_.ParseSymbol()));
    in_.Expect('=');
    Set("mesh", ParseMesh(attributes_));
    EntriesIfAny();
    return {};
  }

  Types ManualComputation() {
    parser_.ParseUses(op_);
    while (in_.ok() && in_.Peek() != '(') {
      const absl::string_view key = in_.Key();
      Set(key, key == "manual_axes" ? ParseAxisNames(attributes_) : ParseShardings(attributes_));
    }
    op_.regions.push_back(parser_.ParseRegion(parser_.ParseArguments()));
    EntriesIfAny();
    return ColonAndFunctionType();
  }

  OpParser& parser_;
  Scanner& in_;
  AttributeParser& attributes_;
  Op& op_;
};

}  // namespace

Types ParseCustomForm(OpParser& parser, Op& op, int64_t result_count) {
  Scanner& in = parser.in();
  const size_t start = in.offset();
  if (in.PeekWord().empty()) in.FailExpecting("an op");
  op.name = ShortName(in.Word());
  // Only its own dialect knows where an unknown op ends.
  if (const std::optional<Refusal> refusal = RefuseIfUnknown(op.name))
    in.FailUnsupported(start, refusal->cause, refusal->remedy);
  return Form(parser, op).Parse(result_count);
}

}  // namespace tilewright::mlir
