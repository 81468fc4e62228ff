// Compiles a module, runs it, compares the results with the interpreter's, and says how long the
// device would take.

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "backends/report.h"
#include "backends/views/summary.h"
#include "debugging/test_case.h"
#include "hlo/text/literal_printer.h"
#include "jit/stopwatch.h"
#include "passes/pipeline.h"
#include "tools/hlo_run_flags.h"
#include "xla/file.h"
#include "xla/npz.h"
#include "xla/status.h"

namespace tilewright {
namespace {

using Arguments = std::vector<Literal>;

constexpr Tool kTool = {
    .name = "hlo-run",
    .arguments = "FILE|-",
    .summary = "Runs an HLO module on a simulated device, checks its results and reports its time.",
};

absl::string_view PlaceOf(const std::string& path) {
  return path == "-" ? absl::string_view("<stdin>") : path;
}

// Keeps clear of a file that is being written to standard output.
absl::Status Say(const RunRequest& request, absl::string_view text) {
  const bool is_taken =
      IsStandardOutput(request.outputs_path) || IsStandardOutput(request.report_path);
  return WriteFileAtomically(is_taken ? "/dev/stderr" : "-", text);
}

std::string ListLeaves(absl::string_view prefix, const Literal& value) {
  std::string text;
  int64_t number = 0;
  for (const Literal& leaf : value.Leaves()) {
    absl::StrAppend(&text, prefix, number++, " = ", leaf.shape().ToString(), " ");
    if (leaf.shape().is_array()) AppendLiteral(leaf, text);
    text += '\n';
  }
  return text;
}

// One module, from compilation to the summary of each run.
class Job {
 public:
  Job(const RunRequest& request, const Compiler& compiler, const Module& module,
      double read_seconds)
      : request_(request), compiler_(compiler), module_(module), read_seconds_(read_seconds) {}

  absl::StatusOr<ExitStatus> Run(const std::optional<Arguments>& given) const {
    ASSIGN_OR_RETURN(const Program program, compiler_.Compile(module_.Clone(), request_.passes));
    InputOptions inputs = request_.inputs;
    for (int i = 0; i < request_.iterations; ++i, ++inputs.seed) {
      Arguments arguments = given.value_or(Arguments());
      if (!given && !request_.run.timing_only) {
        ASSIGN_OR_RETURN(arguments, MakeSeededInputs(module_, inputs));
      }
      // The files are left to describe the run that failed.
      ASSIGN_OR_RETURN(const ExitStatus status, RunOnce(program, arguments));
      if (status != ExitStatus::kDone) return status;
    }
    return ExitStatus::kDone;
  }

 private:
  absl::StatusOr<ExitStatus> RunOnce(const Program& program, const Arguments& arguments) const {
    Report report;
    ASSIGN_OR_RETURN(const Literal result, program.Run(arguments, request_.run, report));
    report.set_compile_seconds(read_seconds_ + report.compile_seconds());
    ASSIGN_OR_RETURN(const ExitStatus status, Compare(arguments, result, report));
    if (!request_.outputs_path.empty()) {
      ASSIGN_OR_RETURN(const std::string archive, SerializeNpz({result}, "out"));
      RETURN_IF_ERROR(WriteFileAtomically(request_.outputs_path, archive));
    }
    if (!request_.report_path.empty()) {
      ASSIGN_OR_RETURN(const std::string json, ReportToJson(report));
      RETURN_IF_ERROR(WriteFileAtomically(request_.report_path, json));
    }
    if (request_.print_literals) {
      RETURN_IF_ERROR(
          Say(request_, ListLeaves("arg", Literal::Tuple(arguments)) + ListLeaves("out", result)));
    }
    RETURN_IF_ERROR(Say(request_, Summarize(report)));
    return status;
  }

  absl::StatusOr<ExitStatus> Compare(const Arguments& arguments, const Literal& result,
                                     Report& report) const {
    Report::Comparison& comparison = *report.mutable_comparison();
    if (request_.unchecked_because) {
      comparison.set_verdict("unchecked");
      comparison.set_detail(*request_.unchecked_because);
      return ExitStatus::kDone;
    }
    std::unique_ptr<Module> optimized;
    if (request_.optimize_reference) {
      optimized = module_.Clone();
      RETURN_IF_ERROR(Optimize(*optimized, nullptr, compiler_.options()));
    }
    const EvaluationOptions options = request_.run.ForEvaluator();
    Tolerance tolerance = request_.tolerance;
    if (!tolerance.relative_l2 && !tolerance.per_element)
      tolerance.allowance = AllowanceForLiberties(report);
    ASSIGN_OR_RETURN(const Verdict verdict, CheckResult(optimized ? *optimized : module_, arguments,
                                                        result, tolerance, options));
    comparison.set_verdict(std::string(Name(verdict.kind)));
    comparison.set_detail(verdict.detail);
    comparison.set_error(verdict.error);
    comparison.set_bound(verdict.bound);
    comparison.set_allowance(tolerance.allowance);
    return verdict.kind == Verdict::Kind::kMismatch ? ExitStatus::kResultsDiffer
                                                    : ExitStatus::kDone;
  }

  const RunRequest& request_;
  const Compiler& compiler_;
  const Module& module_;
  double read_seconds_;
};

absl::StatusOr<ExitStatus> RunEachAlone(const RunRequest& request, const Compiler& compiler,
                                        const Module& module) {
  ExitStatus worst = ExitStatus::kDone;
  for (const Instruction* instruction : module.entry().PostOrder()) {
    const Opcode opcode = instruction->opcode();
    if (opcode == Opcode::kParameter || opcode == Opcode::kConstant) continue;
    ASSIGN_OR_RETURN(const ExitStatus status,
                     Job(request, compiler, *Isolate(*instruction), 0).Run(std::nullopt));
    worst = std::max(worst, status);
  }
  return worst;
}

absl::StatusOr<std::optional<Arguments>> GivenArguments(const RunRequest& request,
                                                        const LoadedModule& loaded) {
  if (request.inputs_path.empty()) {
    return loaded.arguments.empty() ? std::nullopt : std::optional(loaded.arguments);
  }
  return ReadNpz(request.inputs_path, "arg", SignatureOf(loaded.module->entry()).parameters,
                 request.run.limits);
}

absl::StatusOr<ExitStatus> Main(const CommandLine& line) {
  ASSIGN_OR_RETURN(const RunRequest request, ReadRunRequest(line));
  ASSIGN_OR_RETURN(const Compiler compiler, Compiler::Create(request.platform, line.options));
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(request.module_path, line.options.limits));
  const Stopwatch stopwatch;
  ASSIGN_OR_RETURN(const LoadedModule loaded, ReadModule(bytes, PlaceOf(request.module_path),
                                                         request.format, line.options.limits));
  const double read_seconds = stopwatch.seconds();
  if (request.isolate_instructions) return RunEachAlone(request, compiler, *loaded.module);
  ASSIGN_OR_RETURN(const std::optional<Arguments> given, GivenArguments(request, loaded));
  return Job(request, compiler, *loaded.module, read_seconds).Run(given);
}

}  // namespace
}  // namespace tilewright

int main(int argc, char** argv) {
  return tilewright::RunTool(tilewright::kTool, argc, argv, tilewright::Main);
}
