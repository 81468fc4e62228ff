#include "backends/tensix/runtime/mesh_run.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "backends/report.h"
#include "backends/tensix/runtime/client.h"
#include "backends/tensix/runtime/mesh.h"
#include "hlo/spmd/peer.h"
#include "xla/host_memory.h"
#include "xla/literal_ops.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

Execution SlowestOf(std::vector<Execution> chips) {
  const auto cycles = [](const Execution& chip) {
    return CyclesIn({0, static_cast<int>(chip.steps.size())}, chip);
  };
  std::iter_swap(chips.begin(), std::ranges::max_element(chips, {}, cycles));
  Execution slowest = std::move(chips[0]);
  for (size_t chip = 1; chip < chips.size(); ++chip) {
    slowest.certainty = std::max(slowest.certainty, chips[chip].certainty);
    for (size_t s = 0; s < chips[chip].steps.size(); ++s)
      slowest.steps[s].hazards += chips[chip].steps[s].hazards;
  }
  return slowest;
}

// `run` takes one chip's steps.
template <typename Run>
absl::Status OnEachChip(const Runnable& runnable, const RunOptions& options, Execution& execution,
                        const Run& run) {
  const Mesh& mesh = *runnable.mesh;
  if (options.timing_only && mesh.chips_are_alike) return run(runnable, options, execution);
  execution.steps.resize(runnable.image.steps.size());
  if (!options.timing_only) {
    const int64_t each = runnable.image.dram_bytes_per_bank * runnable.target.device().dram_banks;
    RETURN_IF_ERROR(CheckHostMemory({.more = each * mesh.grid.count()}, options.limits,
                                    "the simulated chips", "keep time alone with --timing_only"));
  }
  std::vector<Execution> chips(mesh.grid.count(), execution);
  const absl::Status status = Peer::RunAll(mesh.grid, [&](Peer& peer) {
    Runnable own = runnable;
    own.peer = &peer;
    own.chip = peer.device();
    RunOptions quiet = options;
    if (peer.device() > 0) quiet.trace = nullptr;
    return run(own, quiet, chips[peer.device()]);
  });
  Literal result;
  if (status.ok() && !options.timing_only) {
    std::vector<Literal> results;
    results.reserve(chips.size());
    for (Execution& chip : chips) results.push_back(std::move(chip.result));
    result = mesh.boundary.Join(results, options.host_threads);
  }
  execution = SlowestOf(std::move(chips));
  execution.result = std::move(result);
  return status;
}

}  // namespace

absl::Status ExecuteOnMesh(const Runnable& runnable, absl::Span<const Literal> arguments,
                           const RunOptions& options, Execution& execution) {
  const Mesh& mesh = *runnable.mesh;
  const std::vector<Literal> leaves = Literal::Tuple({arguments.begin(), arguments.end()}).Leaves();
  if (!(options.timing_only && leaves.empty()) &&
      !IsInstanceOf(Literal::Tuple(leaves).shape(),
                    Shape::Tuple(mesh.boundary.whole().parameters))) {
    execution.steps.resize(runnable.image.steps.size());
    return InconsistentImage("its arguments");
  }
  return OnEachChip(
      runnable, options, execution,
      [&](const Runnable& chip, const RunOptions& own, Execution& its) {
        return Execute(
            chip, mesh.boundary.Cut(leaves, mesh.grid.PartitionOf(chip.chip), own.host_threads),
            own, its);
      });
}

absl::Status ExecuteOnMesh(const Runnable& runnable, absl::Span<const DeviceArgument> arguments,
                           const RunOptions& options, Execution& execution) {
  const Image& image = runnable.image;
  execution.steps.resize(image.steps.size());
  if (options.timing_only) {
    // Only an argument that is whole on each chip can steer the run.
    std::vector<DeviceArgument> kept(arguments.begin(), arguments.end());
    for (size_t i = 0; i < std::min(kept.size(), image.arguments.size()); ++i) {
      if (!Compatible(runnable.mesh->boundary.whole().parameters[i],
                      image.tensors[image.arguments[i]].shape))
        kept[i] = {};
    }
    const absl::Status status =
        OnEachChip(runnable, options, execution,
                   [&](const Runnable& chip, const RunOptions& own, Execution& its) {
                     return Execute(chip, kept, own, its);
                   });
    execution.result_arrays.assign(image.results.size(), nullptr);
    return status;
  }
  std::vector<Literal> values;
  for (const DeviceArgument& argument : arguments) {
    ASSIGN_OR_RETURN(values.emplace_back(), argument.array->Read(options.host_threads));
  }
  RETURN_IF_ERROR(ExecuteOnMesh(runnable, values, options, execution));
  for (Literal& leaf : execution.result.Leaves())
    execution.result_arrays.push_back(std::make_shared<HostArray>(std::move(leaf)));
  return absl::OkStatus();
}

void DescribeMesh(const Runnable& runnable, const Execution& execution, Report& report) {
  const Mesh& mesh = *runnable.mesh;
  report.set_chips(static_cast<int32_t>(mesh.grid.count()));
  report.set_device(absl::StrCat(report.chips(), " chips of ", mesh.system.name, ", each ",
                                 report.chip().grid_x(), "x", report.chip().grid_y()));
  Traffic all;
  for (const auto& [s, exchange] : mesh.exchanges) {
    const StepRecord& record = execution.steps[s];
    if (record.launches == 0) continue;
    const ImageStep& step = runnable.image.steps[s];
    const Instruction& instruction =
        *CollectiveOf(*runnable.image.HostInstructions()[step.on_host]);
    const auto launches = static_cast<double>(record.launches);
    Report::Collective& entry = *report.add_collectives();
    entry.set_name(step.site.name);
    entry.set_source(step.site.source);
    entry.set_operation(
        absl::StrCat(Name(instruction.opcode()), " ", instruction.shape().ToString()));
    entry.set_algorithm(std::string(Name(exchange->timed.algorithm)));
    for (const Chips& group : exchange->collective.groups)
      entry.set_chips(std::max(entry.chips(), static_cast<int32_t>(group.size())));
    entry.set_launches(launches);
    entry.set_cycles(static_cast<double>(record.cycles));
    entry.set_waiting_cycles(
        static_cast<double>(record.cycles - record.launches * exchange->cycles));
    entry.set_bytes(launches * static_cast<double>(exchange->collective.bytes));
    entry.set_ethernet_bytes(launches * exchange->timed.traffic.bytes());
    report.set_cycles(report.cycles() + entry.cycles());
    for (const auto& [ends, load] : exchange->timed.traffic.loads) {
      all.loads[ends].bytes += launches * load.bytes;
      all.loads[ends].busy_seconds += launches * load.busy_seconds;
    }
  }
  report.set_ethernet_bytes(all.bytes());
  for (const auto& [ends, load] : all.loads) {
    Report::Link& link = *report.add_links();
    link.set_from(static_cast<int32_t>(ends.first));
    link.set_to(static_cast<int32_t>(ends.second));
    link.set_bytes(load.bytes);
    link.set_busy_seconds(load.busy_seconds);
  }
}

}  // namespace tilewright::tensix
