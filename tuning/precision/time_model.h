#ifndef TILEWRIGHT_TUNING_PRECISION_TIME_MODEL_H_
#define TILEWRIGHT_TUNING_PRECISION_TIME_MODEL_H_

#include <map>
#include <vector>

#include "tuning/precision/layers.h"

namespace tilewright::tuning {

// Estimates the time of a mix from the mixes that were simulated. A layer's time depends on all of
// its precision at once, since only the slowest of its resources counts, and on the format in
// which its feeder writes.
class TimeModel {
 public:
  explicit TimeModel(const std::vector<Layer>& layers);

  // `seconds` is by layer.
  void Learn(const Mix& mix, const std::vector<double>& seconds);

  // Those that it knows for a layer.
  std::vector<Precision> ChoicesFor(size_t layer) const;
  // The time of a layer and of those that it feeds. The mix must be made of known choices.
  double Around(size_t layer, const Mix& mix) const;

 private:
  struct Mean {
    double value = 0;
    int count = 0;
  };
  using ByInput = std::map<Options::Format, Mean>;

  double OfLayer(size_t layer, const Mix& mix) const;

  const std::vector<Layer>& layers_;
  std::vector<std::vector<size_t>> fed_;  // By layer, as is the next.
  std::vector<std::map<Precision, ByInput>> seconds_;
};

}  // namespace tilewright::tuning

#endif  // TILEWRIGHT_TUNING_PRECISION_TIME_MODEL_H_
