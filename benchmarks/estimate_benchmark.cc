// Holds the planner's estimates against the simulator, over the kernels of whole models, and its
// choices against the runners-up that --stage=plan prints. All cycles are simulated.
//
//   estimate_benchmark [--xla_...=VALUE]... MODULE...

#include <algorithm>
#include <cmath>
#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "backends/tensix/program/trials.h"
#include "flags/xla_flags.h"
#include "hlo/module_reader.h"
#include "passes/pipeline.h"
#include "xla/file.h"
#include "xla/parallel.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

constexpr double kMostMedianError = 0.10;
constexpr double kMostErrorOfNineInTen = 0.25;
constexpr double kHeavyShare = 0.02;  // Of a model's cycles.
constexpr double kMostGain = 0.05;    // Of a runner-up over the choice.

struct Findings {
  std::vector<double> errors;  // One for each step that has a kernel.
  int heavy_kernels = 0;
  int beaten_kernels = 0;
  double most_gain = 0;
};

// Zero for a plan that does not fit.
absl::StatusOr<std::vector<double>> Simulate(const DeviceProgram& program, const Step& step,
                                             size_t plans) {
  std::vector<absl::StatusOr<int64_t>> outcomes(plans, 0);
  ParallelFor(std::ssize(outcomes), 0, [&](int64_t i) {
    const RankedPlan& ranked = step.kernel->plans[i];
    if (ranked.fits) outcomes[i] = TrialCycles(program, step, ranked.plan);
  });
  std::vector<double> cycles;
  for (const absl::StatusOr<int64_t>& outcome : outcomes) {
    RETURN_IF_ERROR(outcome.status());
    cycles.push_back(static_cast<double>(*outcome));
  }
  return cycles;
}

absl::Status CheckRunnersUp(const DeviceProgram& program, const Step& step, double share,
                            Findings& findings) {
  ASSIGN_OR_RETURN(std::vector<double> cycles, Simulate(program, step, step.kernel->plans.size()));
  std::erase(cycles, 0);
  const double gain = 1 - std::ranges::min(cycles) / cycles[0];
  ++findings.heavy_kernels;
  findings.most_gain = std::max(findings.most_gain, gain);
  if (gain <= kMostGain) return absl::OkStatus();
  ++findings.beaten_kernels;
  absl::PrintF("%s: a runner-up is %.1f%% faster than %s, which takes %.1f%% of the time\n",
               program.module->file_name(), 100 * gain, step.instruction->name(), 100 * share);
  return absl::OkStatus();
}

absl::Status Measure(const DeviceProgram& program, Findings& findings) {
  struct Use {
    const Step* first = nullptr;
    double cycles = 0;
    int count = 0;
  };
  std::map<const PlannedKernel*, Use> uses;
  double total = 0;
  for (const Step& step : program.steps) {
    if (step.kernel == nullptr) continue;
    Use& use = uses[step.kernel.get()];
    if (use.count++ == 0) {
      ASSIGN_OR_RETURN(const std::vector<double> cycles, Simulate(program, step, 1));
      use = {&step, cycles[0], 1};
    }
    total += use.cycles;
    findings.errors.push_back(std::abs(step.kernel->plans[0].estimate.cycles / use.cycles - 1));
  }
  for (const Step& step : program.steps) {
    if (step.kernel == nullptr) continue;
    const Use& use = uses[step.kernel.get()];
    const double share = use.cycles * use.count / total;
    if (use.first == &step && share > kHeavyShare)
      RETURN_IF_ERROR(CheckRunnersUp(program, step, share, findings));
  }
  return absl::OkStatus();
}

absl::Status Measure(absl::Span<char* const> words, Findings& findings) {
  Options options;
  std::vector<std::string> warnings;
  for (const char* word : words) {
    if (absl::StartsWith(word, "--")) {
      RETURN_IF_ERROR(ApplyFlags(word, options, warnings));
      continue;
    }
    ASSIGN_OR_RETURN(const std::shared_ptr<const TensixTarget> target,
                     TensixTarget::Create(options));
    ASSIGN_OR_RETURN(const std::string text, ReadFile(word));
    ASSIGN_OR_RETURN(LoadedModule loaded, ReadModule(text, word));
    RETURN_IF_ERROR(Optimize(*loaded.module, target.get(), options));
    ASSIGN_OR_RETURN(const DeviceProgram program, CompileProgram(std::move(loaded.module), target));
    RETURN_IF_ERROR(Measure(program, findings));
  }
  return findings.errors.empty() ? absl::InvalidArgumentError("name a module that has kernels")
                                 : absl::OkStatus();
}

int Main(absl::Span<char* const> words) {
  Findings findings;
  if (const absl::Status status = Measure(words, findings); !status.ok()) {
    absl::FPrintF(stderr, "%s\n", status.message());
    return 2;
  }
  std::vector<double>& errors = findings.errors;
  std::ranges::sort(errors);
  const double median = errors[errors.size() / 2];
  const double nine_in_ten = errors[errors.size() * 9 / 10];
  absl::PrintF(
      "%d kernels: the estimate is %.1f%% off at the median, and %.1f%% at the 90th percentile\n",
      errors.size(), 100 * median, 100 * nine_in_ten);
  absl::PrintF(
      "%d take over 2%% of their model: %d have a runner-up that is over 5%% faster, by %.1f%% at "
      "most\n",
      findings.heavy_kernels, findings.beaten_kernels, 100 * findings.most_gain);
  return median <= kMostMedianError && nine_in_ten <= kMostErrorOfNineInTen &&
                 findings.beaten_kernels == 0
             ? 0
             : 1;
}

}  // namespace
}  // namespace tilewright::tensix

int main(int argc, char** argv) {
  return tilewright::tensix::Main(absl::MakeConstSpan(argv + 1, argc - 1));
}
