#ifndef TILEWRIGHT_BACKENDS_TENSIX_PLAN_SEARCH_H_
#define TILEWRIGHT_BACKENDS_TENSIX_PLAN_SEARCH_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/tensix/plan/estimate.h"

namespace tilewright::tensix {

// A fusion's nests, one for each way of holding values that makes a difference.
struct Nests {
  static absl::StatusOr<Nests> Of(const Computation& body, const NestOptions& options);
  const Nest& For(Holding holding) const;

  std::vector<std::pair<Holding, Nest>> variants;
};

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
};

// The best plan first, then the runners-up. There is always one, but it need not fit: it is then
// the one that needs the least L1.
std::vector<RankedPlan> SearchPlans(const Nests& nests, const Resources& resources,
                                    const SearchOptions& options = {});

// Every way of forming groups that suits the nest, with no blocks chosen yet.
std::vector<Plan> Geometries(const PlacedNest& placed);

// Why a plan that did not come from the search cannot run the nest, L1 aside; empty if it can.
std::string Objection(const PlacedNest& placed, const Plan& plan);

RankedPlan Rank(const PlacedNest& placed, const Estimator& estimator, Plan plan);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_PLAN_SEARCH_H_
