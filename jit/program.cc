#include "jit/program.h"

#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "backends/compile_report.h"
#include "backends/report.h"
#include "debugging/blame.h"
#include "hlo/spmd/partitioned.h"
#include "jit/compilation.h"
#include "jit/guarded.h"
#include "jit/saving.h"
#include "jit/stopwatch.h"
#include "passes/pipeline.h"
#include "xla/limit_table.h"
#include "xla/literal_ops.h"
#include "xla/status.h"

namespace tilewright {
namespace {

absl::Status Refuse(absl::string_view place, absl::string_view cause) {
  return Error(absl::StatusCode::kInvalidArgument, place, cause,
               "pass one value of the declared shape for each parameter");
}

absl::Status CheckArgument(size_t number, const Shape& given, const Shape& declared,
                           absl::string_view place) {
  if (IsInstanceOf(given, declared)) return absl::OkStatus();
  return Refuse(place, absl::StrCat("argument ", number, " is ", given.ToString(),
                                    ", but the parameter is ", declared.ToString()));
}

template <typename Value>
absl::Status CheckArguments(absl::Span<const Value> arguments, absl::Span<const Shape> declared,
                            const RunOptions& options, absl::string_view place) {
  if (options.timing_only && arguments.empty()) return absl::OkStatus();
  if (arguments.size() != declared.size())
    return Refuse(place,
                  absl::StrCat("takes ", declared.size(), " arguments, not ", arguments.size()));
  for (size_t i = 0; i < arguments.size(); ++i)
    RETURN_IF_ERROR(CheckArgument(i, arguments[i].shape(), declared[i], place));
  return absl::OkStatus();
}

// Fills in the host's part of the report around `run`.
template <typename Run>
auto Reported(const Compilation& compilation, Report& report, const Run& run) {
  report.Clear();
  report.set_format_version(kReportFormatVersion);
  report.set_module(compilation.interface.name);
  report.set_platform(std::string(compilation.source.setup->platform->name));
  report.set_compile_seconds(compilation.seconds);
  ReportFlags(compilation.source.setup->options, report);
  for (const std::string& warning : compilation.compiled->warnings()) report.add_warnings(warning);
  const Stopwatch stopwatch;
  auto result = run();
  report.set_simulate_seconds(stopwatch.seconds());
  return result;
}

absl::StatusOr<Literal> RunPlainly(const Compilation& compilation,
                                   absl::Span<const Literal> arguments, const RunOptions& options,
                                   Report& report) {
  return Reported(compilation, report,
                  [&] { return compilation.compiled->Run(arguments, options, report); });
}

// For --xla_verify_pass_results.
absl::StatusOr<Literal> RunVerified(const Compilation& compilation,
                                    absl::Span<const Literal> arguments, const RunOptions& options,
                                    Report& report) {
  const Source& source = compilation.source;
  TestCase test = {nullptr, {arguments.begin(), arguments.end()}, source.setup->options};
  ASSIGN_OR_RETURN(test.module, source.Open());
  RecordWrittenNames(*test.module, test.options);
  ASSIGN_OR_RETURN(const std::unique_ptr<Backend> backend, source.setup->MakeBackend());
  RETURN_IF_ERROR(BlamePasses(test, source.runs_passes ? WholePipeline(backend->target()) : Stage(),
                              options.ForEvaluator()));
  ASSIGN_OR_RETURN(Literal result, RunPlainly(compilation, arguments, options, report));
  if (options.timing_only) return result;
  RETURN_IF_ERROR(BlameKernels(test, *compilation.compiled, result,
                               {.allowance = AllowanceForLiberties(report)}, options));
  return result;
}

// Fills in what the caller left open.
RunOptions Completed(RunOptions options, const Compilation& compilation) {
  const Options& compiled = compilation.source.setup->options;
  options.limits = LimitsOr(options.limits, compiled.limits);
  if (!options.rng_seed && !options.timing_only)
    options.rng_seed = SeedOfRun(compiled.rng_seed, (*compilation.runs)++);
  return options;
}

absl::Status CheckNumbered(int64_t number, const Shape& given, const Program& program) {
  const std::vector<Shape>& declared = program.argument_shapes();
  if (number >= 0 && number < std::ssize(declared))
    return CheckArgument(number, given, declared[number], program.name());
  return Refuse(program.name(), absl::StrCat("takes ", declared.size(),
                                             " arguments, so there is no argument ", number));
}

std::vector<Shape> LeavesOf(const Shape& shape) {
  std::vector<Shape> leaves;
  for (const Shape* leaf : shape.Leaves()) leaves.push_back(*leaf);
  return leaves;
}

}  // namespace

Program::Program(Compilation compilation) {
  const ProgramShape& signature = compilation.interface.signature;
  compilation.argument_shapes = LeavesOf(Shape::Tuple(signature.parameters));
  compilation.result_shapes = LeavesOf(signature.result);
  compilation.memory_use = compilation.compiled->memory_use();
  compilation_ = std::make_shared<const Compilation>(std::move(compilation));
}

const std::string& Program::name() const { return compilation_->interface.name; }
Program::Origin Program::origin() const { return compilation_->origin; }
const Options& Program::options() const { return compilation_->source.setup->options; }
const ProgramShape& Program::signature() const { return compilation_->interface.signature; }
const std::vector<std::string>& Program::warnings() const {
  return compilation_->compiled->warnings();
}
const std::vector<Shape>& Program::argument_shapes() const { return compilation_->argument_shapes; }
const std::vector<Shape>& Program::result_shapes() const { return compilation_->result_shapes; }
const std::vector<std::optional<int64_t>>& Program::donations() const {
  return compilation_->interface.donations;
}

const MemoryUse& Program::memory_use() const { return compilation_->memory_use; }

absl::StatusOr<std::unique_ptr<Module>> Program::ReadModule() const {
  return Guarded([&] { return compilation_->source.Open(); });
}

int64_t Program::memory_bytes() const {
  const int64_t stored = compilation_->stored_bytes;
  return std::ssize(compilation_->source.bytes) +
         (stored > 0 ? stored : std::ssize(compilation_->compiled->Serialize().value_or("")));
}

absl::StatusOr<Literal> Program::Run(absl::Span<const Literal> arguments, const RunOptions& options,
                                     Report& report) const {
  RETURN_IF_ERROR(CheckArguments(arguments, signature().parameters, options, name()));
  const auto run = this->options().verify_pass_results ? RunVerified : RunPlainly;
  return Guarded(
      [&] { return run(*compilation_, arguments, Completed(options, *compilation_), report); });
}

absl::StatusOr<Buffer> Program::Put(int64_t argument, const Literal& value) const {
  RETURN_IF_ERROR(CheckNumbered(argument, value.shape(), *this));
  return Guarded([&]() -> absl::StatusOr<Buffer> {
    ASSIGN_OR_RETURN(auto array, compilation_->compiled->Put(argument, value));
    return Buffer(std::move(array));
  });
}

absl::StatusOr<std::vector<DeviceArgument>> Program::Take(absl::Span<const Buffer> arguments,
                                                          bool donates) const {
  const auto place = [&](size_t i) { return absl::StrCat(name(), ": argument ", i); };
  std::vector<DeviceArgument> taken;
  std::vector<size_t> to_donate;
  std::set<const Buffer::State*> seen;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (taken.emplace_back(arguments[i].Share()).array == nullptr) return Buffer::Donated(place(i));
    if (!donates || !donations()[i]) continue;
    to_donate.push_back(i);
    if (seen.insert(arguments[i].state_.get()).second) continue;
    return Error(absl::StatusCode::kInvalidArgument, place(i), "the buffer is donated twice",
                 "pass a buffer of its own for each donated argument");
  }
  for (const size_t i : to_donate) {
    taken[i] = {};  // This call must not count among the readers, or the memory is never reused.
    taken[i] = arguments[i].Donate();
    if (taken[i].array == nullptr) return Buffer::Donated(place(i));
  }
  return taken;
}

absl::Status Program::Verify(absl::Span<const Buffer> arguments, const RunOptions& options) const {
  std::vector<Literal> leaves;
  for (const Buffer& argument : arguments) {
    ASSIGN_OR_RETURN(leaves.emplace_back(), argument.Read());
  }
  const Literal all = options.timing_only && leaves.empty()
                          ? Literal()
                          : Literal::FromLeaves(Shape::Tuple(signature().parameters), leaves);
  Report unused;
  return RunVerified(*compilation_, all.elements(), options, unused).status();
}

absl::StatusOr<std::vector<Buffer>> Program::Execute(absl::Span<const Buffer> arguments,
                                                     const RunOptions& given,
                                                     Report& report) const {
  const RunOptions options = Completed(given, *compilation_);
  RETURN_IF_ERROR(CheckArguments(arguments, argument_shapes(), options, name()));
  return Guarded([&]() -> absl::StatusOr<std::vector<Buffer>> {
    RETURN_IF_ERROR(Tell(options.watch, {"starting"}));
    if (this->options().verify_pass_results) RETURN_IF_ERROR(Verify(arguments, options));
    ASSIGN_OR_RETURN(const std::vector<DeviceArgument> taken,
                     Take(arguments, !options.timing_only));
    const auto run = [&] { return compilation_->compiled->Execute(taken, options, report); };
    ASSIGN_OR_RETURN(const DeviceArrays arrays, Reported(*compilation_, report, run));
    if (options.timing_only) return std::vector<Buffer>();
    if (arrays.size() != result_shapes().size())
      return absl::InternalError("the executable contradicts itself on its results");
    std::vector<Buffer> results;
    for (const std::shared_ptr<DeviceArray>& array : arrays) results.push_back(Buffer(array));
    return results;
  });
}

absl::Status Program::Estimate(const std::map<int64_t, Buffer>& given, RunOptions options,
                               Report& report, std::map<int64_t, Literal>* followed) const {
  options.timing_only = true;
  options = Completed(std::move(options), *compilation_);
  std::vector<DeviceArgument> arguments(argument_shapes().size());
  for (const auto& [number, buffer] : given) {
    RETURN_IF_ERROR(CheckNumbered(number, buffer.shape(), *this));
    arguments[number] = buffer.Share();
    if (arguments[number].array == nullptr)
      return Buffer::Donated(absl::StrCat(name(), ": argument ", number));
  }
  return Guarded([&]() -> absl::Status {
    if (this->options().verify_pass_results) RETURN_IF_ERROR(Verify({}, options));
    const auto run = [&] { return compilation_->compiled->Execute(arguments, options, report); };
    ASSIGN_OR_RETURN(const DeviceArrays results, Reported(*compilation_, report, run));
    for (int64_t i = 0; followed != nullptr && i < std::ssize(results); ++i) {
      if (results[i] == nullptr) continue;
      ASSIGN_OR_RETURN((*followed)[i], results[i]->Read(options.host_threads));
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<std::string> Program::PrintStage(absl::string_view stage, const Watch& watch) const {
  return Guarded([&] { return compilation_->source.PrintStage(stage, /*is_first=*/false, watch); });
}

absl::StatusOr<std::string> Program::LaunchConfig(const std::map<std::string, int64_t>& sizes,
                                                  const Watch& watch) const {
  return Guarded([&]() -> absl::StatusOr<std::string> {
    ASSIGN_OR_RETURN(Optimized optimized, compilation_->source.OptimizeAgain(watch));
    return optimized.backend->PrintLaunchConfig(std::move(optimized.module), sizes, watch);
  });
}

absl::Status Program::Explain(Report& report, const Watch& watch) const {
  return Guarded([&]() -> absl::Status {
    PassStatistics statistics;
    ASSIGN_OR_RETURN(Optimized optimized, compilation_->source.OptimizeAgain(watch, &statistics));
    ReportPasses(statistics, report);
    return optimized.backend->Explain(std::move(optimized.module), report, watch);
  });
}

absl::StatusOr<std::string> Program::FindFasterPins(absl::Span<const std::string> kernels,
                                                    const Watch& watch) const {
  return Guarded([&]() -> absl::StatusOr<std::string> {
    ASSIGN_OR_RETURN(Optimized optimized, compilation_->source.OptimizeAgain(watch));
    return optimized.backend->FindFasterPins(std::move(optimized.module), kernels, watch);
  });
}

const ShardedBoundary* Program::boundary() const { return compilation_->compiled->boundary(); }
int64_t Program::argument_lists() const { return compilation_->argument_lists; }

absl::StatusOr<Program> Program::ByShard() const {
  const ShardedBoundary* cut = boundary();
  if (cut == nullptr) return *this;
  if (options().verify_pass_results) {
    return Error(absl::StatusCode::kUnimplemented, "--xla_verify_pass_results",
                 "it needs whole arrays, and these are shards",
                 "save the module, and verify it with hlo-run");
  }
  Compilation view = {compilation_->source,
                      {name(), {}, {}},
                      compilation_->compiled->ByShard(),
                      origin(),
                      compilation_->seconds};
  view.argument_lists = cut->grid().count();
  auto& [parameters, result] = view.interface.signature;
  for (int64_t chip = 0; chip < view.argument_lists; ++chip) {
    parameters.push_back(Shape::Tuple(cut->shards().parameters));
    result.elements().push_back(cut->shards().result);
    for (const std::optional<int64_t>& heir : donations()) {
      view.interface.donations.push_back(
          heir ? std::optional(*heir + chip * std::ssize(result_shapes())) : std::nullopt);
    }
  }
  return Program(std::move(view));
}

absl::StatusOr<std::string> Program::Save() const {
  if (argument_lists() > 1) {
    return Error(absl::StatusCode::kFailedPrecondition, name(), "it is a view by shard",
                 "save the program that ByShard() was called on");
  }
  return Guarded([&] { return SaveCompilation(*compilation_); });
}

absl::string_view Name(Program::Origin origin) {
  constexpr absl::string_view kNames[] = {"compiled", "memory", "disk", "loaded"};
  return kNames[static_cast<int>(origin)];
}

}  // namespace tilewright
