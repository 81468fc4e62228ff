#include "passes/pipeline.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "passes/option_patterns.h"
#include "passes/pass_manager.h"
#include "passes/registry.h"
#include "xla/status.h"
#include "xla/suggest.h"

namespace tilewright {
namespace {

// A pass that needs a target, when there is none, is a stage with nothing in it.
Stage Registered(absl::string_view name, const Target* target) {
  const PassInfo& info = *FindPass(name);
  if (info.needs_target && target == nullptr) return {.name = std::string(name)};
  return Stage::Of(info.make(target));
}

}  // namespace

Stage WholePipeline(const Target* target) {
  const auto pass = [target](absl::string_view name) { return Registered(name, target); };
  const Stage simplification = Stage::FixedPoint(
      "simplification", {
                            pass("tuple-simplifier"),
                            // Before folding, so that constants are folded at their smallest.
                            pass("algsimp"),
                            pass("constant_folding"),
                            // Before the passes that ask whether a value has one user.
                            pass("cse"),
                            pass("dce"),
                            pass("simplify-conditional"),
                            pass("simplify-while-loops"),
                            pass("while-loop-invariant-code-motion"),
                            pass("transpose-folding"),
                            pass("reshape-mover"),
                        });
  return Stage::Sequence(
      "optimization",
      {
          pass("rng-orderer"),
          pass("defuser"),
          // JAX wraps even `where` in a call, and no other pass looks across one.
          pass("call-inliner"),
          pass("auto-sharding"),
          // The other passes leave alone what has a sharding.
          pass("spmd-partitioner"),
          // Before the passes that leave alone what is marked as dynamic.
          pass("dynamic_padder"),
          pass("zero_sized_hlo_elimination"),
          simplification,
          pass("collective-combiner"),
          pass("legalize"),
          pass("product-slicer"),
          // Expansions leave tuples, repeats and constants behind. The whole of simplification
          // could undo them.
          Stage::Sequence("cleanup",
                          {pass("tuple-simplifier"), pass("constant_folding"), pass("cse"),
                           pass("dce"), pass("while-loop-invariant-code-motion")}),
          pass("layout-assignment"),
          pass("fusion"),
          // A fusion is legal only if it is one kernel.
          pass("legalize"),
      });
}

namespace {

// The pipelines within `outer`, however deep.
void CollectPipelines(const Stage& outer, std::vector<const Stage*>& found) {
  for (const Stage& stage : outer.stages) {
    if (!stage.stages.empty()) found.push_back(&stage);
    CollectPipelines(stage, found);
  }
}

std::vector<const Stage*> InnerPipelines(const Stage& outer) {
  std::vector<const Stage*> found;
  CollectPipelines(outer, found);
  return found;
}

std::vector<std::string> StageNames(const Stage& whole, bool with_target) {
  std::vector<std::string> names;
  for (const PassInfo& info : PassTable()) {
    if (with_target || !info.needs_target) names.emplace_back(info.name);
  }
  for (const Stage* pipeline : InnerPipelines(whole)) names.push_back(pipeline->name);
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

std::vector<std::string> RewriteNames(const Target* target) {
  std::vector<std::string> names;
  for (const PassInfo& info : PassTable()) {
    const Stage stage = Registered(info.name, target);
    if (stage.pass == nullptr) continue;
    const std::vector<RewriteInfo> rewrites = stage.pass->rewrites();
    if (rewrites.empty()) names.push_back(stage.name);
    for (const RewriteInfo& rewrite : rewrites) names.emplace_back(rewrite.name);
  }
  return names;
}

absl::Status CheckNames(absl::string_view flag, absl::string_view kind,
                        absl::Span<const std::string> given, absl::Span<const std::string> known,
                        absl::string_view where_listed) {
  for (const std::string& name : given) {
    if (std::ranges::find(known, name) != known.end()) continue;
    return Error(absl::StatusCode::kInvalidArgument, flag,
                 absl::StrCat(kind, " ", name, " not found."),
                 DidYouMean(name, known, where_listed));
  }
  return absl::OkStatus();
}

constexpr absl::string_view kWherePassesAreListed = "hlo-opt --list-passes lists them";

std::vector<std::string> AllNames(const Stage& whole) {
  std::vector<std::string> names = StageNames(whole, /*with_target=*/true);
  names.push_back(whole.name);
  return names;
}

// XLA_FLAGS may have been written for real XLA, so only a slip in one of our names is refused.
absl::Status CheckChosenPasses(absl::string_view flag, absl::Span<const std::string> given,
                               const Stage& whole, Module& module) {
  constexpr int kSlip = 1;
  for (const std::string& name : given) {
    const std::vector<std::string> known = AllNames(whole);
    if (NearestName(name, known, kSlip)) {
      RETURN_IF_ERROR(CheckNames(flag, "Pass", {name}, known, kWherePassesAreListed));
    } else {
      module.Warn(absl::StrCat(flag, ": ignoring ", name, ", which is not a pass of Tilewright; ",
                               DidYouMean(name, known, kWherePassesAreListed)));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckOptions(const Options& options, const Stage& whole, const Target* target,
                          Module& module) {
  if (!options.disable_hlo_passes.empty() && !options.enable_hlo_passes_only.empty()) {
    return Error(absl::StatusCode::kInvalidArgument, "--xla_enable_hlo_passes_only",
                 "cannot be combined with --xla_disable_hlo_passes", "give only one of the two");
  }
  RETURN_IF_ERROR(
      CheckChosenPasses("--xla_disable_hlo_passes", options.disable_hlo_passes, whole, module));
  RETURN_IF_ERROR(CheckChosenPasses("--xla_enable_hlo_passes_only", options.enable_hlo_passes_only,
                                    whole, module));
  if (options.disable_rewrites.empty()) return absl::OkStatus();
  return CheckNames("--xla_disable_rewrites", "Rewrite", options.disable_rewrites,
                    RewriteNames(target), "docs/passes.md lists them");
}

absl::StatusOr<Stage> StageNamed(const std::string& name, const Stage& whole,
                                 const Target* target) {
  if (const PassInfo* info = FindPass(name)) {
    if (target != nullptr || !info->needs_target) return Registered(name, target);
    return Error(absl::StatusCode::kInvalidArgument, "--passes",
                 absl::StrCat("Pass ", name, " needs a device."), "use --platform=tensix");
  }
  for (const Stage* pipeline : InnerPipelines(whole)) {
    if (pipeline->name == name) return *pipeline;
  }
  return whole;  // The one name that is left.
}

}  // namespace

absl::Status Optimize(Module& module, const Target* target, const Options& options,
                      PassStatistics* statistics, const Watch& watch) {
  const Stage whole = WholePipeline(target);
  RETURN_IF_ERROR(CheckOptions(options, whole, target, module));
  const std::vector<std::string> unmatched_before = UnmatchedPatterns(module, options);
  int64_t passes = 0;
  const Watch within_a_pass = [&](const Progress&) { return Tell(watch, {"optimizing", passes}); };
  RETURN_IF_ERROR(RunPipeline(
      module, whole, options, statistics,
      {.after = target != nullptr ? "tensix_after_optimizations" : "after_optimizations"},
      [&](const Pass&, bool, const Rewriter&) { return Tell(watch, {"optimizing", ++passes}); },
      watch ? within_a_pass : Watch()));
  // Inlining makes op_names longer, so a pattern may match only now.
  for (std::string& warning : UnmatchedPatterns(module, options)) {
    if (std::ranges::count(unmatched_before, warning) > 0) module.Warn(std::move(warning));
  }
  if (statistics != nullptr) statistics->warnings = module.warnings();
  return absl::OkStatus();
}

absl::StatusOr<Stage> PipelineOf(absl::Span<const std::string> names, const Target* target) {
  const Stage whole = WholePipeline(target);
  RETURN_IF_ERROR(CheckNames("--passes", "Pass", names, AllNames(whole), kWherePassesAreListed));
  Stage pipeline = {.name = "transforms_pipeline"};
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(pipeline.stages.emplace_back(), StageNamed(name, whole, target));
  }
  return pipeline;
}

absl::Status RunPasses(Module& module, absl::Span<const std::string> names, const Target* target,
                       const Options& options, PassStatistics* statistics) {
  RETURN_IF_ERROR(CheckOptions(options, WholePipeline(target), target, module));
  ASSIGN_OR_RETURN(const Stage pipeline, PipelineOf(names, target));
  return RunPipeline(module, pipeline, options, statistics,
                     {.before = "before_optimization", .after = "after_optimization"});
}

std::vector<std::string> PassNames(const Target* target) {
  return StageNames(WholePipeline(target), target != nullptr);
}

}  // namespace tilewright
