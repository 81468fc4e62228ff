#include "jit/compiler.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "backends/report.h"
#include "debugging/blame.h"
#include "hlo/annotations.h"
#include "hlo/module_reader.h"
#include "hlo/text/printer.h"
#include "jit/platforms.h"
#include "jit/stopwatch.h"
#include "passes/pipeline.h"
#include "xla/literal_ops.h"
#include "xla/status.h"
#include "xla/suggest.h"

namespace tilewright {
namespace {

absl::Status Unknown(absl::string_view kind, absl::string_view name,
                     const std::vector<std::string>& known) {
  return Error(absl::StatusCode::kNotFound, absl::StrCat("--", kind, "=", name),
               absl::StrCat("there is no such ", kind),
               DidYouMean(name, known, absl::StrCat("choose one of ", absl::StrJoin(known, ", "))));
}

absl::Status CheckArguments(absl::Span<const Literal> arguments, absl::Span<const Shape> parameters,
                            absl::string_view place) {
  const auto refuse = [&](absl::string_view cause) {
    return Error(absl::StatusCode::kInvalidArgument, place, cause,
                 "pass one value of the declared shape for each parameter");
  };
  if (arguments.size() != parameters.size()) {
    return refuse(absl::StrCat("takes ", parameters.size(), " arguments, not ", arguments.size()));
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (IsInstanceOf(arguments[i].shape(), parameters[i])) continue;
    return refuse(absl::StrCat("argument ", i, " is ", arguments[i].shape().ToString(),
                               ", but the parameter is ", parameters[i].ToString()));
  }
  return absl::OkStatus();
}

// Passes rename instructions but keep their metadata, so that is where patterns find the names.
void RecordWrittenNames(Module& module, const Options& options) {
  if (options.InstructionPatterns().empty()) return;
  for (const Computation* computation : module.PostOrder()) {
    for (Instruction* instruction : computation->PostOrder()) {
      Annotations annotations = instruction->annotations();
      if (!annotations.metadata.scheduling_name.empty()) continue;
      annotations.metadata.scheduling_name = instruction->name();
      instruction->set_annotations(std::move(annotations));
    }
  }
}

}  // namespace

// What --xla_verify_pass_results keeps of a compilation.
struct Program::Verification {
  TestCase On(absl::Span<const Literal> arguments) const {
    return {module->Clone(), {arguments.begin(), arguments.end()}, options};
  }

  std::unique_ptr<Module> module;
  Options options;
  Stage pipeline;
};

absl::StatusOr<Literal> Program::Run(absl::Span<const Literal> arguments, const RunOptions& options,
                                     Report& report) const {
  if (!options.timing_only || !arguments.empty()) {
    RETURN_IF_ERROR(CheckArguments(arguments, signature_.parameters, name_));
  }
  report.Clear();
  report.set_format_version(kReportFormatVersion);
  report.set_module(name_);
  report.set_platform(platform_);
  report.set_compile_seconds(compile_seconds_);
  if (verification_ != nullptr) {
    RETURN_IF_ERROR(
        BlamePasses(verification_->On(arguments), verification_->pipeline, options.ForEvaluator()));
  }
  const Stopwatch stopwatch;
  ASSIGN_OR_RETURN(Literal result, executable_->Run(arguments, options, report));
  report.set_simulate_seconds(stopwatch.seconds());
  if (verification_ != nullptr && !options.timing_only) {
    RETURN_IF_ERROR(BlameKernels(verification_->On(arguments), *executable_, result,
                                 {.allowance = AllowanceForLiberties(report)}, options));
  }
  return result;
}

std::vector<std::string> Compiler::Platforms() {
  std::vector<std::string> names;
  for (const Platform& platform : AllPlatforms()) names.emplace_back(platform.name);
  return names;
}

absl::StatusOr<Compiler> Compiler::Create(absl::string_view platform, Options options) {
  for (const auto& [name, make_backend] : AllPlatforms()) {
    if (!absl::EqualsIgnoreCase(name, platform)) continue;
    Compiler compiler;
    compiler.platform_ = std::string(name);
    ASSIGN_OR_RETURN(compiler.backend_, make_backend(options));
    compiler.options_ = std::move(options);
    return compiler;
  }
  return Unknown("platform", platform, Platforms());
}

absl::StatusOr<Program> Compiler::Compile(absl::string_view bytes, absl::string_view file_name,
                                          const Watch& watch) const {
  const Stopwatch stopwatch;
  ASSIGN_OR_RETURN(LoadedModule loaded, ReadModule(bytes, file_name));
  ASSIGN_OR_RETURN(Program program, Compile(std::move(loaded.module), Passes::kRun, watch));
  program.compile_seconds_ = stopwatch.seconds();
  return program;
}

absl::StatusOr<Program> Compiler::Compile(std::unique_ptr<Module> module, Passes passes,
                                          const Watch& watch) const {
  const Stopwatch stopwatch;
  Program program;
  program.name_ = module->name();
  program.platform_ = platform_;
  program.signature_ = SignatureOf(module->entry());
  program.backend_ = backend_;
  RecordWrittenNames(*module, options_);
  if (options_.verify_pass_results) {
    program.verification_ = std::make_shared<Program::Verification>(Program::Verification{
        module->Clone(), options_, passes == Passes::kRun ? WholePipeline(target()) : Stage()});
  }
  if (passes == Passes::kRun)
    RETURN_IF_ERROR(Optimize(*module, target(), options_, nullptr, watch));
  ASSIGN_OR_RETURN(program.executable_, backend_->Compile(std::move(module), watch));
  program.compile_seconds_ = stopwatch.seconds();
  return program;
}

std::vector<std::string> Compiler::Stages() const {
  std::vector<std::string> stages = backend_->stages();
  stages.insert(stages.begin(), {"parsed", "hlo"});
  return stages;
}

absl::StatusOr<std::string> Compiler::PrintStage(std::unique_ptr<Module> module,
                                                 absl::string_view stage,
                                                 PassStatistics* statistics) const {
  if (!absl::c_linear_search(Stages(), stage)) return Unknown("stage", stage, Stages());
  if (stage == "parsed") return Print(*module);
  RecordWrittenNames(*module, options_);
  RETURN_IF_ERROR(Optimize(*module, target(), options_, statistics));
  if (stage == "hlo") return Print(*module);
  return backend_->PrintStage(std::move(module), stage);
}

}  // namespace tilewright
