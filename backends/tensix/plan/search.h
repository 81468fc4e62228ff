#ifndef TILEWRIGHT_BACKENDS_TENSIX_PLAN_SEARCH_H_
#define TILEWRIGHT_BACKENDS_TENSIX_PLAN_SEARCH_H_

#include <optional>
#include <vector>

#include "backends/tensix/nest/nests.h"
#include "backends/tensix/plan/estimate.h"
#include "backends/tensix/plan/geometry.h"

namespace tilewright::tensix {

struct RankedPlan {
  Plan plan;
  Estimate estimate;
  int64_t l1_bytes = 0;
  int cores = 0;
  bool fits = false;
  std::optional<int64_t> trial_cycles = {};  // Simulated, if it was tried against others.
};

struct SearchOptions {
  // How many ways of using the grid have their blocks refined.
  int breadth = 10;
  // Promotes inputs that are reused, smallest first, while they fit, and not by estimated cycles.
  bool greedy_promotion = false;
  // Tries only the geometries that keep some tensor's shards at home, so that it may find no plan.
  bool only_at_home = false;
  const Plan* seed = nullptr;  // One more to start from.
};

// The best plan first, then the runners-up. There is always one, but it need not fit: it is then
// the one that needs the least L1.
std::vector<RankedPlan> SearchPlans(const Nests& nests, const Resources& resources,
                                    const SearchOptions& options = {});

RankedPlan Rank(const PlacedNest& placed, const Estimator& estimator, Plan plan);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_PLAN_SEARCH_H_
