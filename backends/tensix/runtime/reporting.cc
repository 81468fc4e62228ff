#include "backends/tensix/runtime/reporting.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"
#include "backends/report.pb.h"
#include "backends/tensix/device/costs.h"
#include "hlo/annotations.h"
#include "hlo/index/tiling.h"
#include "passes/layout/layout_assignment.h"

namespace tilewright::tensix {
namespace {

bool UsesScalarCopies(const Kernel& kernel) {
  auto copies = [](const Program& program) {
    return std::ranges::count(program.statements, Op::kCopyElements, &Statement::op) > 0;
  };
  return copies(kernel.reader) || copies(kernel.writer);
}

void DescribeKernel(const Step& step, const StepRecord& record, Report::Kernel& entry) {
  const PlannedKernel& kernel = *step.kernel;
  entry.set_name(step.instruction->name());
  entry.set_source(step.instruction->location());
  entry.set_op_name(step.instruction->annotations().metadata.op_name);
  entry.set_cores(static_cast<int32_t>(kernel.emitted.kernel.cores.size()));
  entry.set_launches(static_cast<double>(record.launches));
  entry.set_cycles(static_cast<double>(record.cycles));
  entry.set_estimated_cycles(std::round(kernel.plans[0].estimate.cycles) * entry.launches());
  entry.set_dram_bytes(static_cast<double>(record.dram_bytes));
  entry.set_noc_bytes(static_cast<double>(record.noc_bytes));
  entry.set_matrix_flops(record.matrix_flops);
  entry.set_l1_bytes(static_cast<double>(kernel.plans[0].l1_bytes));
  entry.set_scalar_code(UsesScalarCopies(kernel.emitted.kernel));
  entry.set_assumed_data(record.assumed_data);

  const KernelProfile& profile = *record.longest;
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

void DescribeLayoutChanges(const DeviceProgram& program, const Step& step,
                           const Report::Kernel& kernel, Report& report) {
  const Computation& body = step.instruction->callee();
  for (const Instruction* instruction : body.PostOrder()) {
    const bool is_pinned = instruction->opcode() == Opcode::kTranspose &&
                           !program.target->options().gpu_transpose_to_bitcast;
    if (!is_pinned &&
        (instruction->opcode() != Opcode::kCopy ||
         Tiling::Of(instruction->shape()) == Tiling::Of(instruction->operand(0).shape())))
      continue;
    Report::LayoutChange& change = *report.add_layout_changes();
    change.set_kernel(kernel.name());
    change.set_from(instruction->operand(0).shape().ToString(true));
    change.set_to(instruction->shape().ToString(true));
    change.set_cycles(kernel.cycles());
    change.set_fused(body.instruction_count() > 2);
    change.set_source(instruction->location());
    for (const auto& [key, value] : instruction->annotations().frontend_attributes) {
      if (key == kCausedByTranspose) change.set_transpose(value);
    }
  }
}

void AddLiberty(absl::string_view place, absl::string_view what, double typical_error,
                Report& report) {
  Report::Liberty& liberty = *report.add_liberties();
  liberty.set_place(std::string(place));
  liberty.set_what(std::string(what));
  liberty.set_typical_error(typical_error);
}

void DescribeLiberties(const Step& step, Report& report) {
  // By fidelity. These and the others follow from the mantissa bits that are dropped.
  constexpr double kFidelityErrors[] = {0, 3e-2, 6e-3, 4e-4};
  constexpr double kOnePassError = 1e-3;
  constexpr double kNarrowDstError = 1e-2;
  const std::string& name = step.instruction->name();
  const Lowered& lowered = *step.kernel->lowered;
  const Nest& nest = step.kernel->nest();
  if (std::ranges::count(nest.stages, Stage::Kind::kContract, &Stage::kind) > 0) {
    if (lowered.fidelity != Fidelity::kHiFi4) {
      AddLiberty(name, absl::StrCat(Name(lowered.fidelity), " products"),
                 kFidelityErrors[static_cast<int>(lowered.fidelity)], report);
    }
    if (lowered.one_pass_products) AddLiberty(name, "tf32 products", kOnePassError, report);
  }
  if (!step.kernel->plan().wide_dst) AddLiberty(name, "16-bit DST", kNarrowDstError, report);
  if (nest.graph.carry_mask) AddLiberty(name, "masked blocks skipped", 0, report);
}

void DescribeLiberties(const Tensor& tensor, Report& report) {
  const DataFormat format = tensor.placement.format;
  if (!IsBlockFloat(format)) return;
  AddLiberty(tensor.name,
             absl::StrCat(Name(format),
                          tensor.kind == Tensor::Kind::kArgument ? " weights" : " activations"),
             format == DataFormat::kBfp8 ? 1e-2 : 0.15, report);
}

}  // namespace

void Describe(const DeviceProgram& program, const Execution& execution, Report& report) {
  const Resources& resources = program.target->resources();
  const Device& device = *resources.device;
  report.set_device(absl::StrCat(device.name, " ", resources.grid_x, "x", resources.grid_y));
  report.set_peak_l1_bytes(static_cast<double>(program.peak_l1_bytes));
  report.set_peak_dram_bytes(static_cast<double>(program.dram_bytes_per_bank * device.dram_banks));
  double matrix_cycles = 0;
  for (size_t s = 0; s < program.steps.size(); ++s) {
    const Step& step = program.steps[s];
    const StepRecord& record = execution.steps[s];
    if (step.kind == Step::Kind::kHost && !step.is_copy)
      report.add_host_instructions(step.instruction->name());
    if (record.longest == nullptr) continue;
    Report::Kernel& kernel = *report.add_kernels();
    DescribeKernel(step, record, kernel);
    DescribeLayoutChanges(program, step, kernel, report);
    DescribeLiberties(step, report);
    report.set_cycles(report.cycles() + kernel.cycles());
    report.set_dram_bytes(report.dram_bytes() + kernel.dram_bytes());
    report.set_noc_bytes(report.noc_bytes() + kernel.noc_bytes());
    const double tile_products = record.matrix_flops / (2 * kTileElements * kTileSide);
    matrix_cycles += tile_products * device.compute.phase_cycles *
                     static_cast<int>(step.kernel->resources.fidelity) / resources.cores();
  }
  for (const Tensor& tensor : program.tensors) DescribeLiberties(tensor, report);
  report.set_device_seconds(report.cycles() / device.clock_hz);
  report.set_roofline_seconds(
      std::max(matrix_cycles / device.clock_hz,
               execution.boundary_bytes / device.dram_peak_bytes_per_second));
}

}  // namespace tilewright::tensix
