#ifndef TILEWRIGHT_TUNING_PRECISION_SENSITIVITY_H_
#define TILEWRIGHT_TUNING_PRECISION_SENSITIVITY_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/evaluator/evaluator.h"
#include "tuning/precision/layers.h"
#include "tuning/precision/split.h"

namespace tilewright::tuning {

// What the results lose if one part of one layer takes its lowest precision.
struct Sensitivity {
  // The residuals themselves, folded into a short vector that keeps lengths and angles. A fidelity
  // truncates, so the errors of many layers point one way, and their losses do not simply add up.
  std::vector<double> residuals_at_lofi;
  double loss_of_bfp4_weights = 0;
  double loss_of_bfp8_activations = 0;
  double loss_of_bfp8_kv_cache = 0;
};

struct SensitivityRequest {
  Measure measure = Measure::kCorrelation;
  absl::Span<const InputSet> input_sets;
  Portion portion;
  // About how often the interpreter may run. If that is too few for every layer, neighbours are
  // measured together and share the loss. If it is plenty, more sets of inputs are used.
  int64_t runs = 0;
  EvaluationOptions evaluation;
};

// By layer. The layers are those of `optimized`.
absl::StatusOr<std::vector<Sensitivity>> MeasureSensitivities(const Module& optimized,
                                                              const std::vector<Layer>& layers,
                                                              const SensitivityRequest& request);

}  // namespace tilewright::tuning

#endif  // TILEWRIGHT_TUNING_PRECISION_SENSITIVITY_H_
