#include "backends/tensix/runtime/reporting.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "absl/strings/str_cat.h"
#include "backends/layer.h"
#include "backends/report.h"
#include "backends/tensix/diagnosis/diagnosis.h"
#include "backends/tensix/runtime/details.h"
#include "backends/tensix/runtime/losses.h"
#include "backends/tensix/runtime/mesh.h"
#include "backends/tensix/runtime/mesh_report.h"
#include "backends/tensix/runtime/navigator.h"
#include "backends/tensix/runtime/waiting.h"

namespace tilewright::tensix {
namespace {

bool UsesScalarCopies(const Kernel& kernel) {
  auto copies = [](const Program& program) {
    return std::ranges::count(program.statements, Op::kCopyElements, &Statement::op) > 0;
  };
  return std::ranges::any_of(
      kernel.jobs, [&](const Job& job) { return copies(job.reader) || copies(job.writer); });
}

// The matrix units' peak, over the whole grid.
double FlopsPerCycle(const Resources& resources, Fidelity fidelity) {
  constexpr double kFlopsPerTileProduct = 2 * kTileElements * kTileSide;
  return kFlopsPerTileProduct * resources.cores() /
         (resources.device->compute.phase_cycles * static_cast<int>(fidelity));
}

void DescribeChip(const Resources& resources, Report::Chip& chip) {
  const Device& device = *resources.device;
  const int64_t firmware = FirstFreeL1Address(device);
  chip.set_clock_hz(device.clock_hz);
  chip.set_l1_bytes(static_cast<double>(firmware + resources.l1_bytes));
  chip.set_l1_firmware_bytes(static_cast<double>(firmware));
  chip.set_dram_bytes(static_cast<double>(device.dram_banks * device.dram_bank_bytes));
  chip.set_dram_bytes_per_second(device.dram_peak_bytes_per_second);
  chip.set_matrix_flops_per_second(FlopsPerCycle(resources, device.compute.default_fidelity) *
                                   device.clock_hz);
  chip.set_grid_x(resources.grid_x);
  chip.set_grid_y(resources.grid_y);
  chip.set_noc_x(device.noc.size_x);
  chip.set_noc_y(device.noc.size_y);
  chip.mutable_columns()->Add(device.columns.begin(), device.columns.end());
  chip.mutable_rows()->Add(device.rows.begin(), device.rows.end());
  for (const Node bank : device.dram.nodes) {
    chip.add_bank_x(bank.x);
    chip.add_bank_y(bank.y);
  }
}

// Where a kernel's work comes from in the user's program.
void DescribeOrigins(const ImageStep& step, Report::Kernel& entry) {
  const bool knows_main = !step.work.empty() && step.work[0].line != 0;
  const Site& main = knows_main ? step.work[0] : step.site;
  entry.set_source(main.source);
  entry.set_op_name(main.op_name);
  entry.set_layer(LayerOf(main.op_name));
  entry.set_python_line(main.python_line);
  const auto is_new = [](const auto& known, const auto& value) {
    return std::ranges::find(known, value) == known.end();
  };
  const auto add = [&](const Site& site) {
    if (site.line != 0 && is_new(entry.lines(), site.line)) entry.add_lines(site.line);
    if (site.op_name.empty() || !is_new(entry.op_names(), site.op_name)) return;
    entry.add_op_names(site.op_name);
    if (const std::string layer = LayerOf(site.op_name);
        !layer.empty() && is_new(entry.layers(), layer))
      entry.add_layers(layer);
  };
  add(main);
  for (const Site& site : step.work) add(site);
}

void DescribeKernel(const ImageKernel& kernel, const StepRecord& record, Report::Kernel& entry) {
  entry.set_operation(kernel.traits.operation);
  entry.mutable_work()->Add(kernel.traits.work.begin(), kernel.traits.work.end());
  entry.set_cores(static_cast<int32_t>(kernel.kernel.workers.size()));
  entry.set_launches(static_cast<double>(record.launches));
  entry.set_cycles(static_cast<double>(record.cycles));
  entry.set_estimated_cycles(std::round(kernel.estimated_cycles) * entry.launches());
  entry.set_dram_bytes(static_cast<double>(record.dram_bytes));
  entry.set_noc_bytes(static_cast<double>(record.noc_bytes));
  entry.set_matrix_flops(record.matrix_flops);
  entry.set_l1_bytes(static_cast<double>(kernel.l1_bytes));
  entry.set_scalar_code(UsesScalarCopies(kernel.kernel));
  entry.set_assumed_data(record.assumed_data);

  const KernelProfile& profile = *record.longest;
  entry.set_vector_cycles(
      std::round(MeanVectorCycles(profile) * entry.cycles() / static_cast<double>(profile.cycles)));
  entry.set_limit(std::string(Name(profile.limit)));
  entry.set_limit_share(profile.limit_share);
  for (int u = 0; u < kUnitCount; ++u) {
    Report::Unit& unit = *entry.add_units();
    unit.set_name(std::string(Name(static_cast<Unit>(u))));
    unit.set_busy_cycles(std::round(profile.units[u].busy));
    for (int cause = 0; cause < kStallCount; ++cause) {
      const double cycles = std::round(profile.units[u].stalled[cause]);
      if (cycles == 0) continue;
      Report::Stall& stall = *unit.add_stalls();
      stall.set_cause(std::string(Name(static_cast<Stall>(cause))));
      stall.set_cycles(cycles);
    }
  }
}

void DescribeLayoutChanges(const ImageStep& step, const Report::Kernel& kernel, Report& report) {
  for (const ImageStep::LayoutChange& known : step.layout_changes) {
    Report::LayoutChange& change = *report.add_layout_changes();
    change.set_kernel(kernel.name());
    change.set_from(known.from);
    change.set_to(known.to);
    change.set_cycles(kernel.cycles());
    change.set_fused(known.fused);
    change.set_source(known.site.source);
    change.set_transpose(known.transpose);
  }
}

void AddLiberty(absl::string_view place, absl::string_view what, double typical_error,
                Report& report) {
  Report::Liberty& liberty = *report.add_liberties();
  liberty.set_place(std::string(place));
  liberty.set_what(std::string(what));
  liberty.set_typical_error(typical_error);
}

void DescribeLiberties(const Tensor& tensor, Report& report) {
  const DataFormat format = tensor.placement.format;
  if (!IsBlockFloat(format)) return;
  const bool is_scratch = tensor.kind == Tensor::Kind::kScratch;
  const char* role = tensor.is_kv_cache ? " KV cache" : is_scratch ? " activations" : " weights";
  AddLiberty(tensor.name, absl::StrCat(Name(format), role),
             format == DataFormat::kBfp8 ? 1e-2 : 0.15, report);
}

void DescribeHazards(const Hazards& hazards, const Report::Kernel& kernel, Report& report) {
  const auto add = [&](const char* kind, const std::string& explanation) {
    Report::Hazard& hazard = *report.add_hazards();
    hazard.set_kernel(kernel.name());
    hazard.set_source(kernel.source());
    hazard.set_kind(kind);
    hazard.set_explanation(explanation);
  };
  if (hazards.errata > 0) {
    add("erratum", absl::StrCat("Wormhole's erratum made ", hazards.errata,
                                hazards.errata == 1 ? " sum" : " sums",
                                " in the matrix unit 2^27 times too large"));
  }
  if (hazards.has_non_finite)
    add("not finite", "an infinity or a NaN reached the matrix unit, which takes it for a number");
}

const char* Name(Certainty certainty) {
  constexpr const char* kNames[] = {kExact, kAtMost, kUnknown};
  return kNames[static_cast<int>(certainty)];
}

void DescribeBranch(const Image& image, int s, const Execution& execution, Report& report) {
  const Site& site = image.steps[s].site;
  const StepRecord& record = execution.steps[s];
  const double clock_hz = report.chip().clock_hz();
  if (record.exits + record.iterations > 0) {
    Report::Loop& loop = *report.add_loops();
    loop.set_name(site.name);
    loop.set_source(site.source);
    loop.set_entries(static_cast<double>(record.exits));
    loop.set_iterations(static_cast<double>(record.iterations));
    loop.set_count(Name(record.certainty));
    // The condition runs once more than the body.
    const StepRange range = RangeOf(image, s);
    const auto mean = [&](StepRange part, int64_t runs) {
      return static_cast<double>(CyclesIn(part, execution)) /
             static_cast<double>(std::max<int64_t>(runs, 1));
    };
    loop.set_iteration_seconds((mean({range.begin, s}, record.iterations + record.exits) +
                                mean({s, range.end}, record.iterations)) /
                               clock_hz);
  }
  if (record.branch_cycles.empty()) return;
  Report::Choice& choice = *report.add_choices();
  choice.set_name(site.name);
  choice.set_source(site.source);
  for (const int64_t cycles : record.branch_cycles)
    choice.add_branch_seconds(static_cast<double>(cycles) / clock_hz);
}

}  // namespace

void Describe(const Runnable& runnable, const Execution& execution, const RunOptions& options,
              Report& report) {
  const Image& image = runnable.image;
  const Resources& resources = runnable.target.resources();
  const Device& device = *resources.device;
  report.set_device(absl::StrCat(device.name, " ", resources.grid_x, "x", resources.grid_y));
  report.set_chips(1);
  report.set_peak_l1_bytes(static_cast<double>(image.peak_l1_bytes));
  report.set_peak_dram_bytes(static_cast<double>(image.dram_bytes_per_bank * device.dram_banks));
  DescribeChip(resources, *report.mutable_chip());
  const std::vector<std::string> names = KernelNames(image);
  for (size_t s = 0; s < image.steps.size(); ++s) {
    const ImageStep& step = image.steps[s];
    const StepRecord& record = execution.steps[s];
    if (step.kind == Step::Kind::kHost && !step.is_copy)
      report.add_host_instructions(step.site.name);
    if (step.kind == Step::Kind::kBranch)
      DescribeBranch(image, static_cast<int>(s), execution, report);
    if (record.longest == nullptr) continue;
    Report::Kernel& kernel = *report.add_kernels();
    const ImageKernel& launched = image.kernels[step.kernel];
    kernel.set_name(names[s]);
    DescribeOrigins(step, kernel);
    DescribeKernel(launched, record, kernel);
    kernel.set_matrix_cycles(record.matrix_flops /
                             FlopsPerCycle(resources, launched.kernel.fidelity));
    DescribeLayoutChanges(step, kernel, report);
    DescribeHazards(record.hazards, kernel, report);
    for (const auto& [what, error] : launched.liberties) AddLiberty(names[s], what, error, report);
    report.set_cycles(report.cycles() + kernel.cycles());
    report.set_dram_bytes(report.dram_bytes() + kernel.dram_bytes());
    report.set_noc_bytes(report.noc_bytes() + kernel.noc_bytes());
  }
  for (const Tensor& tensor : image.tensors) DescribeLiberties(tensor, report);
  for (const int tensor : image.arguments)
    report.set_argument_bytes(report.argument_bytes() +
                              static_cast<double>(image.tensors[tensor].shape.byte_size()));
  if (runnable.mesh != nullptr) DescribeMesh(runnable, execution, report);
  report.set_device_seconds(report.cycles() / device.clock_hz);
  const int64_t chips_on_a_host_link =
      runnable.mesh == nullptr ? 1 : CeilDivide(report.chips(), runnable.mesh->system.host_chips);
  DescribeWaiting(image, device, execution, chips_on_a_host_link, report);
  DescribeLosses(runnable, execution, report);
  report.set_total(Name(execution.certainty));
  if (execution.certainty == Certainty::kUnknown) WithdrawTotal(report);
  constexpr int kLargestLosses = 3;
  if (options.details) {
    DescribeDetails(runnable, execution, report);
  } else if (report.losses_size() > kLargestLosses) {
    report.mutable_losses()->DeleteSubrange(kLargestLosses, report.losses_size() - kLargestLosses);
  }
}

}  // namespace tilewright::tensix
