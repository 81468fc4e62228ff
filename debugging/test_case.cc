#include "debugging/test_case.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "flags/option_table.h"
#include "hlo/evaluator/checking/seeded_inputs.h"
#include "hlo/text/printer.h"
#include "re2/re2.h"
#include "xla/file.h"
#include "xla/npz.h"
#include "xla/status.h"

namespace tilewright {
namespace {

std::string ShellWord(const std::string& word) {
  if (RE2::FullMatch(word, R"([\w.,/=-]+)")) return word;
  return absl::StrCat("'", absl::StrReplaceAll(word, {{"'", R"('\'')"}, {"%", "%%"}}), "'");
}

}  // namespace

Failure FailureOf(const absl::Status& error) {
  const absl::string_view message = error.message();
  std::string kind(message.substr(0, message.find('\n')));
  RE2::GlobalReplace(&kind, R"(\([^)]*\)|\[[^\]]*\]|\S*[%\d]\S*|\S+:)", "");
  RE2::GlobalReplace(&kind, " +", " ");
  return {absl::StrCat(absl::IsInternal(error) ? "internal error" : "refusal", kind),
          std::string(message)};
}

absl::Status WriteGoldenTest(const TestCase& test, absl::string_view comment,
                             absl::string_view flags, const std::string& path) {
  std::string text = absl::StrCat("// RUN: hlo-run %s", flags);
  if (const auto seeded = MakeSeededInputs(*test.module);
      !test.arguments.empty() && (!seeded.ok() || *seeded != test.arguments)) {
    ASSIGN_OR_RETURN(const std::string archive, SerializeNpz(test.arguments, "arg"));
    RETURN_IF_ERROR(WriteFileAtomically(path + ".npz", archive));
    text += " --inputs=%s.npz";
  }
  for (const OptionInfo* option : ChangedOptions(test.options)) {
    if (option->group != OptionInfo::Group::kDumps)
      absl::StrAppend(&text, " --", option->name, "=", ShellWord(option->print(test.options)));
  }
  for (const absl::string_view line : absl::StrSplit(comment, '\n', absl::SkipEmpty()))
    absl::StrAppend(&text, "\n// ", line);
  absl::StrAppend(&text, "\n", Print(*test.module, {.long_form = false, .metadata = false}));
  return WriteFileAtomically(path, text);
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
