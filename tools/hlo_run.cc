// Compiles a module, runs it, compares the results with the interpreter's, and says how long the
// device would take.

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "backends/compile_report.h"
#include "backends/failure.h"
#include "backends/report.h"
#include "debugging/test_case.h"
#include "jit/stopwatch.h"
#include "passes/dumper.h"
#include "passes/pipeline.h"
#include "passes/spmd/passes.h"
#include "tools/arguments.h"
#include "tools/hlo_run_files.h"
#include "tools/hlo_run_flags.h"
#include "tools/progress_line.h"
#include "tools/warnings.h"
#include "tuning/advice/advisor.h"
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

// How far the work has come. The page of a failure shows it.
struct Findings {
  absl::string_view stage = "reading";
  Report report;
  ProgressLine progress;
};

// One module, from compilation to the summary of each run.
class Job {
 public:
  Job(const RunRequest& request, const Compiler& compiler, const Module& module,
      double read_seconds, Findings& findings)
      : request_(request),
        compiler_(compiler),
        module_(module),
        read_seconds_(read_seconds),
        findings_(findings) {}

  absl::StatusOr<ExitStatus> Run(const std::optional<Arguments>& given) const {
    findings_.stage = "compiling";
    const absl::StatusOr<Program> program =
        compiler_.Compile(module_.Clone(), request_.passes, request_.run.watch);
    if (!program.ok()) return Investigate(program.status(), given.has_value());
    findings_.progress.Hide();
    PrintWarnings(program->warnings(), module_.name(), compiler_.options());
    InputOptions inputs = request_.inputs;
    for (int i = 0; i < request_.iterations; ++i, ++inputs.seed) {
      findings_.stage = "running";
      Arguments arguments = given.value_or(Arguments());
      if (!given && !request_.run.timing_only) {
        RETURN_IF_ERROR(Tell(request_.run.watch, {"making arguments"}));
        ASSIGN_OR_RETURN(arguments, MakeSeededInputs(module_, inputs));
      }
      // The files are left to describe the run that failed.
      ASSIGN_OR_RETURN(const ExitStatus status,
                       RunOnce(*program, {arguments, given.has_value(), inputs}));
      if (status != ExitStatus::kDone) return status;
    }
    return ExitStatus::kDone;
  }

 private:
  struct Round {
    const Arguments& arguments;
    bool are_given = false;
    InputOptions inputs;
  };

  // Learns what it can of a compilation that has failed, and gives its error back.
  absl::Status Investigate(const absl::Status& error, bool has_given_arguments) const {
    if (request_.run.details) ReportPassesThatRan();
    ReportFailure(findings_.stage, error, findings_.report);
    if (request_.advice_seconds && !findings_.report.failure().memory().empty())
      RETURN_IF_ERROR(Advise(AdviceFor({{}, has_given_arguments, {}}), findings_.report));
    return error;
  }

  AdviceRequest AdviceFor(const Round& round) const {
    const auto arguments_for = [this, &round](const Module& module) -> absl::StatusOr<Arguments> {
      if (&module == &module_ || round.arguments.empty()) return round.arguments;
      return MakeSeededInputs(module, round.inputs);
    };
    return {.compiler = compiler_,
            .module = module_,
            .passes = request_.passes,
            .arguments_for = arguments_for,
            .may_resize = !round.are_given,
            .command = request_.command,
            .resizings = request_.resizings,
            .budget_seconds = request_.advice_seconds.value_or(0),
            .watch = request_.run.watch};
  }

  // They run again, and may end in the same error.
  void ReportPassesThatRan() const {
    if (request_.passes == Compiler::Passes::kSkip) return;
    const Options options = WithoutDumps(compiler_.options());
    PassStatistics statistics;
    Optimize(*module_.Clone(), compiler_.target(), options, &statistics, request_.run.watch)
        .IgnoreError();
    ReportPasses(statistics, findings_.report);
  }

  absl::StatusOr<ExitStatus> RunOnce(const Program& program, const Round& round) const {
    const Arguments& arguments = round.arguments;
    Report& report = findings_.report;
    Trace trace = request_.trace;
    RunOptions options = request_.run;
    options.rng_seed = SeedOfRun(compiler_.options().rng_seed, round.inputs.seed);
    if (!request_.trace_path.empty()) options.trace = &trace;
    const absl::StatusOr<Literal> result = program.Run(arguments, options, report);
    report.set_compile_seconds(read_seconds_ + report.compile_seconds());
    if (!request_.resizings.empty()) report.add_flags(ResizeFlag(request_.resizings));
    const absl::Status explained =
        options.details ? program.Explain(report, options.watch) : absl::OkStatus();
    RETURN_IF_ERROR(result.status());
    RETURN_IF_ERROR(explained);

    findings_.stage = "checking";
    ASSIGN_OR_RETURN(const ExitStatus status,
                     Compare(arguments, *result, options.ForEvaluator(), report));
    const bool is_last = status != ExitStatus::kDone ||
                         round.inputs.seed + 1 == request_.inputs.seed + request_.iterations;
    if (request_.advice_seconds && is_last) RETURN_IF_ERROR(Advise(AdviceFor(round), report));
    findings_.stage = "writing";
    findings_.progress.Hide();
    RETURN_IF_ERROR(WriteFiles(request_, *result, report, trace));
    RETURN_IF_ERROR(PrintSummary(request_, arguments, *result, report, trace));
    return status;
  }

  absl::StatusOr<ExitStatus> Compare(const Arguments& arguments, const Literal& result,
                                     const EvaluationOptions& options, Report& report) const {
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
  Findings& findings_;
};

absl::StatusOr<ExitStatus> RunEachAlone(const RunRequest& request, const Compiler& compiler,
                                        const Module& module, Findings& findings) {
  ExitStatus worst = ExitStatus::kDone;
  for (const Instruction* instruction : module.entry().PostOrder()) {
    const Opcode opcode = instruction->opcode();
    if (opcode == Opcode::kParameter || opcode == Opcode::kConstant) continue;
    ASSIGN_OR_RETURN(const ExitStatus status,
                     Job(request, compiler, *Isolate(*instruction), 0, findings).Run(std::nullopt));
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

absl::StatusOr<ExitStatus> ReadAndRun(const CommandLine& line, const RunRequest& request,
                                      Findings& findings) {
  ASSIGN_OR_RETURN(Compiler compiler, Compiler::Create(request.platform, line.options));
  // The page and the experiments compile the module again.
  if (request.advice_seconds || request.run.details) compiler = compiler.WithSharedPlans();
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(request.module_path, line.options.limits));
  RETURN_IF_ERROR(Tell(request.run.watch, {"reading"}));
  const Stopwatch stopwatch;
  ASSIGN_OR_RETURN(LoadedModule loaded, ReadModule(bytes, PlaceOf(request.module_path),
                                                   request.format, line.options.limits));
  RETURN_IF_ERROR(NormalizeShardings(*loaded.module));
  for (const Resizing& resizing : request.resizings) {
    ASSIGN_OR_RETURN(loaded.module, Resized(*loaded.module, resizing));
  }
  const double read_seconds = stopwatch.seconds();
  findings.report.set_module(loaded.module->name());
  if (request.isolate_instructions)
    return RunEachAlone(request, compiler, *loaded.module, findings);
  ASSIGN_OR_RETURN(const std::optional<Arguments> given, GivenArguments(request, loaded));
  return Job(request, compiler, *loaded.module, read_seconds, findings).Run(given);
}

absl::StatusOr<ExitStatus> Main(const CommandLine& line) {
  ASSIGN_OR_RETURN(RunRequest request, ReadRunRequest(line));
  Findings findings;
  findings.report.set_module(PlaceOf(request.module_path));
  ReportFlags(line.options, findings.report);
  request.run.watch = findings.progress.watch();
  absl::StatusOr<ExitStatus> outcome = ReadAndRun(line, request, findings);
  findings.progress.Hide();
  if (outcome.ok()) return outcome;
  ReportFailure(findings.stage, outcome.status(), findings.report);
  WriteFailure(request, findings.report);
  return outcome;
}

}  // namespace
}  // namespace tilewright

int main(int argc, char** argv) {
  return tilewright::RunTool(tilewright::kTool, argc, argv, tilewright::Main);
}
