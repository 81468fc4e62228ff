#ifndef TILEWRIGHT_BACKENDS_TENSIX_PINS_DISTRIBUTION_PIN_H_
#define TILEWRIGHT_BACKENDS_TENSIX_PINS_DISTRIBUTION_PIN_H_

#include <optional>
#include <string>

#include "backends/tensix/plan/plan.h"

namespace tilewright::tensix {

// A distribution as a pin file spells it. pins.proto explains the fields; one that is left out is
// 0.
struct DistributionPin {
  // Nothing if the planner is to choose. `grid` is all that the module may use.
  std::optional<Distribution> For(PageGrid pages, const Resources& grid) const;

  MemoryKind memory = MemoryKind::kDram;
  std::optional<Shards> shards = {};
  int64_t run = 0;
  int64_t places = 0;
  CoreOrder cores = {1, 1, 0};
};

// The fields that pin it, less those that may be left out.
std::string ToPin(const Distribution& distribution, const Resources& grid);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_PINS_DISTRIBUTION_PIN_H_
