#ifndef TILEWRIGHT_TUNING_PRECISION_MIXING_H_
#define TILEWRIGHT_TUNING_PRECISION_MIXING_H_

#include "tuning/precision/loss_model.h"
#include "tuning/precision/time_model.h"

namespace tilewright::tuning {

// A mix that the models take to be the fastest within that loss. From `start`, it keeps making the
// change that saves the most time for the loss that it adds.
Mix FastestMix(const TimeModel& times, const LossModel& losses, Mix start, double allowed_loss);

}  // namespace tilewright::tuning

#endif  // TILEWRIGHT_TUNING_PRECISION_MIXING_H_
