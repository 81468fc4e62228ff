#include "backends/tensix/runtime/losses.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "backends/report.pb.h"
#include "backends/tensix/diagnosis/diagnosis.h"
#include "backends/tensix/runtime/roofline.h"

namespace tilewright::tensix {
namespace {

double LostCycles(const Report::Kernel& kernel) {
  return kernel.cycles() - kernel.roofline_cycles();
}

}  // namespace

void DescribeLosses(const Runnable& runnable, const Execution& execution, Report& report) {
  const bool is_matrix =
      DescribeRoofline(runnable, execution, report) == RooflineLimit::kMatrixUnit;
  const std::vector<int> steps = LaunchingSteps(execution);
  std::vector<int> order(steps.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](int k) { return LostCycles(report.kernels(k)); });

  // Kernels are alike if they do the same, at the same line, with the same trouble.
  std::map<std::tuple<std::string, std::string, std::string>, Report::Loss*> losses;
  for (const int k : order) {
    Report::Kernel& kernel = *report.mutable_kernels(k);
    const ImageStep& step = runnable.image.steps[steps[k]];
    const StepRecord& record = execution.steps[steps[k]];
    const ImageKernel& launched = runnable.image.kernels[step.kernel];
    const double longest_share = static_cast<double>(record.longest->cycles) / kernel.cycles();
    const Diagnosis diagnosis = Diagnose({.device = runnable.target.device(),
                                          .options = runnable.target.options(),
                                          .grid_cores = runnable.target.resources().cores(),
                                          .traits = launched.traits,
                                          .kernel = launched.kernel,
                                          .copies_elements = kernel.scalar_code(),
                                          .tensors = step.tensor_bytes,
                                          .profile = *record.longest,
                                          .matrix_cycles = kernel.matrix_cycles() * longest_share,
                                          .matrix_unit_sets_roofline = is_matrix});
    kernel.set_cause(diagnosis.cause);
    kernel.set_explanation(diagnosis.explanation);
    Report::Loss*& loss = losses[{kernel.operation(), kernel.python_line(), diagnosis.cause}];
    if (loss == nullptr) {
      loss = report.add_losses();
      loss->set_cause(diagnosis.cause);
      loss->set_explanation(diagnosis.explanation);
    }
    loss->set_cycles(loss->cycles() + LostCycles(kernel));
    loss->add_kernels(k);
  }
  std::stable_sort(
      report.mutable_losses()->pointer_begin(), report.mutable_losses()->pointer_end(),
      [](const Report::Loss* a, const Report::Loss* b) { return a->cycles() > b->cycles(); });
}

}  // namespace tilewright::tensix
