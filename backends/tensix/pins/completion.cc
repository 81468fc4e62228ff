#include "backends/tensix/pins/completion.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "absl/strings/str_cat.h"
#include "backends/tensix/emit/emitter.h"
#include "backends/tensix/pins/narrow_dst.h"

namespace tilewright::tensix {
namespace {

using enum Choice::Kind;

// They bound the work for one pin. A round tries each choice once, and a start is one more descent.
constexpr int kMostRounds = 8;
constexpr size_t kStartsForNearest = 4;

// Any change counts for 1, and that of a size for more the larger it is.
double Distance(const FixedChoice& fixed, int64_t value) {
  if (value == fixed.value) return 0;
  const bool is_size = fixed.choice.kind != kSplit && value > 0 && fixed.value > 0;
  if (!is_size) return 2;
  const auto [low, high] = std::minmax(value, fixed.value);
  return 2 - static_cast<double>(low) / static_cast<double>(high);
}

}  // namespace

Completion::Completion(const PlacedNest& placed, std::vector<FixedChoice> fixed)
    : placed_(placed),
      estimator_(placed),
      fixed_(std::move(fixed)),
      choices_(ChoicesOf(placed)),
      tolerates_narrow_dst_(ToleratesNarrowDst(placed)) {
  // The number of groups has to come after their size.
  std::ranges::stable_sort(fixed_, {}, [](const FixedChoice& f) { return f.choice.kind; });
  for (const FixedChoice& f : fixed_) {
    if (std::ranges::count(choices_, f.choice) == 0) choices_.push_back(f.choice);
  }
}

// What is wrong with a plan, L1 aside.
std::string Completion::Fault(const Plan& plan) const {
  if (std::string objection = Objection(placed_, plan); !objection.empty()) return objection;
  for (const int v : Members(BlockedLoops(placed_))) {
    const int64_t steps = std::max<int64_t>(placed_.nest.graph.variables[v].steps(), 1);
    if (plan.blocks[v] > steps) {
      return absl::StrCat("a block of ", plan.blocks[v], " steps is longer than ", LoopName(v),
                          ", which has ", steps);
    }
  }
  if (placed_.product_loops == 0 && (plan.multicast_in_group || plan.multicast_across_groups))
    return "only the factors of a product with loops of its own can be multicast";
  if (!plan.wide_dst && !tolerates_narrow_dst_)
    return "f32 tensors, integers or bit patterns pass through its DST, which 16 bits cannot hold";
  return "";
}

std::string Completion::WhyNot(const Plan& plan) const {
  if (std::string fault = Fault(plan); !fault.empty()) return fault;
  const std::optional<Shortage> shortage = Schedule(placed_, plan).FindShortage();
  return shortage ? shortage->ToString() : "";
}

Plan Completion::Imposed(Plan plan) const {
  for (const auto& [choice, value] : fixed_) plan = With(placed_, std::move(plan), choice, value);
  return plan;
}

Completion::Candidate Completion::Judge(Plan plan) const {
  Candidate candidate;
  for (const FixedChoice& f : fixed_) candidate.distance += Distance(f, ValueOf(plan, f.choice));
  candidate.is_invalid = !Fault(plan).empty();
  if (candidate.is_invalid) {
    candidate.ranked.plan = std::move(plan);
    return candidate;
  }
  candidate.ranked = Rank(placed_, estimator_, std::move(plan));
  if (!candidate.ranked.fits) {
    candidate.excess_bytes =
        std::max<int64_t>(candidate.ranked.l1_bytes - placed_.resources.l1_bytes, 1);
  }
  return candidate;
}

// The fixed choices in the plainest plan with each split, which runs if any does, and in each seed.
std::vector<Completion::Candidate> Completion::Starts(absl::Span<const Plan> seeds) const {
  Plan plain = SmallestPlan(placed_, seeds[0].holding);
  std::vector<Candidate> starts;
  auto add = [&](Plan plan) {
    plan = Imposed(std::move(plan));
    if (std::ranges::none_of(starts, [&](const Candidate& c) { return c.ranked.plan == plan; }))
      starts.push_back(Judge(std::move(plan)));
  };
  // If none can run, the first is the one explained, so its own split should be blameless.
  Dims splits = Alternatives(placed_, plain, {kSplit});
  std::ranges::stable_partition(splits, [&](int64_t v) {
    return Has(placed_.nest.shared & ~placed_.one_core, static_cast<int>(v));
  });
  for (const int64_t split : splits) {
    plain.split = static_cast<int>(split);
    add(plain);
    add(With(placed_, plain, {kMembersX}, 1));
    add(With(placed_, plain, {kMembersX}, placed_.resources.grid_x));
  }
  for (Plan seed : seeds) {
    add(seed);
    seed.multicast_in_group = seed.multicast_across_groups = false;
    add(seed);
  }
  std::ranges::stable_sort(starts, {}, &Candidate::rank);
  return starts;
}

Completion::Candidate Completion::Improved(Candidate best, bool may_depart) const {
  for (int round = 0; round < kMostRounds; ++round) {
    const auto before = best.rank();
    for (const Choice choice : choices_) {
      const auto fixed = std::ranges::find(fixed_, choice, &FixedChoice::choice);
      if (fixed != fixed_.end() && !may_depart) continue;
      Dims values = Alternatives(placed_, best.ranked.plan, choice);
      if (fixed != fixed_.end()) values.push_back(fixed->value);
      for (const int64_t value : values) {
        Plan plan = With(placed_, best.ranked.plan, choice, value);
        Candidate other = Judge(may_depart ? std::move(plan) : Imposed(std::move(plan)));
        if (other.rank() < best.rank()) best = std::move(other);
      }
    }
    if (best.rank() == before) break;
  }
  return best;
}

std::vector<RankedPlan> Completion::Plans(absl::Span<const Plan> seeds, size_t most) const {
  std::vector<Candidate> candidates = Starts(seeds);
  candidates.resize(std::min(candidates.size(), most));
  for (Candidate& candidate : candidates) candidate = Improved(std::move(candidate), false);
  std::ranges::stable_sort(candidates, {}, &Candidate::rank);
  std::vector<RankedPlan> plans;
  for (Candidate& candidate : candidates) {
    if (plans.empty() || candidate.ranked.fits) plans.push_back(std::move(candidate.ranked));
  }
  return plans;
}

RankedPlan Completion::Nearest(absl::Span<const Plan> seeds) const {
  std::vector<Candidate> candidates = Starts(seeds);
  candidates.resize(std::min(candidates.size(), kStartsForNearest));
  for (Candidate& candidate : candidates) candidate = Improved(std::move(candidate), false);
  for (const Plan& seed : seeds | std::views::take(kStartsForNearest))
    candidates.push_back(Judge(seed));
  for (Candidate& candidate : candidates) candidate = Improved(std::move(candidate), true);
  return std::ranges::min_element(candidates, {}, &Candidate::rank)->ranked;
}

}  // namespace tilewright::tensix
