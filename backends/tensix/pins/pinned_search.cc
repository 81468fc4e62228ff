#include <algorithm>
#include <climits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "backends/tensix/emit/emitter.h"
#include "backends/tensix/pins/completion.h"
#include "backends/tensix/pins/pins.h"
#include "xla/status.h"
#include "xla/suggest.h"

namespace tilewright::tensix {
namespace {

using enum Choice::Kind;

constexpr size_t kPlansKept = 6;  // The choice, and enough runners-up to list.

// The number of the loop or the input that a setting names.
absl::StatusOr<int> NumberOf(const PlacedNest& placed, const KernelPin& pin,
                             const KernelPin::Setting& setting) {
  VarList numbers;
  std::vector<std::string> names;
  if (setting.kind == kPromoted) {
    for (const Choice choice : ChoicesOf(placed)) {
      if (choice.kind == kPromoted) numbers.push_back(choice.index);
    }
    for (const int value : numbers) names.push_back(ValueName(placed.nest, value));
  } else {
    numbers = Members(setting.kind == kSplit ? LoopsOf(placed) : BlockedLoops(placed));
    if (setting.kind == kSplit) numbers.push_back(kNoVariable);
    for (const int v : numbers) names.push_back(v < 0 ? std::string(kNoSplit) : LoopName(v));
  }
  if (const auto it = std::ranges::find(names, setting.name); it != names.end())
    return numbers[it - names.begin()];

  const std::optional<std::string> nearest = NearestName(setting.name, names, INT_MAX);
  return Error(
      absl::StatusCode::kInvalidArgument, setting.place,
      absl::StrCat(pin.name, " has no ", setting.kind == kPromoted ? "input '" : "loop '",
                   setting.name, setting.kind == kBlock ? "' that takes a block" : "'"),
      nearest ? absl::StrCat("did you mean ", *nearest, "? It has ", absl::StrJoin(names, ", "))
              : "remove the line");
}

absl::StatusOr<std::vector<FixedChoice>> FixedChoicesOf(const PlacedNest& placed,
                                                        const KernelPin& pin) {
  std::vector<FixedChoice> fixed;
  for (const KernelPin::Setting& setting : pin.settings) {
    FixedChoice& resolved = fixed.emplace_back(FixedChoice{{setting.kind}, setting.value});
    if (setting.kind == kSplit) {
      ASSIGN_OR_RETURN(resolved.value, NumberOf(placed, pin, setting));
    } else if (setting.kind == kBlock || setting.kind == kPromoted) {
      ASSIGN_OR_RETURN(resolved.choice.index, NumberOf(placed, pin, setting));
    }
  }
  return fixed;
}

// The planner's own plans for one nest. They need to cover only the shardings that are still open.
std::vector<Plan> Seeds(const Nest& nest, Holding holding, const Resources& resources,
                        SearchOptions options, const KernelPin& pin) {
  auto is_pinned = [&](Choice::Kind kind) {
    return std::ranges::count(pin.settings, kind, &KernelPin::Setting::kind) > 0;
  };
  options.breadth = is_pinned(kSplit) && is_pinned(kMembersX) && is_pinned(kMembersY) ? 1 : INT_MAX;
  std::vector<Plan> seeds;
  for (RankedPlan& ranked : SearchPlans({{{holding, nest}}}, resources, options))
    seeds.push_back(std::move(ranked.plan));
  return seeds;
}

absl::StatusOr<std::vector<RankedPlan>> PlansFor(const Nest& nest, Holding holding,
                                                 const Resources& resources,
                                                 const SearchOptions& options,
                                                 const KernelPin& pin) {
  const PlacedNest placed(nest, resources);
  ASSIGN_OR_RETURN(const std::vector<FixedChoice> fixed, FixedChoicesOf(placed, pin));
  const std::vector<Plan> seeds = Seeds(nest, holding, resources, options, pin);
  const Completion completion(placed, fixed);
  std::vector<RankedPlan> plans = completion.Plans(seeds, kPlansKept);
  if (plans[0].fits) return plans;

  const RankedPlan nearest = completion.Nearest(seeds);
  std::vector<std::string> changes;
  absl::string_view place = pin.place;
  for (size_t i = 0; nearest.fits && i < fixed.size(); ++i) {
    const int64_t value = ValueOf(nearest.plan, fixed[i].choice);
    if (value == fixed[i].value) continue;
    if (changes.empty()) place = pin.settings[i].place;
    changes.push_back(ToString(nest, fixed[i].choice, value));
  }
  if (nearest.fits && changes.empty()) return std::vector{nearest};
  const std::string cause =
      absl::StrCat(pin.name, " cannot run as pinned: ", completion.WhyNot(plans[0].plan));
  if (!nearest.fits) {
    return Error(absl::StatusCode::kResourceExhausted, place, cause,
                 "leave its holding open, and pin fewer tensors to L1");
  }
  return Error(absl::StatusCode::kInvalidArgument, place, cause,
               absl::StrCat("the nearest that works is ", absl::StrJoin(changes, " ")));
}

}  // namespace

absl::StatusOr<std::vector<RankedPlan>> PinnedPlans(const Nests& nests, const Resources& resources,
                                                    const SearchOptions& options,
                                                    const KernelPin& pin) {
  std::vector<RankedPlan> unpinned = SearchPlans(nests, resources, options);
  if (pin.settings.empty() && !pin.holding) return unpinned;
  std::vector<RankedPlan> plans;
  absl::Status refusal;
  for (const auto& [holding, nest] : nests.variants) {
    if (pin.holding && &nests.For(*pin.holding) != &nest) continue;
    absl::StatusOr<std::vector<RankedPlan>> found =
        PlansFor(nest, holding, resources, options, pin);
    // A refusal that can name a way out is the better one.
    if (refusal.ok() || absl::IsResourceExhausted(refusal)) refusal = found.status();
    if (found.ok()) plans.insert(plans.end(), found->begin(), found->end());
  }
  if (plans.empty()) return refusal;
  std::ranges::stable_sort(plans, {}, [](const RankedPlan& p) { return p.estimate.cycles; });
  // It shows what the pin costs.
  plans.insert(plans.begin() + 1, std::move(unpinned[0]));
  return plans;
}

}  // namespace tilewright::tensix
