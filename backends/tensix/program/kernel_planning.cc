#include <algorithm>
#include <deque>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include "backends/tensix/program/distribution_search.h"
#include "backends/tensix/program/phases.h"
#include "backends/tensix/program/pinning.h"
#include "backends/tensix/program/trials.h"
#include "xla/interruption.h"
#include "xla/parallel.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

// Steps with nearly the same room share a plan.
constexpr int64_t kRoomGranule = 64 << 10;
constexpr int64_t kKernelsBetweenReports = 64;

class KernelPlanner {
 public:
  KernelPlanner(DeviceProgram& program, StepPins pins, const Watch& watch)
      : program_(program),
        target_(*program.target),
        pins_(std::move(pins)),
        menus_(program.steps.size()),
        watch_(watch),
        retell_([this](const Progress&) { return Tell(watch_, progress_); }),
        interruption_(retell_, {}) {}

  absl::Status Run() {
    AssumeL1(program_);
    RETURN_IF_ERROR(PrepareMenus());
    ASSIGN_OR_RETURN(offers_, SearchDistributions(program_, menus_, interruption_));
    std::vector<int64_t> reserved(program_.steps.size());
    for (size_t s = 0; s < reserved.size(); ++s) {
      if (menus_[s] != nullptr)
        reserved[s] = std::max(offers_[s]->least_buffer_bytes, menus_[s]->least_buffer_bytes());
    }
    const std::vector<int64_t> available = PlaceInL1(program_, reserved);
    RETURN_IF_ERROR(CheckPinnedToL1(program_, pins_));
    RETURN_IF_ERROR(PlanAll(reserved, available));
    TryFinalists(program_, [&](size_t s) { return pins_[s] == nullptr; });
    for (size_t s = 0; s < program_.steps.size(); ++s) {
      if (menus_[s] == nullptr) continue;
      const int64_t buffers = program_.steps[s].kernel->plans[0].l1_bytes;
      const int64_t tensors = target_.resources().l1_bytes - available[s];
      program_.peak_l1_bytes = std::max(program_.peak_l1_bytes,
                                        FirstFreeL1Address(target_.device()) + buffers + tensors);
    }
    return absl::OkStatus();
  }

 private:
  // Equal fusions in equal surroundings are planned once.
  using Surroundings = std::tuple<const Lowered*, int64_t, std::vector<Placement>, std::string>;

  Surroundings SurroundingsOf(size_t s, const Lowered& lowered, const Resources& resources) const {
    return {&lowered, resources.l1_bytes, resources.tensors,
            pins_[s] == nullptr ? "" : pins_[s]->fingerprint};
  }

  Resources ResourcesAt(size_t s, const Lowered& lowered, int64_t l1_bytes) const {
    Resources resources = target_.resources();
    resources.l1_bytes = l1_bytes;
    resources.fidelity = lowered.fidelity;
    for (const int number : program_.steps[s].AllTensors())
      resources.tensors.push_back(program_.tensors[number].placement);
    if (pins_[s] != nullptr) {
      resources.grid_x = pins_[s]->grid_x.value_or(resources.grid_x);
      resources.grid_y = pins_[s]->grid_y.value_or(resources.grid_y);
    }
    return resources;
  }

  // Does the tasks side by side, and returns the first error in their order.
  absl::Status InParallel(int64_t count, absl::FunctionRef<absl::Status(int64_t)> task) {
    std::vector<absl::Status> outcomes(count);
    for (int64_t done = 0; done < count; done += kKernelsBetweenReports) {
      progress_ = {"planning", done, count};
      RETURN_IF_ERROR(Tell(watch_, progress_));
      ParallelFor(std::min(kKernelsBetweenReports, count - done), 0, [&](int64_t i) {
        if (!interruption_.Happened()) outcomes[done + i] = task(done + i);
      });
      RETURN_IF_ERROR(interruption_.status());
    }
    for (const absl::Status& outcome : outcomes) RETURN_IF_ERROR(outcome);
    return absl::OkStatus();
  }

  absl::Status PrepareMenus() {
    std::map<Surroundings, Menu*> known;
    for (size_t s = 0; s < program_.steps.size(); ++s) {
      const Step& step = program_.steps[s];
      if (step.kind != Step::Kind::kKernel) continue;
      if (interruption_.Happened()) return interruption_.status();
      ASSIGN_OR_RETURN(std::shared_ptr<const Lowered> lowered,
                       target_.Lower(step.instruction->callee()));
      if (lowered->nests.variants.empty()) continue;
      Resources resources = ResourcesAt(s, *lowered, target_.resources().l1_bytes);
      Menu*& menu = known[SurroundingsOf(s, *lowered, resources)];
      if (menu == nullptr)
        menu = &distinct_menus_.emplace_back(target_, lowered, std::move(resources), pins_[s]);
      menus_[s] = menu;
    }
    return InParallel(std::ssize(distinct_menus_),
                      [&](int64_t i) { return distinct_menus_[i].Prepare(); });
  }

  // The distributions and the room are now fixed, and the search is as broad as it gets.
  absl::Status PlanAll(const std::vector<int64_t>& reserved,
                       const std::vector<int64_t>& available) {
    const int64_t all = target_.resources().l1_bytes;
    std::map<Surroundings, std::shared_ptr<PlannedKernel>> known;
    std::vector<std::pair<size_t, PlannedKernel*>> distinct;
    for (size_t s = 0; s < program_.steps.size(); ++s) {
      if (menus_[s] == nullptr) continue;
      const std::shared_ptr<const Lowered>& lowered = menus_[s]->lowered();
      const int64_t room = std::max(
          {reserved[s], offers_[s]->buffer_bytes, all - RoundUp(all - available[s], kRoomGranule)});
      Resources resources = ResourcesAt(s, *lowered, std::min(room, available[s]));
      std::shared_ptr<PlannedKernel>& kernel = known[SurroundingsOf(s, *lowered, resources)];
      if (kernel == nullptr) {
        kernel =
            std::make_shared<PlannedKernel>(PlannedKernel{lowered, std::move(resources), {}, {}});
        distinct.emplace_back(s, kernel.get());
      }
      program_.steps[s].kernel = kernel;
    }
    RETURN_IF_ERROR(InParallel(std::ssize(distinct), [&](int64_t i) {
      return Complete(distinct[i].first, *distinct[i].second);
    }));
    for (const auto& [s, kernel] : distinct) {
      if (const RankedPlan& chosen = kernel->plans[0]; !chosen.fits)
        return CrowdedOut(program_, pins_, s, chosen.l1_bytes, available[s]);
    }
    return absl::OkStatus();
  }

  absl::Status Complete(size_t s, PlannedKernel& kernel) const {
    ASSIGN_OR_RETURN(kernel.plans, menus_[s]->Search(kernel.resources, {.seed = offers_[s]->plan}));
    if (kernel.plans[0].fits) kernel.emitted = Emit(kernel, kernel.plan());
    return absl::OkStatus();
  }

  DeviceProgram& program_;
  const TensixTarget& target_;
  StepPins pins_;
  std::deque<Menu> distinct_menus_;
  std::vector<Menu*> menus_;  // By step, as is the next. Null if there is nothing to compute.
  std::vector<const Offer*> offers_;
  const Watch& watch_;
  Progress progress_ = {"planning"};
  const Watch retell_;
  Interruption interruption_;
};

}  // namespace

absl::Status PlanKernels(DeviceProgram& program, StepPins pins, const Watch& watch) {
  return KernelPlanner(program, std::move(pins), watch).Run();
}

}  // namespace tilewright::tensix
