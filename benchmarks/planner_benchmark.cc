// Holds the planner's choice for each of 20 kernels against the best plan that simulation finds,
// and against greedy promotion. All cycles are simulated.
//
//   planner_benchmark [PART_OF_A_NAME]

#include <algorithm>
#include <cstdio>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "backends/tensix/pins/completion.h"
#include "backends/tensix/runtime/client.h"
#include "hlo/module_reader.h"
#include "passes/pipeline.h"
#include "tests/planner/modules.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

using enum Choice::Kind;

constexpr double kGoal = 1.10;
constexpr int kMostClimbs = 3;

struct BenchmarkKernel {
  std::string name;
  std::string text;
};

std::vector<BenchmarkKernel> PlannerKernels() {
  using modules::Convolution, modules::Dot, modules::Entry;
  return {
      {"dot_square", Dot("bf16", {.m = 1024, .k = 1024, .n = 1024})},
      {"dot_bias_relu", Dot("bf16", {.m = 384, .k = 768, .n = 3072, .bias_and_relu = true})},
      {"dot_decode", Dot("bf16", {.m = 32, .k = 2048, .n = 2048})},
      {"dot_tall", Dot("bf16", {.m = 8192, .k = 64, .n = 256})},
      {"dot_deep", Dot("bf16", {.m = 64, .k = 8192, .n = 64, .transpose_a = true})},
      {"dot_batched", Dot("bf16", {.batch = 12, .m = 256, .k = 64, .n = 256, .transpose_b = true})},
      {"dot_f32_ragged", Dot("f32", {.m = 300, .k = 500, .n = 700})},
      {"conv_3x3", Convolution("bf16", {1, 28, 128, 128, 3, 1, 1})},
      {"conv_1x1_strided", Convolution("bf16", {2, 28, 256, 512, 1, 2})},
      {"conv_depthwise", Convolution("bf16", {1, 28, 1, 1, 3, 1, 1, 1, 192})},
      {"softmax", modules::Softmax("bf16", "2048", "512")},
      {"softmax_wide", modules::Softmax("f32", "8", "32000")},
      {"layer_norm", modules::LayerNorm("bf16", 384, 1024)},
      {"group_norm", modules::GroupNorm("bf16", 1, 64, 8, 60)},
      {"attention", modules::Attention("bf16", 8, 512, 64)},
      {"add", Entry(R"(a = bf16[1024,1024] parameter(0)
                       b = bf16[1024,1024] parameter(1)
                       c = bf16[1024,1024] add(a, b))")},
      {"tanh_small", Entry(R"(a = f32[100,200] parameter(0)
                              b = f32[100,200] tanh(a))")},
      {"transpose", Entry(R"(a = bf16[1000,2000] parameter(0)
                             b = bf16[2000,1000] transpose(a), dimensions={1,0})")},
      {"column_sums", Entry(R"(a = f32[4096,256] parameter(0)
                               z = f32[] constant(0)
                               b = f32[256] reduce(a, z), dimensions={0}, to_apply=sum)")},
      {"embedding", Entry(R"(table = bf16[8000,512] parameter(0)
                             ids = s32[256,1] parameter(1)
                             rows = bf16[256,512] gather(table, ids), offset_dims={1},
                                 collapsed_slice_dims={0}, start_index_map={0},
                                 index_vector_dim=1, slice_sizes={1,512})")},
  };
}

struct Trial {
  RankedPlan ranked;
  int64_t cycles = 0;
};

// Simulates plans for a program's slowest kernel, and keeps the fastest.
class Tournament {
 public:
  Tournament(DeviceProgram& program, Step& step)
      : kernel_(step.kernel), program_(program), step_(step) {}

  const PlannedKernel& kernel() const { return *kernel_; }
  const Trial& best() const { return best_; }
  size_t trials() const { return cycles_.size(); }

  std::string Describe(const Plan& plan) const {
    const PlacedNest placed = Placed(plan.holding);
    const Plan tight = Tightened(placed, plan);
    std::string text = ToString(plan.holding);
    for (const Choice choice : ChoicesOf(placed))
      absl::StrAppend(&text, " ", ToString(placed.nest, choice, ValueOf(tight, choice)));
    return text;
  }

  std::string Changes(const Plan& plan) const {
    const PlacedNest placed = Placed(plan.holding);
    return Differences(placed, Tightened(placed, plan),
                       Tightened(Placed(kernel_->plan().holding), kernel_->plan()));
  }

  absl::StatusOr<int64_t> Try(const RankedPlan& ranked) {
    const auto [known, is_new] = cycles_.try_emplace(Describe(ranked.plan));
    if (!is_new) return known->second;
    const PlacedNest placed = Placed(ranked.plan.holding);
    step_.kernel = std::make_shared<PlannedKernel>(PlannedKernel{
        kernel_->lowered, kernel_->resources, {ranked}, Emit(Schedule(placed, ranked.plan))});
    const absl::StatusOr<Execution> run = Execute(program_, {}, {.timing_only = true});
    if (!run.ok()) return WithPlace(run.status(), known->first);
    known->second = run->steps[&step_ - program_.steps.data()].cycles;
    if (best_.cycles == 0 || known->second < best_.cycles) best_ = {ranked, known->second};
    return known->second;
  }

  // Pins each sharding in turn, whatever the estimate thinks of it.
  absl::Status TryShardings() {
    const Resources& resources = kernel_->resources;
    const std::vector<RankedPlan> refined =
        SearchPlans(kernel_->lowered->nests, resources, {.breadth = INT32_MAX});
    for (const auto& [holding, nest] : kernel_->lowered->nests.variants) {
      std::vector<Plan> seeds;
      for (const RankedPlan& ranked : refined) {
        if (ranked.plan.holding == holding) seeds.push_back(ranked.plan);
      }
      const PlacedNest placed(nest, resources);
      for (std::vector<FixedChoice>& sharding : Shardings(placed, seeds[0])) {
        const RankedPlan ranked = Completion(placed, std::move(sharding)).Plans(seeds, 1)[0];
        if (ranked.fits) RETURN_IF_ERROR(Try(ranked).status());
      }
    }
    return absl::OkStatus();
  }

  // Tries every change of one choice in the best plan so far, and again if one was better.
  absl::Status Climb() {
    const PlacedNest placed = Placed(best_.ranked.plan.holding);
    const Estimator estimator(placed);
    const Completion rules(placed, {});
    for (int64_t round = 0, before = 0; round < kMostClimbs && best_.cycles != before; ++round) {
      before = best_.cycles;
      for (const Choice choice : ChoicesOf(placed)) {
        const Plan start = best_.ranked.plan;
        for (const int64_t value : Alternatives(placed, start, choice)) {
          const Plan plan = With(placed, start, choice, value);
          if (rules.WhyNot(plan).empty())
            RETURN_IF_ERROR(Try(Rank(placed, estimator, plan)).status());
        }
      }
    }
    return absl::OkStatus();
  }

 private:
  PlacedNest Placed(Holding holding) const {
    return {kernel_->lowered->nests.For(holding), kernel_->resources};
  }

  // Each loop over each rectangle, with each multicast, on all, half and a quarter of the grid.
  static std::vector<std::vector<FixedChoice>> Shardings(const PlacedNest& placed,
                                                         const Plan& plan) {
    const Resources& resources = placed.resources;
    std::vector<std::vector<FixedChoice>> shardings;
    auto add = [&](int64_t split, int x, int y) {
      const int room = (resources.grid_x / x) * (resources.grid_y / y);
      for (int multicast = 0; multicast < (placed.product_loops != 0 ? 4 : 1); ++multicast) {
        for (int groups = room; groups >= std::max(room / 4, 1); groups /= 2) {
          if ((x * y == 1 && multicast % 2 == 1) || (groups == 1 && multicast / 2 == 1)) continue;
          shardings.push_back({{{kSplit}, split},
                               {{kMembersX}, x},
                               {{kMembersY}, y},
                               {{kGroups}, groups},
                               {{kMulticastInGroup}, multicast % 2},
                               {{kMulticastAcrossGroups}, multicast / 2}});
        }
      }
    };
    for (const int64_t split : Alternatives(placed, plan, {kSplit})) {
      const int64_t steps = split < 0 ? 1 : placed.nest.graph.variables[split].steps();
      if (split >= 0 && steps == 1) continue;
      for (int x = 1; x <= resources.grid_x; ++x) {
        for (int y = 1; y <= resources.grid_y && x * y < 2 * steps; ++y) add(split, x, y);
      }
    }
    return shardings;
  }

  std::shared_ptr<const PlannedKernel> kernel_;
  DeviceProgram& program_;
  Step& step_;
  std::map<std::string, int64_t> cycles_;
  Trial best_;
};

struct Score {
  int kernels = 0;
  int near_the_best = 0;
  int no_slower_than_greedy = 0;
  size_t plans = 0;
};

absl::StatusOr<DeviceProgram> Compile(const BenchmarkKernel& kernel) {
  ASSIGN_OR_RETURN(const std::shared_ptr<const TensixTarget> target, TensixTarget::Create({}));
  ASSIGN_OR_RETURN(LoadedModule loaded, ReadModule(kernel.text, kernel.name));
  RETURN_IF_ERROR(Optimize(*loaded.module, target.get(), target->options()));
  return CompileProgram(std::move(loaded.module), target);
}

void PrintTrial(absl::string_view label, const Trial& trial, absl::string_view plan) {
  absl::PrintF("  %-7s %8d cycles, estimated %8.0f (%s) on %d cores: %s\n", label, trial.cycles,
               trial.ranked.estimate.cycles, trial.ranked.estimate.load.Limit(), trial.ranked.cores,
               plan);
}

absl::Status Measure(const BenchmarkKernel& kernel, Score& score) {
  ASSIGN_OR_RETURN(DeviceProgram program, Compile(kernel));
  Tournament tournament(program, *std::ranges::max_element(program.steps, {}, [](const Step& step) {
                          return step.kernel ? step.kernel->plans[0].estimate.cycles : 0;
                        }));
  const PlannedKernel& planned = tournament.kernel();
  Trial chosen{planned.plans[0]};
  Trial greedy{
      SearchPlans(planned.lowered->nests, planned.resources, {.greedy_promotion = true})[0]};
  ASSIGN_OR_RETURN(chosen.cycles, tournament.Try(chosen.ranked));
  ASSIGN_OR_RETURN(greedy.cycles, tournament.Try(greedy.ranked));
  RETURN_IF_ERROR(tournament.Climb());
  RETURN_IF_ERROR(tournament.TryShardings());
  RETURN_IF_ERROR(tournament.Climb());

  const Trial& best = tournament.best();
  auto ratio = [&](const Trial& other) {
    return static_cast<double>(chosen.cycles) / static_cast<double>(other.cycles);
  };
  absl::PrintF("%s: %.3f of the best of %d plans, %.3f of greedy\n", kernel.name, ratio(best),
               tournament.trials(), ratio(greedy));
  PrintTrial("planner", chosen, tournament.Describe(chosen.ranked.plan));
  PrintTrial("best", best, tournament.Changes(best.ranked.plan));
  PrintTrial("greedy", greedy, tournament.Changes(greedy.ranked.plan));
  std::fflush(stdout);
  ++score.kernels;
  score.near_the_best += ratio(best) <= kGoal ? 1 : 0;
  score.no_slower_than_greedy += chosen.cycles <= greedy.cycles ? 1 : 0;
  score.plans += tournament.trials();
  return absl::OkStatus();
}

int Main(absl::string_view filter) {
  Score score;
  for (const BenchmarkKernel& kernel : PlannerKernels()) {
    if (!absl::StrContains(kernel.name, filter)) continue;
    if (const absl::Status status = Measure(kernel, score); !status.ok()) {
      absl::FPrintF(stderr, "%s: %s\n", kernel.name, status.message());
      return 3;
    }
  }
  absl::PrintF("\n%d kernels, %d plans: %d within 10%% of the best, %d no slower than greedy\n",
               score.kernels, score.plans, score.near_the_best, score.no_slower_than_greedy);
  return std::min(score.near_the_best, score.no_slower_than_greedy) == score.kernels ? 0 : 1;
}

}  // namespace
}  // namespace tilewright::tensix

int main(int argc, char** argv) { return tilewright::tensix::Main(argc > 1 ? argv[1] : ""); }
