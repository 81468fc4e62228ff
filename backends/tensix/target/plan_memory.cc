#include "backends/tensix/target/plan_memory.h"

namespace tilewright::tensix {
namespace {

// A memory may serve a long-lived process.
constexpr size_t kMostNests = 4096;
constexpr size_t kMostSearches = 16384;

}  // namespace

PlanMemory::LoweredOrError PlanMemory::Lower(std::string key,
                                             absl::FunctionRef<LoweredOrError()> lower) {
  {
    const std::lock_guard lock(mutex_);
    if (const auto known = lowered_.find(key); known != lowered_.end()) return known->second;
  }
  LoweredOrError lowered = lower();
  const std::lock_guard lock(mutex_);
  if (lowered_.size() == kMostNests) lowered_.clear();
  return lowered_.try_emplace(std::move(key), std::move(lowered)).first->second;
}

std::vector<RankedPlan> PlanMemory::Search(const std::shared_ptr<const Lowered>& lowered,
                                           const Resources& resources,
                                           const SearchOptions& options) {
  SearchKey key = {lowered,
                   resources.grid_x,
                   resources.grid_y,
                   resources.l1_bytes,
                   resources.fidelity,
                   resources.tensors,
                   options.breadth,
                   options.greedy_promotion,
                   options.only_at_home};
  std::optional<Plan> seed;
  if (options.seed != nullptr) seed = *options.seed;
  {
    const std::lock_guard lock(mutex_);
    for (auto [known, end] = searches_.equal_range(key); known != end; ++known) {
      if (known->second.seed == seed) return known->second.plans;
    }
  }
  std::vector<RankedPlan> plans = SearchPlans(lowered->nests, resources, options);
  const std::lock_guard lock(mutex_);
  if (searches_.size() == kMostSearches) searches_.clear();
  searches_.emplace(std::move(key), SeededSearch{std::move(seed), plans});
  return plans;
}

}  // namespace tilewright::tensix
