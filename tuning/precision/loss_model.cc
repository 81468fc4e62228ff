#include "tuning/precision/loss_model.h"

#include <cmath>
#include <numeric>
#include <utility>

namespace tilewright::tuning {
namespace {

using Fidelity = Options::MathFidelity;
using Format = Options::Format;

// Each of bfp8's four more bits halves the error, and so quarters the loss.
constexpr double kBfp8LossOverBfp4 = 1.0 / 256;

// The part of a value that is lost on average, in proportion, if so many bits of so many are kept.
double Dropped(int kept, int bits) {
  return kept < bits ? std::ldexp(1, -kept) - std::ldexp(1, -bits) : 0;
}

// The same for a product. The matrix unit's phases take these bits of its two factors.
double DroppedOfProduct(Fidelity fidelity, Format right_format, bool is_f32) {
  const int left_kept = fidelity == Fidelity::kLoFi || fidelity == Fidelity::kHiFi2 ? 7 : 11;
  const int right_kept = fidelity == Fidelity::kLoFi ? 5 : 10;
  const int bits = is_f32 ? 24 : 8;
  // Most elements of a block are a bit below its largest.
  const int right_bits = right_format == Format::kTyped  ? bits
                         : right_format == Format::kBfp8 ? 6
                                                         : 3;
  return Dropped(left_kept, bits) + Dropped(right_kept, right_bits);
}

}  // namespace

LossModel::LossModel(const std::vector<Layer>& layers, std::vector<Sensitivity> sensitivities)
    : layers_(layers), sensitivities_(std::move(sensitivities)) {
  for (const Sensitivity& one : sensitivities_) {
    const std::vector<double>& a = one.residuals_at_lofi;
    std::vector<double>& row = overlaps_.emplace_back();
    for (const Sensitivity& other : sensitivities_) {
      const std::vector<double>& b = other.residuals_at_lofi;
      row.push_back(b.empty() ? 0 : std::inner_product(a.begin(), a.end(), b.begin(), 0.0));
    }
  }
}

double LossModel::Truncation(size_t layer, const Precision& precision) const {
  const bool is_f32 = layers_[layer].has_f32_products;
  if (is_f32 && precision.f32_matmul == Options::F32Matmul::kExact) return 0;
  const Format right = layers_[layer].weights.empty() ? precision.kv_cache : precision.weights;
  return DroppedOfProduct(precision.fidelity, right, is_f32) /
         DroppedOfProduct(Fidelity::kLoFi, Format::kTyped, is_f32);
}

double LossModel::RoundingLoss(size_t layer, const Precision& precision) const {
  const Sensitivity& measured = sensitivities_[layer];
  double loss = 0;
  if (precision.weights != Format::kTyped) {
    loss += measured.loss_of_bfp4_weights *
            (precision.weights == Format::kBfp8 ? kBfp8LossOverBfp4 : 1);
  }
  if (precision.activations != Format::kTyped) loss += measured.loss_of_bfp8_activations;
  if (precision.kv_cache != Format::kTyped) loss += measured.loss_of_bfp8_kv_cache;
  return loss;
}

std::vector<double> LossModel::Alignments(const Mix& mix) const {
  std::vector<double> alignments(mix.size());
  for (size_t other = 0; other < mix.size(); ++other) {
    const double truncation = Truncation(other, mix[other]);
    for (size_t layer = 0; layer < mix.size(); ++layer)
      alignments[layer] += truncation * overlaps_[other][layer];
  }
  return alignments;
}

double LossModel::Of(const Mix& mix) const {
  const std::vector<double> alignments = Alignments(mix);
  double loss = 0;
  for (size_t layer = 0; layer < mix.size(); ++layer)
    loss += RoundingLoss(layer, mix[layer]) + Truncation(layer, mix[layer]) * alignments[layer];
  return loss;
}

double LossModel::OfLayer(size_t layer, const Precision& precision) const {
  return OfChange(layer, Precision(), precision, /*alignment=*/0);
}

double LossModel::OfChange(size_t layer, const Precision& from, const Precision& to,
                           double alignment) const {
  const double step = Truncation(layer, to) - Truncation(layer, from);
  return RoundingLoss(layer, to) - RoundingLoss(layer, from) +
         step * (2 * alignment + step * overlaps_[layer][layer]);
}

}  // namespace tilewright::tuning
