#include "jit/source.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "backends/labels.h"
#include "hlo/module_reader.h"
#include "hlo/text/printer.h"
#include "passes/dumper.h"
#include "passes/option_patterns.h"
#include "passes/pipeline.h"
#include "passes/spmd/passes.h"
#include "xla/status.h"
#include "xla/suggest.h"

namespace tilewright {

absl::StatusOr<std::unique_ptr<Module>> Source::Open() const {
  if (module != nullptr) return module->Clone();
  ASSIGN_OR_RETURN(LoadedModule loaded,
                   ReadModule(bytes, file_name, ModuleFormat::kAuto, setup->options.limits));
  if (!positions.empty()) SetPositions(*loaded.module, positions);
  RETURN_IF_ERROR(NormalizeShardings(*loaded.module));
  return std::move(loaded.module);
}

absl::StatusOr<Optimized> Source::Optimize(std::unique_ptr<Module> opened, bool is_first,
                                           const Watch& watch, PassStatistics* statistics) const {
  const Options options = is_first ? setup->options : WithoutDumps(setup->options);
  ASSIGN_OR_RETURN(std::unique_ptr<Backend> backend, setup->MakeBackend());
  RecordWrittenNames(*opened, options);
  if (runs_passes)
    RETURN_IF_ERROR(tilewright::Optimize(*opened, backend->target(), options, statistics, watch));
  return Optimized{std::move(backend), std::move(opened)};
}

absl::StatusOr<Optimized> Source::OptimizeAgain(const Watch& watch,
                                                PassStatistics* statistics) const {
  ASSIGN_OR_RETURN(std::unique_ptr<Module> opened, Open());
  return Optimize(std::move(opened), /*is_first=*/false, watch, statistics);
}

absl::StatusOr<std::string> Source::PrintStage(absl::string_view stage, bool is_first,
                                               const Watch& watch,
                                               PassStatistics* statistics) const {
  ASSIGN_OR_RETURN(const std::unique_ptr<Backend> backend, setup->MakeBackend());
  if (!absl::c_linear_search(StagesOf(*backend), stage))
    return NoSuch("stage", stage, StagesOf(*backend));
  ASSIGN_OR_RETURN(std::unique_ptr<Module> opened, Open());
  if (stage == "parsed") return Print(*opened);
  ASSIGN_OR_RETURN(Optimized optimized, Optimize(std::move(opened), is_first, watch, statistics));
  if (stage == "hlo") return Print(*optimized.module);
  return optimized.backend->PrintStage(std::move(optimized.module), stage, watch);
}

std::vector<std::string> StagesOf(const Backend& backend) {
  std::vector<std::string> stages = backend.stages();
  stages.insert(stages.begin(), {"parsed", "hlo"});
  return stages;
}

absl::Status NoSuch(absl::string_view kind, absl::string_view name,
                    const std::vector<std::string>& known) {
  return Error(absl::StatusCode::kNotFound, absl::StrCat("--", kind, "=", name),
               absl::StrCat("there is no such ", kind),
               DidYouMean(name, known, absl::StrCat("choose one of ", absl::StrJoin(known, ", "))));
}

void RecordWrittenNames(Module& module, const Options& options) {
  if (!options.InstructionPatterns().empty()) RecordWrittenNames(module);
}

}  // namespace tilewright
