#ifndef TILEWRIGHT_TUNING_PRECISION_SURVEY_H_
#define TILEWRIGHT_TUNING_PRECISION_SURVEY_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "tuning/precision/layers.h"

namespace tilewright::tuning {

// One precision for the whole module, and its time.
struct UniformSetting {
  Precision precision;
  double seconds = 0;
  std::vector<double> layer_seconds;
};

// Times every uniform setting that fits the device, but for those with an option that changes
// nothing. The highest precision comes first.
absl::StatusOr<std::vector<UniformSetting>> SurveyUniformSettings(
    const Layers& layers, absl::FunctionRef<absl::StatusOr<Build>(const Precision&)> build);

}  // namespace tilewright::tuning

#endif  // TILEWRIGHT_TUNING_PRECISION_SURVEY_H_
