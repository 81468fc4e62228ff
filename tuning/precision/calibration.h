#ifndef TILEWRIGHT_TUNING_PRECISION_CALIBRATION_H_
#define TILEWRIGHT_TUNING_PRECISION_CALIBRATION_H_

#include <vector>

#include "tuning/precision/budget.h"

namespace tilewright::tuning {

// Relates the loss model's estimates to the losses that trials have shown.
class Calibration {
 public:
  // `least_loss` is that of the highest precision.
  Calibration(const Budget& budget, double least_loss);

  void Note(double estimate, double loss);

  // Both go by the trial that is nearest.
  double LossAt(double estimate) const;
  double EstimateAt(double loss) const;

 private:
  struct Point {
    double estimate = 0;
    double added_loss = 0;
  };

  Point Nearest(double Point::* coordinate, double value) const;

  double least_loss_;
  double least_added_loss_;
  double exponent_;  // The added loss grows as this power of the estimate.
  std::vector<Point> points_;
};

}  // namespace tilewright::tuning

#endif  // TILEWRIGHT_TUNING_PRECISION_CALIBRATION_H_
