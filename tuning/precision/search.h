#ifndef TILEWRIGHT_TUNING_PRECISION_SEARCH_H_
#define TILEWRIGHT_TUNING_PRECISION_SEARCH_H_

#include <cstdint>
#include <functional>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/precision_search.pb.h"
#include "flags/options.h"
#include "hlo/module.h"
#include "tuning/precision/budget.h"
#include "tuning/precision/split.h"
#include "xla/watch.h"

// Finds the fastest precision for each layer that keeps the results within a budget.
//
// A run with the chip's values is slow, and there are far too many mixes to try. So two models
// propose mixes, and only a few get a trial. The time model learns from runs of time alone, and
// the loss model from the interpreter. Nothing is returned that has not passed a trial.

namespace tilewright::tuning {

struct SearchRequest {
  Budget budget;
  std::vector<InputSet> input_sets;
  std::vector<int64_t> results = {};  // The leaves that are judged. If empty, the usual ones.
  // As SensitivityRequest::runs. With 0, the size of the module decides.
  int64_t interpreter_runs = 0;
  int host_threads = 0;
  // If it cancels the search or ends it at a deadline, what was found until then is returned.
  Watch watch = {};
  // Sees the findings after each trial. An error ends the search.
  std::function<absl::Status(const PrecisionSearch&)> after_trial = {};
};

// The module is verified, and its shardings are normalized. If even the highest precision misses
// the budget, the findings have no `best`.
absl::StatusOr<PrecisionSearch> SearchPrecision(const Module& module, const Options& options,
                                                const SearchRequest& request);

}  // namespace tilewright::tuning

#endif  // TILEWRIGHT_TUNING_PRECISION_SEARCH_H_
