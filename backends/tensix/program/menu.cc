#include "backends/tensix/program/menu.h"

#include <algorithm>
#include <ranges>

#include "backends/tensix/plan/geometry.h"
#include "backends/tensix/target/plan_memory.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

using Freedom = OpenResult::Freedom;

// Geometries on the menu. One further down would need more from its distributions than they can
// give.
constexpr int kGeometries = 5;
constexpr int kGeometriesAtHome = 2;
// A plan within this factor of another is as good, as far as an estimate can tell.
constexpr double kNearlyAsFast = 1.04;

// Leaves out each offer that another with the same results beats in both time and room.
void KeepTheBest(std::vector<Offer>& offers) {
  std::ranges::stable_sort(offers, {},
                           [](const Offer& o) { return std::pair(o.cycles, o.buffer_bytes); });
  std::vector<Offer> kept;
  for (Offer& offer : offers) {
    bool is_beaten = false;
    for (Offer& faster : kept) {
      if (faster.results != offer.results) continue;
      is_beaten |= faster.buffer_bytes <= offer.buffer_bytes;
      if (offer.cycles <= kNearlyAsFast * faster.cycles)
        faster.least_buffer_bytes = std::min(faster.least_buffer_bytes, offer.buffer_bytes);
    }
    if (!is_beaten) kept.push_back(std::move(offer));
  }
  offers = std::move(kept);
}

}  // namespace

// A placed nest keeps only its tensors' memories, so one serves for all distributions in those.
struct Menu::Pricer {
  Pricer(const Nest& nest, Resources available)
      : resources(std::move(available)), placed(nest, resources), estimator(placed) {}

  Resources resources;
  PlacedNest placed;
  Estimator estimator;
};

Menu::Menu(const TensixTarget& target, std::shared_ptr<const Lowered> lowered, Resources resources,
           const KernelPin* pin)
    : target_(target), lowered_(std::move(lowered)), resources_(std::move(resources)), pin_(pin) {}

Menu::~Menu() = default;

absl::StatusOr<std::vector<RankedPlan>> Menu::Search(const Resources& resources,
                                                     SearchOptions options) const {
  options.greedy_promotion = target_.options().tensix_promotion == Options::Promotion::kGreedy;
  if (pin_ != nullptr) return PinnedPlans(lowered_->nests, resources, options, *pin_);
  std::vector<RankedPlan> plans = target_.memory().Search(lowered_, resources, options);
  if (plans[0].fits || !options.greedy_promotion) return plans;
  // Fusion has promised only that the usual search finds a plan.
  options.greedy_promotion = false;
  return target_.memory().Search(lowered_, resources, options);
}

const Plan* Menu::Keep(const Plan& plan) {
  const auto known = std::ranges::find(plans_, plan);
  return known == plans_.end() ? &plans_.emplace_back(plan) : &*known;
}

absl::Status Menu::Prepare() {
  const bool is_pinned = pin_ != nullptr && !pin_->fingerprint.empty();
  ASSIGN_OR_RETURN(std::vector<RankedPlan> best, Search(resources_, {.breadth = kGeometries}));
  // The second plan of a pinned kernel shows what the pin costs, and does not keep it.
  for (const RankedPlan& ranked : best | std::views::take(is_pinned ? 1 : kGeometries))
    Keep(ranked.plan);
  if (!is_pinned) Keep(lowered_->first_plan.plan);
  Resources smaller = resources_;
  for (const int64_t quarters : {3, 2, 1}) {
    smaller.l1_bytes = resources_.l1_bytes * quarters / 4;
    if (best[0].l1_bytes <= smaller.l1_bytes) continue;
    absl::StatusOr<std::vector<RankedPlan>> found = Search(smaller, {.breadth = 1});
    if (!found.ok() || !(*found)[0].fits) break;
    best = *std::move(found);
    Keep(best[0].plan);
  }
  for (const Plan& plan : plans_) usual_plans_.push_back(&plan);

  // In DRAM, no tensor is its own buffer, and the reader needs the most scratch.
  std::vector<Placement> in_dram = resources_.tensors;
  for (Placement& tensor : in_dram)
    tensor.distribution =
        Distribution::InDram(tensor.distribution.pages, target_.device().dram_banks);
  const Pricer& pricer = PricerFor(best[0].plan.holding, in_dram);
  const Plan smallest = SmallestPlan(pricer.placed, best[0].plan.holding);
  const bool may_be_smallest = !is_pinned && !Schedule(pricer.placed, smallest).FindShortage();
  least_buffer_bytes_ =
      std::max(Schedule(pricer.placed, may_be_smallest ? smallest : best[0].plan).l1_bytes(),
               kLeastBufferBytes);
  return absl::OkStatus();
}

Menu::Pricer& Menu::PricerFor(Holding holding, const std::vector<Placement>& tensors) {
  std::vector<bool> has_map;
  has_map.reserve(2 * tensors.size());
  for (const Placement& tensor : tensors)
    has_map.insert(has_map.end(), {tensor.in_l1(), !tensor.in_l1() && tensor.distribution.shards});
  std::unique_ptr<Pricer>& pricer = pricers_[{holding, std::move(has_map)}];
  if (pricer == nullptr) {
    Resources resources = resources_;
    resources.tensors = tensors;
    pricer = std::make_unique<Pricer>(lowered_->nests.For(holding), std::move(resources));
  }
  pricer->resources.tensors = tensors;
  return *pricer;
}

std::vector<const Plan*> Menu::PlansFor(const std::vector<Placement>& tensors) {
  std::vector<const Plan*> plans = usual_plans_;
  const auto is_in_shards = [](const Placement& t) { return t.in_l1() && t.distribution.shards; };
  if ((pin_ != nullptr && !pin_->fingerprint.empty()) ||
      std::ranges::none_of(tensors, is_in_shards))
    return plans;
  Resources resources = resources_;
  resources.tensors = tensors;
  for (const Placement& tensor : tensors)
    resources.l1_bytes -= tensor.in_l1() ? tensor.bytes_in_each_place() : 0;
  const std::vector<RankedPlan> at_home = target_.memory().Search(
      lowered_, resources, {.breadth = kGeometriesAtHome, .only_at_home = true});
  for (const RankedPlan& ranked : at_home) {
    if (const Plan* plan = Keep(ranked.plan); ranked.fits && std::ranges::count(plans, plan) == 0)
      plans.push_back(plan);
  }
  return plans;
}

// The shards that the plan's cores make, or else a run on each of those cores.
Distribution Menu::AsPlanned(const Plan& plan, const std::vector<Placement>& tensors,
                             int position) {
  const PlacedNest& placed = PricerFor(plan.holding, tensors).placed;
  const Schedule schedule(placed, plan);
  for (size_t s = 0; s < placed.nest.stages.size(); ++s) {
    const Output* output = placed.nest.stages[s].output();
    if (output == nullptr || placed.nest.graph.stores[output->store].access.tensor != position)
      continue;
    if (std::optional<Distribution> shards = schedule.DistributionFor(placed.store_maps[s]))
      return *shards;
  }
  return Distribution::InRuns(tensors[position].distribution.pages, schedule.cores(),
                              plan.CoresOn(resources_));
}

void Menu::AddOffers(const Plan& plan, const std::vector<Placement>& tensors,
                     const std::vector<OpenResult>& open, std::vector<Offer>& offers) {
  const Resources& grid = target_.resources();
  const size_t first = offers.size();
  // The first `count` open results are in L1, as `distribute` says.
  const auto add = [&](size_t count, auto distribute) {
    std::vector<Placement> placements = tensors;
    Offer offer{.plan = &plan, .results = {}};
    for (size_t i = 0; i < open.size(); ++i) {
      Placement& result = placements[open[i].position];
      if (open[i].freedom == Freedom::kAnywhere && i >= count) {
        result.distribution =
            Distribution::InDram(result.distribution.pages, grid.device->dram_banks);
      } else if (open[i].freedom != Freedom::kNone) {
        result.distribution = distribute(i);
      }
      offer.results.push_back(result.distribution);
      offer.result_bytes += result.in_l1() ? result.bytes_in_each_place() : 0;
    }
    if (std::ranges::count(offers | std::views::drop(first), offer.results, &Offer::results) > 0)
      return;
    const Pricer& pricer = PricerFor(plan.holding, placements);
    const Schedule schedule(pricer.placed, plan);
    offer.cycles = pricer.estimator(schedule).cycles;
    offer.buffer_bytes = offer.least_buffer_bytes = schedule.l1_bytes();
    offers.push_back(std::move(offer));
  };
  std::vector<Distribution> planned;
  planned.reserve(open.size());
  for (const OpenResult& result : open)
    planned.push_back(AsPlanned(plan, tensors, result.position));
  const auto as_planned = [&](size_t i) { return planned[i]; };
  for (const size_t count : {open.size(), open.size() / 2, size_t{0}}) add(count, as_planned);
  add(open.size(), [&](size_t i) {
    return Distribution::InRuns(planned[i].pages, grid.cores(), grid.row_by_row());
  });
  add(open.size(), [&](size_t i) {
    return Distribution::Interleaved(planned[i].pages, MemoryKind::kL1, grid.cores(),
                                     grid.row_by_row());
  });
}

const std::vector<Offer>& Menu::OffersFor(const std::vector<Placement>& tensors,
                                          const std::vector<OpenResult>& open) {
  const auto [known, is_new] = offers_.try_emplace({tensors, open});
  std::vector<Offer>& offers = known->second;
  if (!is_new) return offers;
  for (const Plan* plan : PlansFor(tensors)) AddOffers(*plan, tensors, open, offers);
  KeepTheBest(offers);
  return offers;
}

}  // namespace tilewright::tensix
