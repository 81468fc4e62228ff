// Shrinks a module that fails, and writes it as a golden test.

#include <sys/wait.h>

#include <cstdlib>
#include <iostream>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "backends/report.h"
#include "debugging/reducer.h"
#include "flags/command_line.h"
#include "gflags/gflags.h"
#include "hlo/evaluator/checking/seeded_inputs.h"
#include "hlo/module_reader.h"
#include "hlo/text/printer.h"
#include "jit/compiler.h"
#include "tools/child_process.h"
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

// The output file holds each candidate in turn.
std::optional<Failure> RunCommand(const TestCase& test) {
  if (const absl::Status written = WriteFileAtomically(FLAGS_o, Print(*test.module)); !written.ok())
    return FailureOf(written);
  const std::string command = absl::StrReplaceAll(FLAGS_command, {{"%s", ShellWord(FLAGS_o)}});
  // NOLINTNEXTLINE(cert-env33-c,concurrency-mt-unsafe): running the user's command is the point.
  const int status =
      std::system(absl::StrCat("exec </dev/null >/dev/null 2>&1; ", command).c_str());
  if (status == 0) return std::nullopt;
  const std::string how = WIFEXITED(status) ? absl::StrCat("exit status ", WEXITSTATUS(status))
                                            : absl::StrCat("signal ", WTERMSIG(status));
  return Failure{how, absl::StrCat("The command ends with ", how, ".")};
}

std::optional<Failure> Try(const TestCase& test) {
  return InChildProcess(FLAGS_timeout, [&] {
    return FLAGS_command.empty() ? FailureOf(RunAndCheck(test)) : RunCommand(test);
  });
}

absl::Status CheckFlags(const CommandLine& line) {
  const auto refuse = [](absl::string_view place, absl::string_view cause,
                         absl::string_view remedy) {
    return Error(absl::StatusCode::kInvalidArgument, place, cause, remedy);
  };
  if (line.arguments.size() != 1) return refuse(kTool.name, "takes one module", "see --help");
  if (IsStandardOutput(FLAGS_o)) return refuse("--o", "must be a file", "name one");
  if (FLAGS_command.empty()) {
    RETURN_IF_ERROR(Compiler::Create(FLAGS_platform, line.options).status());
  } else if (FLAGS_command.find("%s") == std::string::npos) {
    return refuse("--command", "never reads the module", "write %s for its file");
  } else if (!FLAGS_inputs.empty() || FLAGS_timing_only || FLAGS_o == line.arguments[0]) {
    return refuse("--command", "takes neither --inputs nor --timing_only, and overwrites --o",
                  "put those in the command, and keep --o apart from the module");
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
  std::optional<Failure> failure = Try(test);
  if (!failure) {
    return Error(absl::StatusCode::kInvalidArgument, line.arguments[0], "does not fail",
                 "give the inputs and the options of the run that failed");
  }
  const int64_t before = test.module->instruction_count();
  std::cerr << failure->detail << '\n';
  const TestCase reduced = Reduce(std::move(test), *failure, Try);
  const std::string command =
      !FLAGS_command.empty()
          ? FLAGS_command
          : absl::StrCat("hlo-run %s", FLAGS_timing_only ? " --timing_only" : "",
                         FlagWasGiven("platform") ? " --platform=" + FLAGS_platform : "");
  RETURN_IF_ERROR(
      WriteGoldenTest(reduced, failure->detail, FLAGS_o, command, FLAGS_command.empty()));
  std::cout << FLAGS_o << ": " << reduced.module->instruction_count() << " instructions, from "
            << before << '\n';
  return ExitStatus::kDone;
}

}  // namespace
}  // namespace tilewright

int main(int argc, char** argv) {
  return tilewright::RunTool(tilewright::kTool, argc, argv, tilewright::Main);
}
