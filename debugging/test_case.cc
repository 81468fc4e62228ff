#include "debugging/test_case.h"

#include <cstdio>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "flags/option_table.h"
#include "hlo/evaluator/checking/seeded_inputs.h"
#include "hlo/text/printer.h"
#include "re2/re2.h"
#include "xla/file.h"
#include "xla/interrupts.h"
#include "xla/npz.h"
#include "xla/shell.h"
#include "xla/status.h"

namespace tilewright {
namespace {

// Small arrays can miss a bound by rounding alone, so a clear mismatch must not shrink to a slight
// one.
constexpr double kClearMargin = 5;

bool HasOwnArguments(const TestCase& test) {
  if (test.arguments.empty()) return false;
  const auto seeded = MakeSeededInputs(*test.module);
  return !seeded.ok() || *seeded != test.arguments;
}

std::string FlagsFor(const TestCase& test) {
  std::string flags;
  for (const OptionInfo* option : ChangedOptions(test.options)) {
    if (option->group == OptionInfo::Group::kDumps) continue;
    absl::StrAppend(&flags, " --", option->name, "=",
                    absl::StrReplaceAll(ShellWord(option->print(test.options)), {{"%", "%%"}}));
  }
  return flags;
}

}  // namespace

Failure FailureOf(const absl::Status& error) {
  const std::string message(error.message());
  if (absl::IsDataLoss(error)) return {std::string(Failure::kMismatch), message};
  std::string kind = message.substr(0, message.find('\n'));
  RE2::GlobalReplace(&kind, R"(\([^)]*\)|\[[^\]]*\]|\S*[%\d]\S*|^\S+: )", "");
  return {absl::StrCat(absl::IsInternal(error) ? "internal error: " : "refusal: ",
                       absl::StrJoin(absl::StrSplit(kind, ' ', absl::SkipEmpty()), " ")),
          message};
}

std::optional<Failure> FailureOf(const absl::StatusOr<Verdict>& verdict) {
  if (!verdict.ok()) return FailureOf(verdict.status());
  if (verdict->kind != Verdict::Kind::kMismatch) return std::nullopt;
  const bool is_slight =
      verdict->error > verdict->bound && verdict->error < kClearMargin * verdict->bound;
  return Failure{std::string(is_slight ? Failure::kSlightMismatch : Failure::kMismatch),
                 verdict->detail};
}

absl::StatusOr<std::vector<Literal>> EvaluateEach(const TestCase& test,
                                                  absl::Span<Instruction* const> instructions) {
  std::vector<Literal> values(test.module->entry().id_bound());
  for (const Instruction* instruction : instructions) {
    if (const auto* parameter = instruction->attributes_if<ParameterNumber>()) {
      values[instruction->id()] = test.arguments[parameter->number];
      continue;
    }
    std::vector<Literal> operands;
    for (const Instruction* operand : instruction->operands())
      operands.push_back(values[operand->id()]);
    ASSIGN_OR_RETURN(
        values[instruction->id()],
        Evaluate(*instruction, operands, {.threads = 1, .limits = test.options.limits}));
  }
  return values;
}

absl::Status WriteGoldenTest(const TestCase& test, absl::string_view comment,
                             const std::string& path, absl::string_view command, bool adds_flags) {
  const bool writes_inputs = adds_flags && HasOwnArguments(test);
  std::string text = absl::StrCat("// RUN: ", command, writes_inputs ? " --inputs=%s.npz" : "",
                                  adds_flags ? FlagsFor(test) : "");
  for (const absl::string_view line : absl::StrSplit(comment, '\n', absl::SkipEmpty()))
    absl::StrAppend(&text, "\n// ", line);
  absl::StrAppend(&text, "\n", Print(*test.module, {.long_form = false, .metadata = false}));
  if (!writes_inputs) return WriteFileAtomically(path, text);

  ASSIGN_OR_RETURN(const std::string archive, SerializeNpz(test.arguments, "arg"));
  const std::string inputs_path = path + ".npz";
  const InterruptsHeld held;  // Either file is of no use alone.
  RETURN_IF_ERROR(WriteFileAtomically(inputs_path, archive));
  absl::Status written = WriteFileAtomically(path, text);
  if (!written.ok()) std::remove(inputs_path.c_str());
  return written;
}

std::unique_ptr<Module> Isolate(const Instruction& instruction) {
  auto module = std::make_unique<Module>(instruction.name());
  module->set_file_name(instruction.parent().parent().file_name());
  Computation& entry = module->AddComputation("main");
  InstructionSpec spec = instruction.spec();
  for (int64_t i = 0; i < instruction.operand_count(); ++i) {
    spec.operands[i] = &entry.Add({.opcode = Opcode::kParameter,
                                   .shape = instruction.operand(i).shape(),
                                   .attributes = ParameterNumber{i}});
  }
  for (Computation*& callee : spec.callees) callee = &module->AddCopy(*callee);
  entry.set_root(entry.Add(std::move(spec)));
  entry.root().set_position(instruction.position());
  module->set_entry(entry);
  return module;
}

}  // namespace tilewright
