#include "backends/tensix/runtime/losses.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <tuple>

#include "backends/report.pb.h"
#include "backends/tensix/diagnosis/diagnosis.h"

namespace tilewright::tensix {
namespace {

// Each argument's and result's bytes go to the kernels that touch it, in proportion to their DRAM
// traffic. None gets more than it moves, as one that gathers from a table would.
std::vector<double> BoundaryBytesByKernel(const Image& image, const Execution& execution) {
  const std::vector<int> steps = LaunchingSteps(execution);
  const auto traffic = [&](int kernel) {
    return static_cast<double>(execution.steps[steps[kernel]].dram_bytes);
  };
  std::map<int, std::set<int>> kernels_by_tensor;
  for (int k = 0; k < std::ssize(steps); ++k) {
    const ImageStep& step = image.steps[steps[k]];
    for (const int tensor : step.inputs) {
      if (image.tensors[tensor].kind == Tensor::Kind::kArgument)
        kernels_by_tensor[tensor].insert(k);
    }
    for (const int tensor : step.outputs) {
      if (image.tensors[tensor].kind == Tensor::Kind::kResult) kernels_by_tensor[tensor].insert(k);
    }
  }
  std::vector<double> bytes(steps.size());
  for (const auto& [tensor, kernels] : kernels_by_tensor) {
    double all_traffic = 0;
    for (const int k : kernels) all_traffic += traffic(k);
    for (const int k : kernels)
      bytes[k] += UnpaddedBytes(image.tensors[tensor]) * traffic(k) / std::max(all_traffic, 1.0);
  }
  // Dynamic sizes were taken at their bounds.
  const double dealt = std::accumulate(bytes.begin(), bytes.end(), 0.0);
  const double scale = std::min(execution.boundary_bytes / std::max(dealt, 1.0), 1.0);
  for (int k = 0; k < std::ssize(steps); ++k) bytes[k] = std::min(bytes[k] * scale, traffic(k));
  return bytes;
}

// Returns whether the matrix unit sets it.
bool DealOutRoofline(const Runnable& runnable, const Execution& execution, Report& report) {
  const Device& device = runnable.target.device();
  const double dram_bytes_per_cycle = device.dram_peak_bytes_per_second / device.clock_hz;
  const std::vector<double> bytes = BoundaryBytesByKernel(runnable.image, execution);
  double matrix_cycles = 0;
  for (const Report::Kernel& kernel : report.kernels()) matrix_cycles += kernel.matrix_cycles();
  const bool is_matrix =
      matrix_cycles * dram_bytes_per_cycle > std::accumulate(bytes.begin(), bytes.end(), 0.0);
  double cycles = 0;
  for (int k = 0; k < report.kernels_size(); ++k) {
    Report::Kernel& kernel = *report.mutable_kernels(k);
    const double part = is_matrix ? kernel.matrix_cycles() : bytes[k] / dram_bytes_per_cycle;
    // Attention that skips masked blocks can beat its count of FLOPs.
    kernel.set_roofline_cycles(std::min(std::ceil(part), kernel.cycles()));
    cycles += kernel.roofline_cycles();
  }
  report.set_roofline_seconds(cycles / device.clock_hz);
  report.set_roofline_limit(is_matrix ? "matrix unit" : "DRAM");
  return is_matrix;
}

double LostCycles(const Report::Kernel& kernel) {
  return kernel.cycles() - kernel.roofline_cycles();
}

}  // namespace

void DescribeLosses(const Runnable& runnable, const Execution& execution, Report& report) {
  const bool is_matrix = DealOutRoofline(runnable, execution, report);
  const std::vector<int> steps = LaunchingSteps(execution);
  std::vector<int> order(steps.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](int k) { return LostCycles(report.kernels(k)); });

  // Kernels are alike if they do the same, at the same line, with the same trouble.
  std::map<std::tuple<std::string, std::string, std::string, std::string>, Report::Loss*> losses;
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
                                          .launches = record.launches,
                                          .matrix_cycles = kernel.matrix_cycles() * longest_share,
                                          .matrix_unit_sets_roofline = is_matrix});
    kernel.set_cause(diagnosis.cause);
    Report::Loss*& loss =
        losses[{kernel.operation(), kernel.python_line(), diagnosis.cause, diagnosis.advice}];
    if (loss == nullptr) {
      loss = report.add_losses();
      loss->set_cause(diagnosis.cause);
      loss->set_explanation(diagnosis.explanation);
      loss->set_advice(diagnosis.advice);
      loss->set_flag(diagnosis.flag);
    }
    loss->set_cycles(loss->cycles() + LostCycles(kernel));
    loss->add_kernels(k);
  }
  std::stable_sort(
      report.mutable_losses()->pointer_begin(), report.mutable_losses()->pointer_end(),
      [](const Report::Loss* a, const Report::Loss* b) { return a->cycles() > b->cycles(); });
}

}  // namespace tilewright::tensix
