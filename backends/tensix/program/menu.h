#ifndef TILEWRIGHT_BACKENDS_TENSIX_PROGRAM_MENU_H_
#define TILEWRIGHT_BACKENDS_TENSIX_PROGRAM_MENU_H_

#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/tensix/pins/pins.h"
#include "backends/tensix/target/target.h"

namespace tilewright::tensix {

// A result that is written for the first time, so that its distribution is still to be chosen.
struct OpenResult {
  enum class Freedom : uint8_t { kAnywhere, kWithinL1, kNone };
  auto operator<=>(const OpenResult&) const = default;

  int position = 0;  // Among the kernel's tensors.
  Freedom freedom = Freedom::kAnywhere;
};

// One way to run a kernel, and what it costs.
struct Offer {
  const Plan* plan = nullptr;
  std::vector<Distribution> results;  // One for each open result.
  double cycles = 0;
  int64_t result_bytes = 0;  // Of each core's L1, as are the next two.
  int64_t buffer_bytes = 0;
  int64_t least_buffer_bytes = 0;  // With which some plan is nearly as fast.
};

// The plans of a kernel that are worth pairing with distributions: the best few on the whole grid,
// some that leave more of L1 to tensors, and those that follow their operands' shards.
class Menu {
 public:
  // `resources` has each tensor in L1 that could be there.
  Menu(const TensixTarget& target, std::shared_ptr<const Lowered> lowered, Resources resources,
       const KernelPin* pin);
  ~Menu();

  // It does most of the work, and is refused only if the pin cannot be kept.
  absl::Status Prepare();

  const std::shared_ptr<const Lowered>& lowered() const { return lowered_; }
  const Resources& resources() const { return resources_; }
  // With this much for circular buffers, some plan runs wherever the tensors are.
  int64_t least_buffer_bytes() const { return least_buffer_bytes_; }

  // The open results are in the order in which they deserve L1. There is always an offer.
  const std::vector<Offer>& OffersFor(const std::vector<Placement>& tensors,
                                      const std::vector<OpenResult>& open);

  // As SearchPlans(), under the pin and the options.
  absl::StatusOr<std::vector<RankedPlan>> Search(const Resources& resources,
                                                 SearchOptions options) const;

 private:
  struct Pricer;

  const Plan* Keep(const Plan& plan);
  Pricer& PricerFor(Holding holding, const std::vector<Placement>& tensors);
  std::vector<const Plan*> PlansFor(const std::vector<Placement>& tensors);
  Distribution AsPlanned(const Plan& plan, const std::vector<Placement>& tensors, int position);
  void AddOffers(const Plan& plan, const std::vector<Placement>& tensors,
                 const std::vector<OpenResult>& open, std::vector<Offer>& offers);

  const TensixTarget& target_;
  std::shared_ptr<const Lowered> lowered_;
  Resources resources_;
  const KernelPin* pin_;
  int64_t least_buffer_bytes_ = 0;
  std::deque<Plan> plans_;  // Offers point into it.
  std::vector<const Plan*> usual_plans_;
  std::map<std::pair<Holding, std::vector<bool>>, std::unique_ptr<Pricer>> pricers_;
  std::map<std::pair<std::vector<Placement>, std::vector<OpenResult>>, std::vector<Offer>> offers_;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_PROGRAM_MENU_H_
