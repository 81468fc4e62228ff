#include "hlo/mlir/text/op_parser.h"

#include "absl/strings/str_cat.h"
#include "hlo/mlir/text/custom_forms.h"
#include "hlo/shape_inference.h"
#include "xla/limit_table.h"
#include "xla/status.h"

namespace tilewright::mlir {

OpParser::OpParser(absl::string_view text, const Limits& limits, Program& program)
    : in_(text, limits.nesting),
      positions_(text),
      limits_(limits),
      program_(program),
      attributes_(in_, program) {}

void OpParser::ParseFile() {
  while (!in_.AtEnd()) {
    if (in_.Peek() == '#') {
      attributes_.ParseAlias();
    } else if (in_.Peek() == '{') {
      attributes_.ParseResources();
    } else {
      program_.top.ops.push_back(ParseOp());
    }
  }
}

OpParser::Declared OpParser::ParseName() {
  const size_t offset = in_.offset();
  in_.Expect('%');
  return {in_.Identifier(), offset, positions_.At(offset)};
}

ValueId OpParser::ParseUse() {
  const size_t start = in_.offset();
  in_.Expect('%');
  const Declared use = {in_.Identifier(), start};
  const int64_t index = in_.Consume('#') ? in_.Integer() : 0;
  const auto found = names_.find(use.name);
  if (found == names_.end()) {
    in_.Fail(use.offset, absl::StrCat("%", use.name, " is not defined"),
             "define it before its first use");
  } else if (index < 0 || index >= found->second.count) {
    in_.Fail(use.offset, absl::StrCat("%", use.name, " has no result ", index),
             "count its results from 0");
  }
  return in_.ok() ? found->second.first + static_cast<ValueId>(index) : 0;
}

void OpParser::ParseUses(Op& op) {
  in_.List('(', ')', [&] { op.operands.push_back(ParseUse()); });
}

OpParser::Declared OpParser::ParseArgument() {
  Declared argument = ParseName();
  in_.Expect(':');
  argument.type = &types().Parse();
  argument.attributes = in_.Peek() == '{' ? &attributes_.Parse() : nullptr;
  argument.location = attributes_.ParseLocationIfAny();
  return argument;
}

std::vector<OpParser::Declared> OpParser::ParseArguments() {
  std::vector<Declared> arguments;
  in_.List('(', ')', [&] { arguments.push_back(ParseArgument()); });
  return arguments;
}

void OpParser::Define(const Declared& declared, Named values) {
  if (!names_.emplace(declared.name, values).second) {
    return in_.Fail(declared.offset, absl::StrCat("%", declared.name, " is defined twice"),
                    "rename one of the two");
  }
  open_names_.push_back(declared.name);
}

Region OpParser::ParseRegion(absl::Span<const Declared> arguments) {
  constexpr int64_t kLevelsOfAnyProgram = 2;  // The module and a function.
  Region region;
  if (++depth_ > limits_.call_depth + kLevelsOfAnyProgram) {
    in_.Fail(in_.offset(),
             absl::StrCat("regions nest deeper than ", NameLimit(limits_, &Limits::call_depth)),
             "flatten the program, or raise the limit", absl::StatusCode::kResourceExhausted);
  }
  in_.Expect('{');
  std::vector<Declared> of_block;
  if (in_.Consume('^')) {
    in_.Identifier();
    if (in_.Peek() == '(') arguments = of_block = ParseArguments();
    in_.Expect(':');
  }
  const size_t outer_names = open_names_.size();
  region.first_value = program_.value_count();
  for (const Declared& argument : arguments) {
    const ValueId value = program_.NewValue(*argument.type);
    Define(argument, {value, 1});
    region.arguments.push_back({value, argument.location, argument.position});
  }
  while (in_.ok() && !in_.Consume('}')) region.ops.push_back(ParseOp());
  for (; open_names_.size() > outer_names; open_names_.pop_back()) names_.erase(open_names_.back());
  --depth_;
  return region;
}

void OpParser::ParseRegions(Op& op) {
  in_.List('(', ')', [&] { op.regions.push_back(ParseRegion()); });
}

void OpParser::CheckTypes(size_t offset, absl::Span<const ValueId> values, const Types& types) {
  if (values.size() != types.size()) {
    in_.Fail(offset,
             absl::StrCat("there are ", types.size(), " types for ", values.size(), " values"),
             "write one type for each value");
  }
  for (size_t i = 0; in_.ok() && i < values.size(); ++i) {
    const Shape& actual = program_.TypeOf(values[i]);
    if (&actual == types[i] || SameBounds(actual, *types[i])) continue;
    in_.Fail(offset,
             absl::StrCat("value ", i, " is ", actual.ToString(), ", but its type here is ",
                          types[i]->ToString()),
             "correct the type, or use another value");
  }
}

Types OpParser::ParseFunctionType(const Op& op) {
  const size_t start = in_.offset();
  if (in_.Peek() != '(') in_.FailExpecting("'('");
  CheckTypes(start, op.operands, types().ParseGroup());
  in_.Expect("->");
  return types().ParseGroup();
}

Types OpParser::ParseGenericForm(Op& op) {
  op.name = ShortName(attributes_.ParseString());
  ParseUses(op);
  if (in_.Consume('<')) {
    attributes_.ParseEntries(op.attributes);
    in_.Expect('>');
  }
  if (in_.Peek() == '(') ParseRegions(op);
  if (in_.Peek() == '{') attributes_.ParseEntries(op.attributes);
  in_.Expect(':');
  return ParseFunctionType(op);
}

Op OpParser::ParseOp() {
  Op op;
  const size_t start = in_.offset();
  op.position = positions_.At(start);
  absl::InlinedVector<std::pair<Declared, int64_t>, 1> names;
  int64_t result_count = 0;
  if (in_.Peek() == '%') {
    do {
      const Declared name = ParseName();
      const int64_t count = in_.Consume(':') ? in_.Integer() : 1;
      if (count < 1 || std::cmp_greater(count, in_.rest().size()))
        in_.Fail(name.offset, "this is no count of results", "count them again");
      if (!in_.ok()) return op;
      names.emplace_back(name, count);
      result_count += count;
    } while (in_.Consume(','));
    in_.Expect('=');
  }
  const Types results =
      in_.Peek() == '"' ? ParseGenericForm(op) : ParseCustomForm(*this, op, result_count);
  op.location = attributes_.ParseLocationIfAny();
  if (!names.empty() && result_count != std::ssize(results)) {
    in_.Fail(start, absl::StrCat("it names ", result_count, " results, but has ", results.size()),
             "name each result once");
  }
  if (!in_.ok()) return op;
  ValueId next = program_.value_count();
  for (const Shape* type : results) op.results.push_back(program_.NewValue(*type));
  for (const auto& [name, count] : names) {
    Define(name, {next, count});
    next += static_cast<ValueId>(count);
  }
  return op;
}

absl::Status ParseText(absl::string_view text, absl::string_view file_name, const Limits& limits,
                       Program& program) {
  OpParser parser(text, limits, program);
  parser.ParseFile();
  if (parser.in().ok()) return absl::OkStatus();
  const SyntaxError& error = parser.in().error();
  const TextPosition at = PositionFinder(text).At(error.offset);
  return WithExcerpt(Error(error.code, absl::StrCat(file_name, ":", at.line, ":", at.column),
                           error.cause, error.remedy),
                     text, at);
}

}  // namespace tilewright::mlir
