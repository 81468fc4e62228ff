#ifndef TILEWRIGHT_BACKENDS_TENSIX_PINS_COMPLETION_H_
#define TILEWRIGHT_BACKENDS_TENSIX_PINS_COMPLETION_H_

#include <string>
#include <tuple>
#include <vector>

#include "absl/types/span.h"
#include "backends/tensix/pins/choices.h"
#include "backends/tensix/plan/search.h"

namespace tilewright::tensix {

struct FixedChoice {
  Choice choice;
  int64_t value = 0;
};

// Makes whole plans out of some fixed choices. It starts from seeds, which are plans for the same
// nest that can run, and changes one choice at a time for as long as that helps.
class Completion {
 public:
  Completion(const PlacedNest& placed, std::vector<FixedChoice> fixed);

  // Plans with the fixed choices, the best first. If that one does not fit, none can.
  std::vector<RankedPlan> Plans(absl::Span<const Plan> seeds, size_t most) const;

  // A plan that fits and departs as little as it can from the fixed choices.
  RankedPlan Nearest(absl::Span<const Plan> seeds) const;

  // Why a plan cannot run; empty if it can.
  std::string WhyNot(const Plan& plan) const;

 private:
  struct Candidate {
    auto rank() const {
      return std::tuple(is_invalid, excess_bytes, distance, ranked.estimate.cycles);
    }

    RankedPlan ranked;
    bool is_invalid = false;
    int64_t excess_bytes = 0;
    double distance = 0;  // From the fixed choices.
  };

  std::string Fault(const Plan& plan) const;
  Plan Imposed(Plan plan) const;
  Candidate Judge(Plan plan) const;
  std::vector<Candidate> Starts(absl::Span<const Plan> seeds) const;
  Candidate Improved(Candidate best, bool may_depart) const;

  const PlacedNest& placed_;
  Estimator estimator_;
  std::vector<FixedChoice> fixed_;
  std::vector<Choice> choices_;
  bool tolerates_narrow_dst_;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_PINS_COMPLETION_H_
