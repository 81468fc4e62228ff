#include "backends/tensix/runtime/kernel_timing.h"

#include <set>

#include "backends/tensix/sim/simulator.h"
#include "xla/interruption.h"
#include "xla/parallel.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

// The first step of each such kernel.
std::vector<const ImageStep*> StepsToTime(const Image& image, double most_cycles) {
  std::vector<const ImageStep*> steps;
  std::set<int> seen;
  for (const ImageStep& step : image.steps) {
    if (step.kind == Step::Kind::kBranch || step.kind == Step::Kind::kJump) break;
    if (step.kind != Step::Kind::kKernel || step.kernel < 0) continue;
    const ImageKernel& kernel = image.kernels[step.kernel];
    if (kernel.estimated_cycles > most_cycles) break;
    if (kernel.circumstances.empty() && seen.insert(step.kernel).second) steps.push_back(&step);
  }
  return steps;
}

}  // namespace

std::vector<std::vector<int64_t>> ArgumentsOf(const Image& image, const ImageStep& step,
                                              const RunTensors& tensors) {
  const ImageKernel& kernel = image.kernels[step.kernel];
  const std::vector<int64_t> values = kernel.arguments.Evaluate(
      [&](const LaunchSymbol& symbol) { return tensors.ValueOf(step, symbol); });
  std::vector<std::vector<int64_t>> arguments(kernel.kernel.workers.size());
  const size_t each = values.size() / arguments.size();
  for (size_t core = 0; core < arguments.size(); ++core)
    arguments[core].assign(values.data() + core * each, values.data() + (core + 1) * each);
  return arguments;
}

absl::StatusOr<KnownProfiles> TimeAhead(const Image& image, const Device& device,
                                        const RunTensors& tensors, const RunOptions& options,
                                        double most_cycles) {
  const std::vector<const ImageStep*> steps = StepsToTime(image, most_cycles);
  Interruption interruption(options.watch, {"simulating", 0, std::ssize(image.steps)});
  const SimulatorOptions time_alone = {
      .values = false, .dram_bank_bytes = image.dram_bytes_per_bank, .watch = [&](const Progress&) {
        return interruption.Happened() ? absl::CancelledError() : absl::OkStatus();
      }};
  std::vector<absl::StatusOr<KernelProfile>> profiles(steps.size());
  ParallelFor(std::ssize(steps), options.host_threads, [&](int64_t i) {
    if (interruption.Happened()) return;
    const ImageStep& step = *steps[i];
    profiles[i] = Simulator(device, time_alone)
                      .Run(step.site.name, image.kernels[step.kernel].kernel,
                           ArgumentsOf(image, step, tensors));
  });
  RETURN_IF_ERROR(interruption.status());
  KnownProfiles known;
  for (size_t i = 0; i < steps.size(); ++i) {
    if (profiles[i].ok())
      known[{steps[i]->kernel, {}}] = std::make_shared<KernelProfile>(*std::move(profiles[i]));
  }
  return known;
}

}  // namespace tilewright::tensix
