#include "backends/tensix/runtime/mesh_run.h"

#include <algorithm>
#include <utility>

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

// Joins the chips' whole results, and lists their arrays chip after chip.
Execution Gathered(std::vector<Execution> chips, const Mesh& mesh, bool joins, int threads) {
  std::vector<Literal> results;
  DeviceArrays arrays;
  for (Execution& chip : chips) {
    results.push_back(std::move(chip.result));
    arrays.insert(arrays.end(), chip.result_arrays.begin(), chip.result_arrays.end());
  }
  Execution all = SlowestOf(std::move(chips));
  all.result = joins ? mesh.boundary.Join(results, threads) : Literal();
  all.result_arrays = std::move(arrays);
  return all;
}

bool IsWhole(const ShardMap& map) { return Product(map.counts) == 1; }

// `run` takes one chip's steps.
template <typename Run>
absl::Status OnEachChip(const Runnable& runnable, const RunOptions& options, Execution& execution,
                        bool joins, const Run& run) {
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
  execution = Gathered(std::move(chips), mesh, joins && status.ok(), options.host_threads);
  return status;
}

// Only what is whole on each chip can steer such a run, and only that is followed. It takes and
// gives one chip's arrays.
absl::Status KeepTimeAlone(const Runnable& runnable, absl::Span<const DeviceArgument> arguments,
                           const RunOptions& options, Execution& execution) {
  const ShardedBoundary& boundary = runnable.mesh->boundary;
  std::vector<DeviceArgument> kept(arguments.begin(), arguments.end());
  for (size_t i = 0; i < std::min(kept.size(), boundary.arguments().size()); ++i) {
    if (!IsWhole(boundary.arguments()[i])) kept[i] = {};
  }
  RETURN_IF_ERROR(OnEachChip(runnable, options, execution, /*joins=*/false,
                             [&](const Runnable& chip, const RunOptions& own, Execution& its) {
                               return Execute(chip, kept, own, its);
                             }));
  execution.result_arrays.resize(boundary.results().size());
  for (size_t i = 0; i < boundary.results().size(); ++i) {
    if (!IsWhole(boundary.results()[i])) execution.result_arrays[i] = nullptr;
  }
  return absl::OkStatus();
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
      runnable, options, execution, /*joins=*/!options.timing_only,
      [&](const Runnable& chip, const RunOptions& own, Execution& its) {
        return Execute(
            chip, mesh.boundary.Cut(leaves, mesh.grid.PartitionOf(chip.chip), own.host_threads),
            own, its);
      });
}

absl::Status ExecuteOnMesh(const Runnable& runnable, absl::Span<const DeviceArgument> arguments,
                           const RunOptions& options, Execution& execution) {
  execution.steps.resize(runnable.image.steps.size());
  if (options.timing_only) return KeepTimeAlone(runnable, arguments, options, execution);
  std::vector<Literal> values;
  for (const DeviceArgument& argument : arguments) {
    ASSIGN_OR_RETURN(values.emplace_back(), argument.array->Read(options.host_threads));
  }
  RETURN_IF_ERROR(ExecuteOnMesh(runnable, values, options, execution));
  for (Literal& leaf : execution.result.Leaves())
    execution.result_arrays.push_back(std::make_shared<HostArray>(std::move(leaf)));
  return absl::OkStatus();
}

absl::Status ExecuteByShard(const Runnable& runnable, absl::Span<const DeviceArgument> shards,
                            const RunOptions& options, Execution& execution) {
  execution.steps.resize(runnable.image.steps.size());
  const int64_t chips = runnable.mesh->grid.count();
  const size_t each = shards.size() / chips;
  if (!options.timing_only) {
    return OnEachChip(runnable, options, execution, /*joins=*/false,
                      [&](const Runnable& chip, const RunOptions& own, Execution& its) {
                        return Execute(chip, shards.subspan(chip.chip * each, each), own, its);
                      });
  }
  RETURN_IF_ERROR(KeepTimeAlone(runnable, shards.first(each), options, execution));
  const DeviceArrays followed = execution.result_arrays;
  for (int64_t chip = 1; chip < chips; ++chip)
    execution.result_arrays.insert(execution.result_arrays.end(), followed.begin(), followed.end());
  return absl::OkStatus();
}

}  // namespace tilewright::tensix
