#include "backends/tensix/program/trials.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "backends/tensix/sim/simulator.h"
#include "backends/tensix/target/plan_memory.h"
#include "xla/parallel.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

// What a module may spend, in events of the simulator: about a tenth of a second on the host.
constexpr double kEventsPerModule = 500'000;
// A module of a kernel or two has nothing else to spend time on, and no errors that even out.
constexpr double kMoreEventsForOneKernel = 1'500'000;
// A busy processor has an event about this often.
constexpr double kCyclesPerEvent = 120;
// Emitting a kernel takes the host as long as this many.
constexpr double kEventsToEmit = 2'000;
// Fewer seldom find a better plan, and more than the most only repeat what was found.
constexpr int kFewestTrials = 4;
constexpr int kMostTrials = 32;
// Below this, the launch is most of a kernel's time.
constexpr double kShortestKernel = 10'000;
// A kernel that cannot afford a tournament may still meet a few challengers, if it has this share
// of the module's time,
constexpr double kLeastChallengedShare = 0.015;
// and if a trial of it takes no more than this, or than its share of the next.
constexpr double kMostEventsOfAChallenge = 150'000;
constexpr double kEventsForChallenges = 1'000'000;
constexpr int kMostChallengers = 3;
// A shorter kernel meets only its own runners-up.
constexpr double kShortestForBroadSearch = 30'000;
// A challenger's estimate is within this share of the best simulated time.
constexpr double kChallengersShare = 0.95;

struct Contest {
  const Step* step = nullptr;  // The first that runs the kernel.
  double cycles = 0;           // Estimated, of all that do.
  std::shared_ptr<const PlannedKernel> winner = {};
};

double EstimateOf(const RankedPlan& plan) { return plan.estimate.cycles; }

double EventsOf(const RankedPlan& plan) {
  const Load& load = plan.estimate.load;
  return kEventsToEmit + (load.reader + load.writer + load.compute) * plan.cores / kCyclesPerEvent;
}

// Plans one change away, which the estimate may be too coarse to tell from it.
std::vector<Plan> Variations(const PlacedNest& placed, const Plan& plan) {
  std::vector<Plan> variations;
  auto vary = [&](auto&& change) {
    change(variations.emplace_back(plan));
    if (!Objection(placed, variations.back()).empty()) variations.pop_back();
  };
  vary([](Plan& p) { std::swap(p.members_x, p.members_y); });
  for (const int v : Members(placed.nest.shared | placed.product_loops)) {
    const int64_t steps = placed.nest.graph.variables[v].steps();
    for (const int64_t block : {plan.blocks[v] * 2, plan.blocks[v] * 3,
                                CeilDivide(plan.blocks[v], 2), CeilDivide(2 * plan.blocks[v], 3)}) {
      vary([&](Plan& p) { p.blocks[v] = std::min(block, steps); });
    }
  }
  for (const int input : Members(plan.promoted & ~placed.must_promote))
    vary([&](Plan& p) { p.promoted ^= Only(input); });
  if (plan.multicast_in_group) vary([](Plan& p) { p.all_send_in_group = !p.all_send_in_group; });
  if (plan.multicast_across_groups)
    vary([](Plan& p) { p.all_send_across_groups = !p.all_send_across_groups; });
  if (plan.writer_multicast != Multicast::kNone)
    vary([](Plan& p) { p.writer_multicast = Multicast::kNone; });
  if (placed.piecemeal_inputs != 0) vary([](Plan& p) { p.writer_helps = !p.writer_helps; });
  if (placed.has_epilogue) vary([](Plan& p) { p.epilogue_in_dst = !p.epilogue_in_dst; });
  for (const int64_t tiles : {4, 16}) vary([&](Plan& p) { p.stream_tiles = tiles; });
  return variations;
}

// Only time is kept, so any address will do that is in range.
absl::StatusOr<int64_t> Time(const DeviceProgram& program, const Step& step,
                             const EmittedKernel& emitted) {
  auto value_of = [&](const LaunchSymbol& symbol) {
    const Tensor& tensor = program.tensors[step.TensorAt(symbol.tensor)];
    if (symbol.kind == LaunchSymbol::Kind::kSize) return tensor.shape.dim(symbol.position);
    return symbol.kind == LaunchSymbol::Kind::kAddress ? tensor.address : 0;
  };
  const absl::StatusOr<KernelProfile> profile =
      Simulator(program.target->device(), {.values = false})
          .Run("trial", emitted.kernel, ArgumentsByCore(emitted, value_of));
  if (!profile.ok()) return profile.status();
  return profile->cycles;
}

class Tournament {
 public:
  Tournament(const DeviceProgram& program, const Step& step, Watch watch = {})
      : program_(program), step_(step), kernel_(*step.kernel), watch_(std::move(watch)) {
    kernel_.plans.clear();
  }

  std::shared_ptr<const PlannedKernel> Run(int trials) && {
    Enter(step_.kernel->plans, 1);
    // The baseline's finalists always take part, so the default cannot lose to it.
    Enter(Search({.greedy_promotion = true}), trials / 4 + 1);
    if (program_.target->options().tensix_promotion != Options::Promotion::kGreedy) {
      Enter(Search({.breadth = 2 * kMostTrials}), trials);
      if (!kernel_.plans.empty()) Enter(NearTheLeader(), trials);
    }
    return Winner();
  }

  // A broader search finds better plans, but also those that the estimate flatters the most. And
  // the choice may meet a queue that the estimate knows nothing of. So it is timed, and then the
  // plans that promise to beat that time.
  std::shared_ptr<const PlannedKernel> Challenge() && {
    std::vector<RankedPlan> others = step_.kernel->plans;
    Enter(others, 1);
    if (kernel_.plans.empty()) return step_.kernel;
    if (EstimateOf(others[0]) >= kShortestForBroadSearch)
      std::ranges::move(Search({.breadth = kMostTrials}), std::back_inserter(others));
    std::ranges::stable_sort(others, {}, EstimateOf);
    int challengers = 0;
    for (const RankedPlan& other : others) {
      // Plans with one estimate differ in a choice that changes nothing.
      if (!other.fits || std::ranges::count(kernel_.plans, EstimateOf(other), EstimateOf) > 0)
        continue;
      const auto to_beat = static_cast<double>(*kernel_.plans[0].trial_cycles);
      if (EstimateOf(other) > kChallengersShare * to_beat || challengers++ == kMostChallengers)
        break;
      Enter({other}, 1);
    }
    for (const RankedPlan& untried : step_.kernel->plans) {
      if (!HasMet(untried)) kernel_.plans.push_back(untried);
    }
    return Winner();
  }

 private:
  bool HasMet(const RankedPlan& entrant) const {
    return std::ranges::count(kernel_.plans, entrant.plan, &RankedPlan::plan) > 0;
  }

  std::shared_ptr<const PlannedKernel> Winner() {
    if (kernel_.plans.empty()) return step_.kernel;
    kernel_.plans.resize(std::min<size_t>(kernel_.plans.size(), SearchOptions().breadth));
    return std::make_shared<PlannedKernel>(std::move(kernel_));
  }

  std::vector<RankedPlan> Search(const SearchOptions& options) const {
    return program_.target->memory().Search(kernel_.lowered, kernel_.resources, options);
  }

  std::vector<RankedPlan> NearTheLeader() const {
    const PlacedNest placed(kernel_.nest(), kernel_.resources);
    const Estimator estimator(placed);
    std::vector<RankedPlan> near;
    for (Plan& plan : Variations(placed, kernel_.plan()))
      near.push_back(Rank(placed, estimator, std::move(plan)));
    std::ranges::stable_sort(near, {}, EstimateOf);
    return near;
  }

  // Times up to `most` new plans, and keeps all in the order of their times.
  void Enter(std::vector<RankedPlan> entrants, int most) {
    for (RankedPlan& entrant : entrants) {
      if (!entrant.fits || HasMet(entrant)) continue;
      if (most-- == 0 || !Tell(watch_, {"timing plans"}).ok()) return;
      EmittedKernel emitted = Emit(kernel_, entrant.plan);
      const absl::StatusOr<int64_t> cycles = Time(program_, step_, emitted);
      if (!cycles.ok()) continue;
      entrant.trial_cycles = *cycles;
      const auto place = std::ranges::upper_bound(kernel_.plans, entrant.trial_cycles, {},
                                                  &RankedPlan::trial_cycles);
      if (place == kernel_.plans.begin()) kernel_.emitted = std::move(emitted);
      kernel_.plans.insert(place, std::move(entrant));
    }
  }

  const DeviceProgram& program_;
  const Step& step_;
  PlannedKernel kernel_;
  Watch watch_;
};

}  // namespace

EmittedKernel Emit(const PlannedKernel& kernel, const Plan& plan) {
  const PlacedNest placed(kernel.lowered->nests.For(plan.holding), kernel.resources);
  return Emit(Schedule(placed, plan));
}

absl::StatusOr<int64_t> TrialCycles(const DeviceProgram& program, const Step& step,
                                    const Plan& plan) {
  return Time(program, step, Emit(*step.kernel, plan));
}

void TryFinalists(DeviceProgram& program, absl::FunctionRef<bool(size_t step)> is_open) {
  std::vector<Contest> contests;
  std::map<const PlannedKernel*, size_t> contest_of;
  double total = 0;
  for (size_t s = 0; s < program.steps.size(); ++s) {
    const Step& step = program.steps[s];
    if (step.kernel == nullptr) continue;
    const double cycles = step.kernel->plans[0].estimate.cycles;
    total += cycles;
    if (!is_open(s) || cycles < kShortestKernel) continue;
    const auto [it, is_new] = contest_of.try_emplace(step.kernel.get(), contests.size());
    if (is_new) contests.push_back({&step});
    contests[it->second].cycles += cycles;
  }
  const auto kernels = static_cast<double>(contests.size());
  const double budget = kEventsPerModule + kMoreEventsForOneKernel / (kernels * kernels);
  ParallelFor(std::ssize(contests), 0, [&](int64_t i) {
    Contest& contest = contests[i];
    const double share = contest.cycles / total;
    const double events = EventsOf(contest.step->kernel->plans[0]);
    const auto trials = static_cast<int>(std::min<double>(budget * share / events, kMostTrials));
    if (trials >= kFewestTrials) {
      contest.winner = Tournament(program, *contest.step).Run(trials);
    } else if (share >= kLeastChallengedShare &&
               events <= std::max(kMostEventsOfAChallenge, kEventsForChallenges * share) &&
               program.target->options().tensix_promotion != Options::Promotion::kGreedy) {
      contest.winner = Tournament(program, *contest.step).Challenge();
    }
  });
  for (Step& step : program.steps) {
    const auto it = contest_of.find(step.kernel.get());
    if (it != contest_of.end() && contests[it->second].winner != nullptr)
      step.kernel = contests[it->second].winner;
  }
}

absl::StatusOr<std::optional<Plan>> FindFasterPlan(const DeviceProgram& program, const Step& step,
                                                   const Watch& watch) {
  constexpr int kTrials = 12;
  constexpr double kClearlyQuicker = 0.98;
  ASSIGN_OR_RETURN(const int64_t own, Time(program, step, step.kernel->emitted));
  const std::shared_ptr<const PlannedKernel> winner = Tournament(program, step, watch).Run(kTrials);
  RETURN_IF_ERROR(Tell(watch, {"timing plans"}));
  const auto cycles = static_cast<double>(winner->plans[0].trial_cycles.value_or(own));
  if (cycles > kClearlyQuicker * static_cast<double>(own)) return std::nullopt;
  return winner->plan();
}

}  // namespace tilewright::tensix
