#include "hlo/text/parser.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "hlo/annotations.h"
#include "hlo/implicit_operands.h"
#include "hlo/opcode_table.h"
#include "hlo/shape_inference.h"
#include "hlo/text/annotation_parser.h"
#include "hlo/text/draft.h"
#include "hlo/text/field_parser.h"
#include "hlo/text/scanner.h"
#include "hlo/text/source_text.h"
#include "hlo/text/value_parser.h"
#include "xla/status.h"
#include "xla/suggest.h"

namespace tilewright {
namespace {

// The computation that is being read.
struct Scope {
  Computation& computation;
  absl::flat_hash_map<absl::string_view, Instruction*> instructions = {};
  absl::flat_hash_map<std::pair<const Instruction*, int64_t>, Instruction*> elements = {};
  // In a text of one bare instruction, each new name is a parameter.
  bool implicit_parameters = false;
};

// What XLA reads and then drops, or that only repeats what another instruction says.
struct IgnoredKey {
  Opcode opcode;
  absl::string_view key;
};
constexpr IgnoredKey kIgnoredKeys[] = {
    {Opcode::kAllReduce, "mode"},
    {Opcode::kAllReduceStart, "mode"},
    {Opcode::kReduceScatter, "mode"},
    {Opcode::kTopk, "is_stable"},
    {Opcode::kConvolution, "convolution_kind"},
    {Opcode::kAsyncStart, "output_to_operand_aliasing"},
    {Opcode::kAsyncUpdate, "output_to_operand_aliasing"},
    {Opcode::kAsyncUpdate, "calls"},
    {Opcode::kAsyncDone, "calls"},
    {Opcode::kAsyncUpdate, "async_execution_thread"},
    {Opcode::kAsyncDone, "async_execution_thread"},
};

std::string RemedyForKey(const OpcodeInfo& info, absl::string_view key) {
  std::vector<std::string> known(std::begin(kAnnotationKeys), std::end(kAnnotationKeys));
  known.emplace_back("control-predecessors");
  for (const Field& field : info.syntax->fields) known.emplace_back(field.key);
  for (const CalleeKey& callee : info.callees) known.emplace_back(callee.key);
  return DidYouMean(key, known, "remove it");
}

class Parser {
 public:
  Parser(absl::string_view text, absl::string_view file_name, const Limits& limits)
      : text_(text),
        in_(text, limits.nesting),
        positions_(text),
        inferred_parts_budget_(std::ssize(text) + (1 << 20)) {
    module_->set_file_name(file_name);
  }

  absl::StatusOr<std::unique_ptr<Module>> Parse() && {
    if (in_.AtEnd())
      in_.Fail(0, "the text holds no module", "give it HLO text, which starts with HloModule");
    if (in_.ConsumeWord("HloModule")) {
      module_->set_name(in_.Name());
      ParseModuleHeader(in_, *module_);
      ParseComputations();
    } else if (AtComputation()) {
      ParseComputations();
      if (in_.ok()) module_->set_name(absl::StrCat("module_", module_->entry().name()));
    } else {
      ParseBareInstruction();
    }
    if (!in_.ok()) return Failure();
    return std::move(module_);
  }

 private:
  bool AtComputation() const {
    Scanner ahead = in_;
    const absl::string_view name = ahead.Name();
    return name == "ENTRY" || ahead.Peek() == '{' ||
           (ahead.Peek() == '(' && name != "b" && !OpcodeNamed(name));
  }

  void ParseComputations() {
    Computation* entry = nullptr;
    Computation* last = nullptr;
    do {
      const size_t start = in_.offset();
      if (in_.ConsumeWord("HloModule")) {
        in_.Fail(start, "a second module starts here",
                 "keep one module in a file, or put `// -----` between them and use hlo-opt "
                 "--split-input-file");
      }
      const bool is_entry = in_.ConsumeWord("ENTRY");
      if (is_entry && entry != nullptr)
        in_.Fail(start, "this is a second ENTRY", "mark only one computation so");
      last = &ParseComputation();
      if (is_entry) entry = last;
    } while (!in_.AtEnd());
    if (in_.ok()) module_->set_entry(entry != nullptr ? *entry : *last);
  }

  Computation& ParseComputation() {
    const size_t start = in_.offset();
    const absl::string_view name = in_.Name();
    if (computations_.contains(name))
      in_.Fail(start, absl::StrCat("computation %", name, " is defined twice"),
               "rename one of them");
    std::optional<Shape> result;
    if (in_.Peek() == '(') {
      in_.List('(', ')', [&] {
        in_.Name();
        ParseShape(in_);
      });
      in_.Expect("->");
      result = ParseShape(in_);
    }
    Computation& computation = ParseBody(name);
    if (in_.ok() && result.has_value() && !SameBounds(*result, computation.root().shape())) {
      in_.Fail(start,
               absl::StrCat("the signature of %", name, " gives ", result->ToString(),
                            ", but its root is ", computation.root().shape().ToString()),
               "correct the signature, or leave it out");
    }
    while (in_.Consume(',')) {
      if (in_.Consume("backend_config=")) {
        ParseStringOrBlock(in_);  // It is for another backend.
      } else {
        in_.Expect("execution_thread=");
        computation.set_execution_thread(in_.String());
      }
    }
    computations_[name] = &computation;
    return computation;
  }

  Computation& ParseBody(absl::string_view name) {
    const Scanner::Nesting nesting(in_);
    Scope scope = {module_->AddComputation(name)};
    Instruction* last = nullptr;
    in_.Expect('{');
    do {
      const size_t start = in_.offset();
      if (in_.AtEnd()) in_.FailExpecting("an instruction or '}'");
      const bool is_root = in_.ConsumeWord("ROOT");
      if (is_root && scope.computation.has_root())
        in_.Fail(start, "this is a second ROOT", "mark only one instruction so");
      last = ParseInstruction(scope);
      if (last == nullptr) return scope.computation;
      if (is_root) scope.computation.set_root(*last);
    } while (!in_.Consume('}'));
    if (!scope.computation.has_root()) scope.computation.set_root(*last);
    CheckNoParameterIsMissing(scope.computation);
    return scope.computation;
  }

  void CheckNoParameterIsMissing(const Computation& computation) {
    const std::vector<Instruction*>& parameters = computation.parameters();
    const auto gap = std::find(parameters.begin(), parameters.end(), nullptr);
    if (gap == parameters.end() || !in_.ok()) return;
    culprit_ =
        *std::find_if(gap, parameters.end(), [](const Instruction* p) { return p != nullptr; });
    FailOnGap(0, gap - parameters.begin());
  }

  void FailOnGap(size_t offset, int64_t missing) {
    in_.Fail(offset,
             absl::StrCat("there is a gap in the parameter numbers: ", missing, " is missing"),
             "number the parameters 0, 1, 2 and so on");
  }

  void ParseBareInstruction() {
    Scope scope = {.computation = module_->AddComputation("_"), .implicit_parameters = true};
    module_->mutable_annotations().is_scheduled = true;
    in_.ConsumeWord("ROOT");
    const bool is_named = in_.Peek() == '%' || in_.PeekPast(in_.PeekWord().size()) == '=';
    if (!is_named && !AtShape(in_) && !AtOpcode()) in_.FailExpecting("HloModule");
    Instruction* root =
        is_named ? ParseInstruction(scope) : ParseExpression(scope, "", in_.offset(), std::nullopt);
    if (!in_.AtEnd())
      in_.Fail(in_.offset(), "several instructions need a computation",
               "put them inside ENTRY main { ... }");
    if (!in_.ok()) return;
    scope.computation.set_root(*root);
    CheckNoParameterIsMissing(scope.computation);
    module_->set_entry(scope.computation);
  }

  // Like all that return an instruction, it returns null if the scanner has failed.
  Instruction* ParseInstruction(Scope& scope) {
    const size_t start = in_.offset();
    const absl::string_view name = in_.Name();
    if (!in_.ok()) return nullptr;
    const absl::string_view outer = std::exchange(current_name_, name);
    in_.Expect('=');
    Instruction* instruction = ParseExpression(scope, name, start, std::nullopt);
    if (instruction == nullptr) return nullptr;
    if (!scope.instructions.emplace(name, instruction).second) {
      in_.Fail(start, "this name is defined twice", "rename one of the two");
      return nullptr;
    }
    current_name_ = outer;
    return instruction;
  }

  // An operand that is written in place has no name and no attributes. Its shape is read before it
  // is known to be one, and comes as `nested_shape`.
  Instruction* ParseExpression(Scope& scope, absl::string_view name, size_t start,
                               std::optional<Shape> nested_shape, bool nested = false) {
    const Scanner::Nesting nesting(in_);
    if (!in_.ok()) return nullptr;
    const TextPosition position = positions_.At(start);
    Draft draft;
    draft.has_shape = nested_shape.has_value() || (!nested && AtShape(in_));
    if (draft.has_shape) draft.spec.shape = nested ? *std::move(nested_shape) : ParseShape(in_);
    ParseOpcode(in_, draft);
    ParseArguments(scope, draft);
    ParseAttributes(scope, draft, nested);
    if (in_.ok() && draft.is_async_start)
      WrapInAsyncStart(in_, *module_, draft, inferred_parts_budget_);
    if (in_.ok()) ExpandImplicitOperands(draft.spec);
    if (in_.ok() && !draft.has_shape) InferResultShape(in_, draft, inferred_parts_budget_);
    if (!in_.ok()) return nullptr;

    draft.spec.name = nested ? absl::StrCat(Name(draft.spec.opcode), ".anon") : std::string(name);
    Instruction& instruction = scope.computation.Add(std::move(draft.spec));
    instruction.set_position(position);
    if (draft.annotations.has_value()) instruction.set_annotations(*std::move(draft.annotations));
    for (Instruction* before : draft.control_predecessors)
      scope.computation.AddControlDependency(*before, instruction);
    return &instruction;
  }

  bool AtOpcode() {
    const absl::string_view word = in_.PeekWord();
    return !word.empty() && in_.PeekPast(word.size()) == '(';
  }

  void ParseArguments(Scope& scope, Draft& draft) {
    InstructionSpec& spec = draft.spec;
    if (spec.opcode != Opcode::kParameter && spec.opcode != Opcode::kConstant) {
      return in_.List('(', ')', [&] { spec.operands.push_back(ParseOperand(scope)); });
    }
    in_.Expect('(');
    if (spec.opcode == Opcode::kParameter) {
      spec.attributes = ParseParameterNumber(scope.computation);
    } else {
      spec.shape = spec.shape.AsStatic();
      spec.attributes = ParseConstant(in_, spec.shape);
    }
    in_.Expect(')');
  }

  ParameterNumber ParseParameterNumber(const Computation& computation) {
    const size_t start = in_.offset();
    const int64_t number = in_.Integer();
    const std::vector<Instruction*>& taken = computation.parameters();
    if (number < 0 || (number < std::ssize(taken) && taken[number] != nullptr)) {
      in_.Fail(start,
               absl::StrCat("parameter number ", number, number < 0 ? " is negative" : " is taken"),
               "number the parameters 0, 1, 2 and so on");
    } else if (number > std::ssize(text_)) {
      // No text has room for all those before it, and a table of them would be vast.
      FailOnGap(start, number - 1);
    }
    return {number};
  }

  // XLA may print a get-tuple-element in place, as `%tuple#1`.
  Instruction* ParseElements(Scope& scope, Instruction* value) {
    while (value != nullptr && in_.Peek() == '#') {
      const size_t start = in_.offset();
      in_.Expect('#');
      const int64_t index = in_.Integer();
      const Shape* element = Subshape(value->shape(), {index});
      if (element == nullptr) {
        in_.Fail(start, absl::StrCat("%", value->name(), " has no element ", index),
                 "count a tuple's elements from 0");
        return nullptr;
      }
      Instruction*& made = scope.elements[{value, index}];
      if (made == nullptr) {
        made = &scope.computation.Add(
            {Opcode::kGetTupleElement, *element, {value}, TupleIndex{index}});
        made->set_position(value->position());
      }
      value = made;
    }
    return value;
  }

  Instruction* ParseOperand(Scope& scope) {
    const size_t start = in_.offset();
    if (in_.Peek() != '(') {
      // By far the most are a plain name.
      const absl::string_view name = in_.Name();
      if (in_.Peek() != '[' && in_.Peek() != '(')
        return ParseElements(scope, Lookup(scope, name, start));
      in_.Rewind(start);
    }
    std::optional<Shape> shape;
    if (AtShape(in_)) shape = ParseShape(in_);
    if (!shape.has_value() || AtOpcode())
      return ParseExpression(scope, "", start, std::move(shape), /*nested=*/true);
    if (scope.implicit_parameters) return ParseImplicitParameter(scope, *shape);

    Instruction* operand = ParseElements(scope, ParseReference(scope));
    if (operand != nullptr && !SameBounds(*shape, operand->shape())) {
      in_.Fail(start,
               absl::StrCat("%", operand->name(), " is ", operand->shape().ToString(), ", not ",
                            shape->ToString()),
               "correct the operand's shape, or leave it out");
    }
    return operand;
  }

  Instruction* ParseImplicitParameter(Scope& scope, const Shape& shape) {
    const int64_t number = std::ssize(scope.computation.parameters());
    const bool is_named = in_.Peek() != ',' && in_.Peek() != ')';
    const absl::string_view name = is_named ? in_.Name() : "";
    Instruction*& parameter = scope.instructions[name];
    if (parameter == nullptr || !is_named) {
      parameter =
          &scope.computation.Add({Opcode::kParameter,
                                  shape,
                                  {},
                                  ParameterNumber{number},
                                  {},
                                  is_named ? std::string(name) : absl::StrCat("_", number)});
    }
    return parameter;
  }

  Instruction* ParseReference(const Scope& scope) {
    const size_t start = in_.offset();
    return Lookup(scope, in_.Name(), start);
  }

  Instruction* Lookup(const Scope& scope, absl::string_view name, size_t start) {
    const auto found = scope.instructions.find(name);
    if (found != scope.instructions.end()) return found->second;
    if (in_.AtEnd()) in_.FailExpecting("the rest of the instruction");
    in_.Fail(start, absl::StrCat("%", name, " is not defined"),
             "define it in this computation, before its use");
    return nullptr;
  }

  Computation* ParseCallee() {
    if (in_.Peek() == '{') return &ParseBody("_");
    const size_t start = in_.offset();
    const absl::string_view name = in_.Name();
    const auto found = computations_.find(name);
    if (found != computations_.end()) return found->second;
    if (in_.AtEnd()) in_.FailExpecting("the rest of the module");
    in_.Fail(start, absl::StrCat("computation %", name, " is not defined"),
             "define it before its use");
    return nullptr;
  }

  void ParseAttributes(const Scope& scope, Draft& draft, bool nested) {
    const OpcodeInfo& info = InfoOf(draft.spec.opcode);
    absl::InlinedVector<absl::string_view, 8> keys;
    while (!nested && in_.Consume(',')) {
      const size_t start = in_.offset();
      const absl::string_view key = in_.Key();
      if (absl::c_linear_search(keys, key))
        in_.Fail(start, absl::StrCat("'", key, "' is given twice"), "remove one of the two");
      keys.push_back(key);
      if (key == "sparsity_config")
        in_.Fail(start, "a sparse convolution is not supported", "give it a dense filter");
      if (!ParseOwnAttribute(info, key, draft) && !ParseCommonAttribute(scope, key, draft)) {
        in_.Fail(start, absl::StrCat(info.mnemonic, " has no attribute '", key, "'"),
                 RemedyForKey(info, key));
      }
    }
    CheckNoAttributeIsMissing(scope, draft, keys);
  }

  void CheckNoAttributeIsMissing(const Scope& scope, const Draft& draft,
                                 absl::Span<const absl::string_view> given) {
    const OpcodeInfo& info = InfoOf(draft.spec.opcode);
    const auto require = [&](absl::string_view key) {
      if (in_.AtEnd() && !scope.implicit_parameters) in_.FailExpecting(key);
      in_.Fail(draft.opcode_offset, absl::StrCat(info.mnemonic, " needs the attribute '", key, "'"),
               absl::StrCat("add `, ", key, "=...` after the operands"));
    };
    for (const Field& field : info.syntax->fields) {
      if (field.Is(Field::kRequired) && !absl::c_linear_search(given, field.key))
        require(field.key);
    }
    // Where a list may name the callees there may be any number, but none may be skipped.
    const std::vector<Computation*>& callees = draft.spec.callees;
    for (const auto& [key, position] : info.callees) {
      if (position == CalleeKey::kList) continue;
      const bool may_end = info.callees.back().position == CalleeKey::kList;
      if (position < std::ssize(callees) ? callees[position] == nullptr : !may_end) require(key);
    }
  }

  bool ParseOwnAttribute(const OpcodeInfo& info, absl::string_view key, Draft& draft) {
    InstructionSpec& spec = draft.spec;
    for (const Field& field : info.syntax->fields) {
      if (field.key != key) continue;
      if (spec.attributes.empty()) spec.attributes = info.syntax->defaults();
      ParseField(in_, field, spec.attributes);
      return true;
    }
    for (const CalleeKey& callee : info.callees) {
      if (callee.key != key) continue;
      if (callee.position == CalleeKey::kList) {
        in_.List('{', '}', [&] { spec.callees.push_back(ParseCallee()); });
      } else {
        spec.callees.resize(std::max<size_t>(spec.callees.size(), callee.position + 1));
        spec.callees[callee.position] = ParseCallee();
      }
      return true;
    }
    for (const IgnoredKey& ignored : kIgnoredKeys) {
      if (ignored.opcode != spec.opcode || ignored.key != key) continue;
      in_.Peek() == '"' ? static_cast<void>(in_.String()) : static_cast<void>(in_.Name());
      return true;
    }
    return false;
  }

  bool ParseCommonAttribute(const Scope& scope, absl::string_view key, Draft& draft) {
    if (key == "control-predecessors") {
      in_.List('{', '}', [&] { draft.control_predecessors.push_back(ParseReference(scope)); });
      return true;
    }
    if (key == "async_execution_thread" && draft.is_async_start) {
      draft.async_thread = in_.String();
      return true;
    }
    if (!draft.annotations.has_value()) draft.annotations.emplace();
    return ParseAnnotation(in_, key, *draft.annotations);
  }

  // The metadata comes last, so it has seldom been read when an error is found.
  std::string SourceLineNear(size_t offset) const {
    constexpr absl::string_view kKey = ", metadata=";
    const size_t start = current_name_.data() - text_.data();
    const absl::string_view instruction = text_.substr(start, text_.find('\n', offset) - start);
    const size_t key = instruction.rfind(kKey);
    if (key == absl::string_view::npos) return "";
    Scanner metadata(instruction.substr(key + kKey.size()));
    return SourceLine(ParseMetadata(metadata), module_->annotations().sources);
  }

  absl::Status Failure() {
    const auto& [offset, cause, remedy, code] = in_.error();
    if (culprit_ != nullptr)
      return WithExcerpt(culprit_->Error(code, cause, remedy), text_, culprit_->position());
    const TextPosition position = positions_.At(offset);
    std::string place =
        absl::StrCat(module_->file_name(), ":", position.line, ":", position.column);
    if (!current_name_.empty()) {
      if (const std::string source = SourceLineNear(offset); !source.empty())
        absl::StrAppend(&place, " (", source, ")");
      absl::StrAppend(&place, ": %", current_name_);
    }
    return WithExcerpt(Error(code, place, cause, remedy), text_, position);
  }

  const absl::string_view text_;
  Scanner in_;
  PositionFinder positions_;
  int64_t inferred_parts_budget_;
  std::unique_ptr<Module> module_ = std::make_unique<Module>("_");
  absl::flat_hash_map<absl::string_view, Computation*> computations_;
  absl::string_view current_name_;        // Of the instruction that is being read.
  const Instruction* culprit_ = nullptr;  // Of an error that showed only after it was read.
};

}  // namespace

absl::StatusOr<std::unique_ptr<Module>> ParseModule(absl::string_view text,
                                                    absl::string_view file_name,
                                                    const Limits& limits) {
  std::string storage;
  return ParseCleanText(CleanText(text, storage), file_name, limits);
}

absl::StatusOr<std::unique_ptr<Module>> ParseCleanText(absl::string_view text,
                                                       absl::string_view file_name,
                                                       const Limits& limits) {
  return Parser(text, file_name, limits).Parse();
}

}  // namespace tilewright
