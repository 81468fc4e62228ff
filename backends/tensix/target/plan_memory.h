#ifndef TILEWRIGHT_BACKENDS_TENSIX_TARGET_PLAN_MEMORY_H_
#define TILEWRIGHT_BACKENDS_TENSIX_TARGET_PLAN_MEMORY_H_

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "backends/tensix/target/target.h"
#include "backends/tensix/vector/routine_memory.h"

namespace tilewright::tensix {

// What has been worked out for the kernels of one device. Each answer depends on its question
// alone, so compilations may share a memory, and it is thread-safe.
class PlanMemory {
 public:
  using LoweredOrError = absl::StatusOr<std::shared_ptr<const Lowered>>;

  explicit PlanMemory(Device device) : device_(std::move(device)) {}

  // Nests point to these two.
  const Device& device() const { return device_; }
  lanes::RoutineMemory& routines() { return routines_; }

  // Calls `lower` unless it has met `key`.
  LoweredOrError Lower(std::string key, absl::FunctionRef<LoweredOrError()> lower);
  // As SearchPlans().
  std::vector<RankedPlan> Search(const std::shared_ptr<const Lowered>& lowered,
                                 const Resources& resources, const SearchOptions& options);

 private:
  // The key keeps its nests alive, so that no others can take their address.
  using SearchKey = std::tuple<std::shared_ptr<const Lowered>, int, int, int64_t, Fidelity,
                               std::vector<Placement>, int, bool, bool>;
  struct SeededSearch {
    std::optional<Plan> seed;
    std::vector<RankedPlan> plans;
  };

  const Device device_;
  lanes::RoutineMemory routines_;
  std::mutex mutex_;
  std::map<std::string, LoweredOrError> lowered_;
  std::multimap<SearchKey, SeededSearch> searches_;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_TARGET_PLAN_MEMORY_H_
