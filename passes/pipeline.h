#ifndef TILEWRIGHT_PASSES_PIPELINE_H_
#define TILEWRIGHT_PASSES_PIPELINE_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "flags/options.h"
#include "hlo/module.h"
#include "passes/pass.h"
#include "passes/pass_manager.h"
#include "passes/pass_statistics.h"
#include "xla/watch.h"

namespace tilewright {

// The way of a module, from parsed to optimized.
Stage WholePipeline(const Target* target);
// The named passes or pipelines, once each and in this order.
absl::StatusOr<Stage> PipelineOf(absl::Span<const std::string> names, const Target* target);

// Runs the whole pipeline on a verified module, and writes the dumps that `options` ask for. With
// no `target`, that is the passes that need no device.
absl::Status Optimize(Module& module, const Target* target, const Options& options,
                      PassStatistics* statistics = nullptr, const Watch& watch = {});

// Runs PipelineOf(names) instead.
absl::Status RunPasses(Module& module, absl::Span<const std::string> names, const Target* target,
                       const Options& options, PassStatistics* statistics = nullptr);

// The names that RunPasses() takes for `target`, sorted.
std::vector<std::string> PassNames(const Target* target);

}  // namespace tilewright

#endif  // TILEWRIGHT_PASSES_PIPELINE_H_
