#include "tuning/precision/calibration.h"

#include <algorithm>
#include <cmath>

namespace tilewright::tuning {
namespace {

// A trial that adds less than this share of the budget may show only noise.
constexpr double kLeastShare = 0.1;
// Stands for zero, which has no logarithm.
constexpr double kTiny = 1e-12;

}  // namespace

// The share of rows whose argmax changes grows as the error does, and an estimate as its square.
Calibration::Calibration(const Budget& budget, double least_loss)
    : least_loss_(least_loss),
      least_added_loss_(std::max(kLeastShare * (budget.allowed_loss() - least_loss), kTiny)),
      exponent_(budget.measure == Measure::kAgreement ? 0.5 : 1) {}

void Calibration::Note(double estimate, double loss) {
  const double added = loss - least_loss_;
  // Such a trial only says that there is room for more.
  const bool is_faint = added < least_added_loss_;
  if (estimate < kTiny || (is_faint && LossAt(estimate) - least_loss_ < least_added_loss_)) return;
  points_.push_back({estimate, std::max(added, least_added_loss_)});
}

Calibration::Point Calibration::Nearest(double Point::* coordinate, double value) const {
  if (points_.empty()) return {1, 1};
  return *std::ranges::min_element(points_, {}, [&](const Point& point) {
    return std::abs(std::log(point.*coordinate / std::max(value, kTiny)));
  });
}

double Calibration::LossAt(double estimate) const {
  const Point near = Nearest(&Point::estimate, estimate);
  return least_loss_ + near.added_loss * std::pow(estimate / near.estimate, exponent_);
}

double Calibration::EstimateAt(double loss) const {
  const double added = std::max(loss - least_loss_, 0.0);
  const Point near = Nearest(&Point::added_loss, added);
  return near.estimate * std::pow(added / near.added_loss, 1 / exponent_);
}

}  // namespace tilewright::tuning
