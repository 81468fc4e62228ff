#ifndef TILEWRIGHT_TUNING_PRECISION_LOSS_MODEL_H_
#define TILEWRIGHT_TUNING_PRECISION_LOSS_MODEL_H_

#include <vector>

#include "tuning/precision/layers.h"
#include "tuning/precision/sensitivity.h"

namespace tilewright::tuning {

// Estimates the loss that a mix adds to the default's. Small errors pass through a model in
// proportion, so one measurement of a part serves for all its precisions. Rounding errors are
// independent, and their losses add up. Those of truncation add up as vectors.
class LossModel {
 public:
  LossModel(const std::vector<Layer>& layers, std::vector<Sensitivity> sensitivities);

  double Of(const Mix& mix) const;
  // If only that layer had less than the default.
  double OfLayer(size_t layer, const Precision& precision) const;

  // For each layer, how far the truncations of the whole mix go in the direction of its own.
  std::vector<double> Alignments(const Mix& mix) const;
  // What changing one layer of a mix adds. It takes that layer's alignment.
  double OfChange(size_t layer, const Precision& from, const Precision& to, double alignment) const;

 private:
  // As a multiple of that at LoFi.
  double Truncation(size_t layer, const Precision& precision) const;
  double RoundingLoss(size_t layer, const Precision& precision) const;

  const std::vector<Layer>& layers_;
  std::vector<Sensitivity> sensitivities_;
  std::vector<std::vector<double>> overlaps_;  // The dot products of the residuals at LoFi.
};

}  // namespace tilewright::tuning

#endif  // TILEWRIGHT_TUNING_PRECISION_LOSS_MODEL_H_
