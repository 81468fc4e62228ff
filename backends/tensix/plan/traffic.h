#ifndef TILEWRIGHT_BACKENDS_TENSIX_PLAN_TRAFFIC_H_
#define TILEWRIGHT_BACKENDS_TENSIX_PLAN_TRAFFIC_H_

#include "backends/tensix/device/costs.h"
#include "backends/tensix/plan/load.h"
#include "backends/tensix/plan/schedule.h"

namespace tilewright::tensix {

// What the cores move at about one time between a buffer and its tensor.
struct Traffic {
  Direction direction = Direction::kRead;
  double cores = 1;
  double tiles = 0;  // Of each core, as are the next two.
  double bytes = 0;
  double transfers = 0;
};

// How long it keeps the banks and the NoC busy. That depends on where the tensor lives: on how many
// places serve it at once, and on how much of it each core finds at home.
Load LoadOf(const Schedule& schedule, const Buffer& buffer, const Traffic& traffic);

// What each core gets of a link's rate, when all send to or read from each other at once.
double CrowdedBytesPerCycle(const Device& device, Direction direction);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_PLAN_TRAFFIC_H_
