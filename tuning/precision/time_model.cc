#include "tuning/precision/time_model.h"

namespace tilewright::tuning {

TimeModel::TimeModel(const std::vector<Layer>& layers)
    : layers_(layers), fed_(layers.size()), seconds_(layers.size()) {
  for (size_t layer = 0; layer < layers.size(); ++layer) {
    if (const size_t feeder = layers[layer].feeder; feeder != layer) fed_[feeder].push_back(layer);
  }
}

void TimeModel::Learn(const Mix& mix, const std::vector<double>& seconds) {
  for (size_t layer = 0; layer < mix.size(); ++layer) {
    Mean& mean = seconds_[layer][mix[layer]][mix[layers_[layer].feeder].activations];
    mean.value += (seconds[layer] - mean.value) / ++mean.count;
  }
}

std::vector<Precision> TimeModel::ChoicesFor(size_t layer) const {
  std::vector<Precision> choices;
  for (const auto& [precision, by_input] : seconds_[layer]) choices.push_back(precision);
  return choices;
}

double TimeModel::Around(size_t layer, const Mix& mix) const {
  double seconds = OfLayer(layer, mix);
  for (const size_t other : fed_[layer]) seconds += OfLayer(other, mix);
  return seconds;
}

double TimeModel::OfLayer(size_t layer, const Mix& mix) const {
  const Options::Format input = mix[layers_[layer].feeder].activations;
  const ByInput& known = seconds_[layer].at(mix[layer]);
  if (const auto found = known.find(input); found != known.end()) return found->second.value;
  // Uniform settings change the input and the output together, so each gets half of the credit.
  const double with_own_format = known.begin()->second.value;
  Precision like_input = mix[layer];
  like_input.activations = input;
  const auto other = seconds_[layer].find(like_input);
  if (other == seconds_[layer].end() || !other->second.contains(input)) return with_own_format;
  return (with_own_format + other->second.at(input).value) / 2;
}

}  // namespace tilewright::tuning
