#include "jit/compiler.h"

#include <utility>

#include "absl/strings/match.h"
#include "flags/xla_flags.h"
#include "hlo/verifier.h"
#include "jit/compilation.h"
#include "jit/guarded.h"
#include "jit/saving.h"
#include "jit/stopwatch.h"
#include "passes/dumper.h"
#include "passes/pass_manager.h"
#include "passes/spmd/passes.h"
#include "xla/status.h"

namespace tilewright {

std::vector<std::string> Compiler::Platforms() {
  std::vector<std::string> names;
  for (const Platform& platform : AllPlatforms()) names.emplace_back(platform.name);
  return names;
}

absl::StatusOr<Compiler> Compiler::Create(absl::string_view platform, Options options) {
  for (const Platform& known : AllPlatforms()) {
    if (absl::EqualsIgnoreCase(known.name, platform))
      return Compiler().With({&known, std::move(options), {}});
  }
  return NoSuch("platform", platform, Platforms());
}

absl::StatusOr<Compiler> Compiler::With(Setup setup) const {
  return Guarded([&]() -> absl::StatusOr<Compiler> {
    Compiler compiler = *this;
    RETURN_IF_ERROR(setup.platform->read_files(setup.options, setup.files));
    ASSIGN_OR_RETURN(compiler.backend_, setup.MakeBackend());
    compiler.setup_ = std::make_shared<const Setup>(std::move(setup));
    return compiler;
  });
}

absl::StatusOr<Compiler> Compiler::WithFlags(absl::string_view flags, Sender sender,
                                             std::vector<std::string>* warnings) const {
  Options asked = options();
  std::vector<std::string> unheard;
  RETURN_IF_ERROR(ApplyFlags(flags, asked, warnings != nullptr ? *warnings : unheard));
  if (asked == options()) return *this;
  if (sender == Sender::kStranger) RETURN_IF_ERROR(CheckStrangersOptions(asked, options()));
  return With({setup_->platform, std::move(asked), setup_->files, setup_->plan_keeper});
}

Compiler Compiler::WithCache(const Cache& cache) const {
  Compiler compiler = *this;
  compiler.cache_ = cache.store_;
  return compiler;
}

Compiler Compiler::WithPass(std::shared_ptr<const Pass> pass) const {
  Compiler compiler = *this;
  compiler.passes_.push_back(std::move(pass));
  return compiler;
}

Compiler Compiler::WithSharedPlans() const {
  Setup setup = *setup_;
  setup.plan_keeper = backend_;
  Compiler compiler = *this;
  compiler.setup_ = std::make_shared<const Setup>(std::move(setup));
  return compiler;
}

absl::string_view Compiler::platform() const { return setup_->platform->name; }
const Options& Compiler::options() const { return setup_->options; }
const Target* Compiler::target() const { return backend_->target(); }
std::vector<std::string> Compiler::Stages() const { return StagesOf(*backend_); }

absl::StatusOr<Source> Compiler::SourceOf(std::unique_ptr<Module> module, Passes passes) const {
  if (module == nullptr) return absl::InvalidArgumentError("there is no module");
  const Instruction* culprit = nullptr;
  RETURN_IF_ERROR(Verify(*module, options().limits, culprit));
  RETURN_IF_ERROR(NormalizeShardings(*module));
  if (!passes_.empty()) {
    Stage own = {.name = "custom"};
    for (const auto& pass : passes_) own.stages.push_back({std::string(pass->name()), pass});
    RETURN_IF_ERROR(RunPipeline(*module, own, WithoutDumps(options())));
  }
  Source source = {setup_, passes == Passes::kRun, module->file_name()};
  source.module = std::move(module);
  return source;
}

absl::StatusOr<Program> Compiler::Timed(absl::FunctionRef<absl::StatusOr<Compilation>()> compile) {
  return Guarded([&]() -> absl::StatusOr<Program> {
    const Stopwatch stopwatch;
    ASSIGN_OR_RETURN(Compilation compilation, compile());
    compilation.seconds = stopwatch.seconds();
    return Program(std::move(compilation));
  });
}

absl::StatusOr<Program> Compiler::Compile(absl::string_view bytes, absl::string_view file_name,
                                          const Watch& watch) const {
  return Timed([&]() -> absl::StatusOr<Compilation> {
    Source source = {setup_, /*runs_passes=*/true, std::string(file_name), std::string(bytes)};
    if (!passes_.empty()) {
      ASSIGN_OR_RETURN(std::unique_ptr<Module> module, source.Open());
      ASSIGN_OR_RETURN(source, SourceOf(std::move(module), Passes::kRun));
    }
    return CompileSource(source, cache_.get(), watch);
  });
}

absl::StatusOr<Program> Compiler::Compile(std::unique_ptr<Module> module, Passes passes,
                                          const Watch& watch) const {
  return Timed([&]() -> absl::StatusOr<Compilation> {
    ASSIGN_OR_RETURN(const Source source, SourceOf(std::move(module), passes));
    return CompileSource(source, cache_.get(), watch);
  });
}

absl::StatusOr<Program> Compiler::Load(absl::string_view bytes, absl::string_view file_name,
                                       Sender sender, const Watch& watch) const {
  return Timed([&]() -> absl::StatusOr<Compilation> {
    ASSIGN_OR_RETURN(Compilation loaded,
                     LoadCompilation(bytes, file_name, options().limits, sender == Sender::kOwner));
    if (loaded.compiled == nullptr) {
      absl::StatusOr<Compilation> again = CompileSource(loaded.source, cache_.get(), watch);
      if (!absl::IsInvalidArgument(again.status())) return again;
      ASSIGN_OR_RETURN(const Source freed, WithoutPlacement(loaded.source, again.status()));
      return CompileSource(freed, nullptr, watch);
    }
    loaded.origin = Program::Origin::kLoaded;
    return loaded;
  });
}

absl::StatusOr<std::string> Compiler::PrintStage(std::unique_ptr<Module> module,
                                                 absl::string_view stage,
                                                 PassStatistics* statistics,
                                                 const Watch& watch) const {
  return Guarded([&]() -> absl::StatusOr<std::string> {
    ASSIGN_OR_RETURN(const Source source, SourceOf(std::move(module), Passes::kRun));
    return source.PrintStage(stage, /*is_first=*/true, watch, statistics);
  });
}

absl::Status Compiler::ExportKernels(std::unique_ptr<Module> module, absl::string_view folder,
                                     PassStatistics* statistics, const Watch& watch) const {
  return Guarded([&]() -> absl::Status {
    ASSIGN_OR_RETURN(const Source source, SourceOf(std::move(module), Passes::kRun));
    ASSIGN_OR_RETURN(std::unique_ptr<Module> opened, source.Open());
    ASSIGN_OR_RETURN(Optimized optimized,
                     source.Optimize(std::move(opened), /*is_first=*/true, watch, statistics));
    return optimized.backend->ExportKernels(std::move(optimized.module), folder, watch);
  });
}

}  // namespace tilewright
