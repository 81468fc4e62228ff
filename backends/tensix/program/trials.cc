#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "backends/tensix/program/phases.h"
#include "backends/tensix/sim/simulator.h"
#include "xla/parallel.h"

namespace tilewright::tensix {
namespace {

// What a module may spend, in events of the simulator: some tens of milliseconds on the host.
constexpr double kEventsPerModule = 500'000;
constexpr double kCyclesPerEvent = 120;
constexpr double kEventsToEmit = 2'000;
constexpr int kFewestTrials = 3;
constexpr int kMostTrials = 32;
// Below this, the launch is most of a kernel's time.
constexpr double kShortestKernel = 10'000;

struct Contest {
  const Step* step = nullptr;  // The first that runs the kernel.
  double cycles = 0;           // Estimated, of all that do.
  std::shared_ptr<const PlannedKernel> winner = {};
};

double EventsOf(const RankedPlan& plan) {
  const Load& load = plan.estimate.load;
  return kEventsToEmit + (load.reader + load.writer + load.compute) * plan.cores / kCyclesPerEvent;
}

// Keeps time only, so any address will do that is in range.
void Time(const DeviceProgram& program, const Step& step, const EmittedKernel& emitted,
          RankedPlan& plan) {
  auto value_of = [&](const LaunchSymbol& symbol) {
    const Tensor& tensor = program.tensors[step.TensorAt(symbol.tensor)];
    if (symbol.kind == LaunchSymbol::Kind::kSize) return tensor.shape.dim(symbol.position);
    return symbol.kind == LaunchSymbol::Kind::kAddress ? tensor.address : 0;
  };
  const absl::StatusOr<KernelProfile> profile =
      Simulator(program.target->device(), {.values = false})
          .Run("trial", emitted.kernel, ArgumentsByCore(emitted, value_of));
  if (profile.ok()) plan.trial_cycles = profile->cycles;
}

std::shared_ptr<const PlannedKernel> Winner(const DeviceProgram& program, const Step& step,
                                            int trials) {
  auto kernel = std::make_shared<PlannedKernel>(*step.kernel);
  const Nests& nests = kernel->lowered->nests;
  // The baseline's finalists always take part, so the default cannot lose to it.
  std::vector<RankedPlan> plans = SearchPlans(nests, kernel->resources, {.greedy_promotion = true});
  plans.resize(std::min<size_t>(plans.size(), trials / 4 + 1));
  if (program.target->options().tensix_promotion != Options::Promotion::kGreedy) {
    const size_t most = plans.size() + trials;
    for (RankedPlan& plan : SearchPlans(nests, kernel->resources, {.breadth = 2 * kMostTrials})) {
      if (plans.size() < most && std::ranges::count(plans, plan.plan, &RankedPlan::plan) == 0)
        plans.push_back(std::move(plan));
    }
  }
  std::erase_if(plans, [](const RankedPlan& plan) { return !plan.fits; });
  int64_t least = INT64_MAX;
  for (RankedPlan& plan : plans) {
    const PlacedNest placed(nests.For(plan.plan.holding), kernel->resources);
    EmittedKernel emitted = Emit(Schedule(placed, plan.plan));
    Time(program, step, emitted, plan);
    if (plan.trial_cycles.value_or(INT64_MAX) >= least) continue;
    least = *plan.trial_cycles;
    kernel->emitted = std::move(emitted);
  }
  if (least == INT64_MAX) return step.kernel;
  std::ranges::stable_sort(
      plans, {}, [](const RankedPlan& plan) { return plan.trial_cycles.value_or(INT64_MAX); });
  plans.resize(std::min<size_t>(plans.size(), SearchOptions().breadth));
  kernel->plans = std::move(plans);
  return kernel;
}

}  // namespace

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
  ParallelFor(std::ssize(contests), 0, [&](int64_t i) {
    Contest& contest = contests[i];
    const double affordable =
        kEventsPerModule * contest.cycles / total / EventsOf(contest.step->kernel->plans[0]);
    if (affordable >= kFewestTrials)
      contest.winner = Winner(program, *contest.step,
                              static_cast<int>(std::min<double>(affordable, kMostTrials)));
  });
  for (Step& step : program.steps) {
    const auto it = contest_of.find(step.kernel.get());
    if (it != contest_of.end() && contests[it->second].winner != nullptr)
      step.kernel = contests[it->second].winner;
  }
}

}  // namespace tilewright::tensix
