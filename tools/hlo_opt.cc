#include <algorithm>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "debugging/blame.h"
#include "flags/command_line.h"
#include "gflags/gflags.h"
#include "hlo/evaluator/checking/check.h"
#include "hlo/evaluator/checking/seeded_inputs.h"
#include "jit/compiler.h"
#include "passes/pipeline.h"
#include "tools/arguments.h"
#include "tools/hlo_opt_pieces.h"
#include "tools/module_formats.h"
#include "tools/progress_line.h"
#include "tools/warnings.h"
#include "xla/file.h"
#include "xla/folder.h"
#include "xla/status.h"

DEFINE_string(o, "-",
              "The output file, which is replaced whole or not at all; for --stage=metalium, "
              "perhaps a folder.");
DEFINE_string(platform, "tensix",
              "tensix, or transforms (also interpreter) for only the passes that need no device.");
DEFINE_string(stage, "hlo", "What to print: parsed, hlo (optimized), or a stage of the backend.");
DEFINE_string(passes, "", "Runs these passes, once each and in this order, and no others.");
DEFINE_bool(list_passes, false, "Prints the names that --passes takes.");
DEFINE_bool(list_stages, false, "Prints the names that --stage takes.");
DEFINE_string(
    format, "",
    "The input's format: hlo (or txt), pb, pbtxt or stablehlo. Unset, its content tells.");
DEFINE_string(output_format, "",
              "hlo, short (no % or signatures), dot, pb or pbtxt (an HloProto), module-pb or "
              "module-pbtxt (an HloModuleProto). Unset, the extension of --o tells.");
DEFINE_bool(emit_proto, false, "Prints the input as an HloProto in text, and runs no pass.");
DEFINE_bool(split_input_file, false, "Cuts the input at each line `// -----`, into modules.");
DEFINE_bool(time_passes, false,
            "Prints each pass's time and effect, and each rewrite's count, to standard error.");
DEFINE_bool(check_results, false,
            "Evaluates the module before and after the passes, on seeded inputs, and exits with 1 "
            "if the results differ.");

namespace tilewright {
namespace {

constexpr Tool kTool = {"hlo-opt", "FILE|-",
                        "Optimizes an HLO module, and prints it or a later stage of compilation."};

// What to do with each module.
struct Job {
  bool prints_module() const { return stage == "parsed" || stage == "hlo"; }
  bool writes_folder() const { return stage == "metalium" && NamesFolder(FLAGS_o); }

  Compiler compiler;
  std::string stage;
  ModuleFormat input_format;
  const OutputFormat* output_format;
  std::unique_ptr<ProgressLine> progress = std::make_unique<ProgressLine>();
};

// Flags that contradict each other are refused, so that none is ignored.
absl::Status CheckFlagsAgree(const Job& job) {
  if (FLAGS_emit_proto && (FlagWasGiven("passes") || FlagWasGiven("stage"))) {
    return Refuse("--emit-proto", "runs no pass, so it takes neither --passes nor --stage",
                  "for the optimized module as a proto, use --output_format=pbtxt");
  }
  if (FlagWasGiven("passes") && job.stage != "hlo") {
    return Refuse("--passes", "takes the place of --stage", "give only one of the two");
  }
  if (!job.prints_module() && (!FLAGS_output_format.empty() || FLAGS_check_results)) {
    return Refuse(FLAGS_check_results ? "--check_results" : "--output_format",
                  absl::StrCat("is for modules, and --stage=", job.stage, " prints none"),
                  "leave it out, or use --stage=hlo");
  }
  if (FLAGS_split_input_file && job.writes_folder()) {
    return Refuse("--split-input-file", "a folder holds the kernels of one module",
                  "export each module by itself");
  }
  if (FLAGS_split_input_file && job.output_format->is_binary) {
    return Refuse("--split-input-file", "several modules do not fit in one binary proto",
                  "choose a text format with --output_format");
  }
  return absl::OkStatus();
}

absl::StatusOr<Job> MakeJob(Compiler compiler) {
  const std::string stage = FLAGS_emit_proto ? "parsed" : FLAGS_stage;
  RETURN_IF_ERROR(CheckChoice("--stage", stage, compiler.Stages()));
  ASSIGN_OR_RETURN(const ModuleFormat input_format, InputFormatNamed("--format", FLAGS_format));
  const bool by_default_as_proto = FLAGS_emit_proto && FLAGS_output_format.empty();
  ASSIGN_OR_RETURN(
      const OutputFormat* output_format,
      ChooseOutputFormat(by_default_as_proto ? "pbtxt" : FLAGS_output_format, FLAGS_o));
  Job job = {std::move(compiler), stage, input_format, output_format};
  RETURN_IF_ERROR(CheckFlagsAgree(job));
  return job;
}

std::vector<std::string> NamedPasses() {
  return absl::StrSplit(FLAGS_passes, ',', absl::SkipEmpty());
}

absl::Status VerifyPassResults(const LoadedModule& input, const Compiler& compiler,
                               const Watch& watch) {
  ASSIGN_OR_RETURN(const Stage pipeline, FlagWasGiven("passes")
                                             ? PipelineOf(NamedPasses(), compiler.target())
                                             : WholePipeline(compiler.target()));
  return BlamePasses({input.module->Clone(), input.arguments, compiler.options()}, pipeline,
                     {.limits = compiler.options().limits, .watch = watch});
}

absl::Status Transform(Module& module, const Compiler& compiler, PassStatistics& statistics,
                       const Watch& watch) {
  if (!FlagWasGiven("passes")) {
    return Optimize(module, compiler.target(), compiler.options(), &statistics, watch);
  }
  RETURN_IF_ERROR(Tell(watch, {"optimizing"}));
  return RunPasses(module, NamedPasses(), compiler.target(), compiler.options(), &statistics);
}

// On a snapshot's own arguments, or else on seeded ones.
absl::StatusOr<Verdict> CompareResults(const Module& original, const LoadedModule& optimized,
                                       const EvaluationOptions& options) {
  std::vector<Literal> arguments = optimized.arguments;
  if (arguments.empty()) {
    ASSIGN_OR_RETURN(arguments, MakeSeededInputs(original, {.limits = options.limits}));
  }
  ASSIGN_OR_RETURN(const Literal result, Evaluate(optimized.module->entry(), arguments, options));
  return CheckResult(original, arguments, result, {}, options);
}

absl::StatusOr<std::string> Process(LoadedModule input, const Job& job, PassStatistics& statistics,
                                    ExitStatus& exit_status) {
  const Watch watch = job.progress->watch();
  if (job.compiler.options().verify_pass_results && job.stage != "parsed")
    RETURN_IF_ERROR(VerifyPassResults(input, job.compiler, watch));
  if (job.writes_folder()) {
    RETURN_IF_ERROR(
        job.compiler.ExportKernels(std::move(input.module), FLAGS_o, &statistics, watch));
    return "";
  }
  if (!job.prints_module()) {
    return job.compiler.PrintStage(std::move(input.module), job.stage, &statistics, watch);
  }
  if (job.stage == "parsed") return job.output_format->write(*input.module);
  const std::unique_ptr<Module> original = FLAGS_check_results ? input.module->Clone() : nullptr;
  RETURN_IF_ERROR(Transform(*input.module, job.compiler, statistics, watch));
  if (original != nullptr) {
    ASSIGN_OR_RETURN(const Verdict verdict,
                     CompareResults(*original, input,
                                    {.limits = job.compiler.options().limits, .watch = watch}));
    job.progress->Hide();
    if (verdict.kind != Verdict::Kind::kMatch) {
      std::cerr << original->file_name() << ": " << original->name()
                << " after the passes: " << Name(verdict.kind) << ": " << verdict.detail << '\n';
    }
    if (verdict.kind == Verdict::Kind::kMismatch) exit_status = ExitStatus::kResultsDiffer;
  }
  return job.output_format->write(*input.module);
}

absl::StatusOr<ExitStatus> ProcessFile(const std::string& path, const Job& job) {
  const std::string name = PlaceOf(path);
  const Limits& limits = job.compiler.options().limits;
  ASSIGN_OR_RETURN(std::string text, ReadFile(path, limits));
  ASSIGN_OR_RETURN(std::vector<std::string> pieces,
                   SplitInput(std::move(text), name, FLAGS_split_input_file));
  ExitStatus exit_status = ExitStatus::kDone;
  std::string output;
  for (std::string& piece : pieces) {
    RETURN_IF_ERROR(Tell(job.progress->watch(), {"reading"}));
    ASSIGN_OR_RETURN(LoadedModule input,
                     ReadModule(std::exchange(piece, {}), name, job.input_format, limits));
    const std::string module_name = input.module->name();
    PassStatistics statistics;
    ASSIGN_OR_RETURN(const std::string printed,
                     Process(std::move(input), job, statistics, exit_status));
    job.progress->Hide();
    PrintWarnings(statistics.warnings, module_name, job.compiler.options());
    if (FLAGS_time_passes) std::cerr << FormatTable(statistics);
    if (!output.empty()) absl::StrAppend(&output, kPieceMarker, "\n\n");
    output += printed;
  }
  if (!job.writes_folder()) RETURN_IF_ERROR(WriteFileAtomically(FLAGS_o, output));
  return exit_status;
}

absl::StatusOr<ExitStatus> Main(const CommandLine& line) {
  const bool has_no_device = absl::EqualsIgnoreCase(FLAGS_platform, "transforms");
  ASSIGN_OR_RETURN(Compiler compiler,
                   Compiler::Create(has_no_device ? "interpreter" : FLAGS_platform, line.options));
  if (FLAGS_list_passes || FLAGS_list_stages) {
    const std::string list = FLAGS_list_passes ? absl::StrJoin(PassNames(compiler.target()), ",")
                                               : absl::StrJoin(compiler.Stages(), "\n");
    RETURN_IF_ERROR(WriteFileAtomically(FLAGS_o, list + "\n"));
    return ExitStatus::kDone;
  }
  if (line.arguments.size() != 1) {
    return Refuse(kTool.name, absl::StrCat("takes one file, not ", line.arguments.size()),
                  "name a module, or - for standard input; --help lists the flags");
  }
  ASSIGN_OR_RETURN(const Job job, MakeJob(std::move(compiler)));
  if (!job.writes_folder()) RETURN_IF_ERROR(CheckWritable(FLAGS_o));
  return ProcessFile(line.arguments[0], job);
}

}  // namespace
}  // namespace tilewright

int main(int argc, char** argv) {
  return tilewright::RunTool(tilewright::kTool, argc, argv, tilewright::Main);
}
