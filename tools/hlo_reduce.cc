// Shrinks a module that fails, and writes it as a golden test.

#include <iostream>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "backends/report.h"
#include "debugging/reducer.h"
#include "flags/command_line.h"
#include "gflags/gflags.h"
#include "hlo/evaluator/checking/seeded_inputs.h"
#include "hlo/module_reader.h"
#include "hlo/text/printer.h"
#include "jit/compiler.h"
#include "tools/arguments.h"
#include "tools/child_process.h"
#include "tools/user_command.h"
#include "xla/file.h"
#include "xla/npz.h"
#include "xla/status.h"

DEFINE_string(o, "reduced.hlo", "Where the golden test goes. Its inputs may go to FILE.npz.");
DEFINE_string(inputs, "", "The arguments, as an .npz file. Without it they are seeded.");
DEFINE_uint64(seed, 0, "The seed of the arguments.");
DEFINE_string(platform, "tensix", "tensix or interpreter.");
DEFINE_bool(timing_only, false, "Computes no values: for an error in a module too large to run.");
DEFINE_string(command, "",
              "A shell command that fails on the module, with %s for its file. It takes the place "
              "of compiling, running and comparing.");
DEFINE_int32(timeout, 300, "The seconds after which one run counts as hung.");

namespace tilewright {
namespace {

constexpr Tool kTool = {
    .name = "hlo-reduce",
    .arguments = "FILE|-",
    .summary = "Shrinks a module that gives wrong results or an error, and writes it as a test.",
};

absl::StatusOr<Verdict> RunAndCheck(const TestCase& test) {
  ASSIGN_OR_RETURN(const Compiler compiler, Compiler::Create(FLAGS_platform, test.options));
  ASSIGN_OR_RETURN(const Program program, compiler.Compile(test.module->Clone()));
  Report report;
  ASSIGN_OR_RETURN(
      const Literal result,
      program.Run(test.arguments, {.timing_only = FLAGS_timing_only, .limits = test.options.limits},
                  report));
  if (FLAGS_timing_only) return Verdict();
  return CheckResult(*test.module, test.arguments, result,
                     {.allowance = AllowanceForLiberties(report)}, {.limits = test.options.limits});
}

absl::StatusOr<std::optional<Failure>> Try(const TestCase& test) {
  if (!FLAGS_command.empty())
    return RunUserCommand(FLAGS_command, Print(*test.module), FLAGS_timeout);
  return InChildProcess(FLAGS_timeout, [&] { return FailureOf(RunAndCheck(test)); });
}

absl::Status CheckFlags(const CommandLine& line) {
  if (line.arguments.size() != 1) return Refuse(kTool.name, "takes one module", "see --help");
  if (IsStandardOutput(FLAGS_o)) return Refuse("--o", "must be a file", "name one");
  if (FLAGS_command.empty()) {
    RETURN_IF_ERROR(Compiler::Create(FLAGS_platform, line.options).status());
  } else if (FLAGS_command.find("%s") == std::string::npos) {
    return Refuse("--command", "never reads the module", "write %s for its file");
  } else if (!FLAGS_inputs.empty() || FLAGS_timing_only) {
    return Refuse("--command", "takes neither --inputs nor --timing_only",
                  "put those in the command");
  }
  return CheckWritable(FLAGS_o);
}

absl::StatusOr<TestCase> ReadCase(const std::string& path, const Options& options) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path, options.limits));
  ASSIGN_OR_RETURN(LoadedModule loaded,
                   ReadModule(bytes, path, ModuleFormat::kAuto, options.limits));
  TestCase test = {std::move(loaded.module), std::move(loaded.arguments), options};
  if (FLAGS_timing_only || !FLAGS_command.empty()) {
    test.arguments.clear();
  } else if (!FLAGS_inputs.empty()) {
    ASSIGN_OR_RETURN(
        test.arguments,
        ReadNpz(FLAGS_inputs, "arg", SignatureOf(test.module->entry()).parameters, options.limits));
  } else if (test.arguments.empty()) {
    ASSIGN_OR_RETURN(test.arguments, MakeSeededInputs(*test.module, {.seed = FLAGS_seed,
                                                                     .limits = options.limits}));
  }
  return test;
}

absl::StatusOr<ExitStatus> Main(const CommandLine& line) {
  RETURN_IF_ERROR(CheckFlags(line));
  ASSIGN_OR_RETURN(TestCase test, ReadCase(line.arguments[0], line.options));
  ASSIGN_OR_RETURN(std::optional<Failure> failure, Try(test));
  if (!failure) {
    return Refuse(line.arguments[0], "does not fail",
                  "give the inputs and the options of the run that failed");
  }
  const int64_t before = test.module->instruction_count();
  std::cerr << failure->detail << '\n';
  // A candidate that cannot be tried counts as one that passes.
  const TestCase reduced = Reduce(std::move(test), *failure, [](const TestCase& candidate) {
    return Try(candidate).value_or(std::nullopt);
  });
  const std::string command =
      !FLAGS_command.empty()
          ? FLAGS_command
          : absl::StrCat("hlo-run %s", FLAGS_timing_only ? " --timing_only" : "",
                         FlagWasGiven("platform") ? " --platform=" + FLAGS_platform : "");
  RETURN_IF_ERROR(
      WriteGoldenTest(reduced, failure->detail, FLAGS_o, command, FLAGS_command.empty()));
  RETURN_IF_ERROR(
      WriteFileAtomically("-", absl::StrCat(FLAGS_o, ": ", reduced.module->instruction_count(),
                                            " instructions, from ", before, "\n")));
  return ExitStatus::kDone;
}

}  // namespace
}  // namespace tilewright

int main(int argc, char** argv) {
  return tilewright::RunTool(tilewright::kTool, argc, argv, tilewright::Main);
}
