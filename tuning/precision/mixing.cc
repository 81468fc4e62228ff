#include "tuning/precision/mixing.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace tilewright::tuning {
namespace {

// No precision is given up for less than this share of the time around a layer.
constexpr double kLeastGain = 0.002;
// Among changes that cost nothing, the one that saves most comes first.
constexpr double kLeastLoss = 1e-15;

struct Change {
  size_t layer = 0;
  Precision precision;
  double added_loss = 0;
  double worth = 0;  // The seconds that it saves for each unit of loss.
};

std::optional<Change> BestChange(const TimeModel& times, const LossModel& losses, Mix mix,
                                 double spare_loss) {
  const std::vector<double> alignments = losses.Alignments(mix);
  std::optional<Change> best;
  for (size_t layer = 0; layer < mix.size(); ++layer) {
    const Precision now = mix[layer];
    const double seconds = times.Around(layer, mix);
    for (const Precision& choice : times.ChoicesFor(layer)) {
      const double added = losses.OfChange(layer, now, choice, alignments[layer]);
      if (added > spare_loss) continue;
      mix[layer] = choice;
      const double saved = seconds - times.Around(layer, mix);
      const double worth = saved / std::max(added, kLeastLoss);
      if (saved > kLeastGain * seconds && (!best || worth > best->worth))
        best = {layer, choice, added, worth};
    }
    mix[layer] = now;
  }
  return best;
}

}  // namespace

Mix FastestMix(const TimeModel& times, const LossModel& losses, Mix start, double allowed_loss) {
  Mix mix = std::move(start);
  double loss = losses.Of(mix);
  while (const std::optional<Change> change = BestChange(times, losses, mix, allowed_loss - loss)) {
    mix[change->layer] = change->precision;
    loss += change->added_loss;
  }
  return mix;
}

}  // namespace tilewright::tuning
