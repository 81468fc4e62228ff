#include "backends/tensix/runtime/overlap.h"

#include <algorithm>

#include "backends/tensix/device/costs.h"
#include "backends/tensix/plan/schedule.h"

namespace tilewright::tensix {
namespace {

// As in the vendor's fused programs. A sum needs cores that add, besides those that feed the links.
constexpr int kRowsToMove = 1;
constexpr int kRowsToAdd = 2;

bool Meet(const std::vector<int>& a, const std::vector<int>& b) {
  return std::ranges::find_first_of(a, b) != a.end();
}

// The fewest turns in which the kernel goes through any of `tensors`.
int64_t TurnsThrough(const std::vector<int>& tensors, const ImageStep& step,
                     const ImageKernel& kernel) {
  int64_t fewest = INT64_MAX;
  for (size_t t = 0; t < step.inputs.size() + step.outputs.size(); ++t) {
    if (std::ranges::count(tensors, step.TensorAt(t)) > 0)
      fewest = std::min(fewest, t < kernel.turns.size() ? kernel.turns[t] : 1);
  }
  return fewest;
}

}  // namespace

std::vector<int64_t> TurnsOf(const PlannedKernel& kernel) {
  const Nest& nest = kernel.nest();
  const PlacedNest placed(nest, kernel.resources);
  const Schedule schedule(placed, kernel.plan());
  std::vector<int64_t> turns(nest.graph.tensors.size(), INT64_MAX);
  const auto note = [&](int tensor, int64_t count) {
    turns[tensor] = std::min(turns[tensor], count);
  };
  for (const Value& value : nest.values) {
    if (value.source != Value::Source::kInput) continue;
    // What several units read is needed by the first.
    const bool is_each_units_own = std::ranges::all_of(schedule.unit_loops(), [&](int v) {
      return Has(value.loops, v) || !schedule.VariesByUnit(Only(v));
    });
    note(nest.graph.access(value.node).tensor, is_each_units_own ? schedule.units_per_group() : 1);
  }
  for (const Stage& stage : nest.stages) {
    if (stage.output() == nullptr) continue;
    note(nest.graph.stores[stage.output()->store].access.tensor,
         schedule.Executions(std::min(schedule.LevelOf(stage), Level::kSplitBlock)));
  }
  std::ranges::replace(turns, INT64_MAX, 1);
  return turns;
}

std::optional<Overlap> Overlap::Of(const Image& image, int collective_step, int kernel_step,
                                   const Collective& collective, const System& system,
                                   const Resources& resources) {
  const ImageStep& exchange = image.steps[collective_step];
  const ImageStep& step = image.steps[kernel_step];
  if (step.kernel < 0 || image.kernels[step.kernel].turns.empty()) return std::nullopt;
  const ImageKernel& kernel = image.kernels[step.kernel];
  const bool kernel_is_first = kernel_step < collective_step;
  const ImageStep& first = kernel_is_first ? step : exchange;
  const ImageStep& second = kernel_is_first ? exchange : step;
  const bool adds = collective.kind == Collective::Kind::kAllReduce ||
                    collective.kind == Collective::Kind::kReduceScatter;
  const int cores_left = resources.cores() - resources.grid_x * (adds ? kRowsToAdd : kRowsToMove);
  if (cores_left <= 0 || Meet(second.outputs, first.inputs) || Meet(second.outputs, first.outputs))
    return std::nullopt;

  const Device& device = *resources.device;
  Overlap overlap = {collective_step, kernel_step};
  overlap.slowdown = std::max(static_cast<double>(kernel.kernel.workers.size()) / cores_left, 1.0);
  for (size_t t = 0; t < exchange.inputs.size() + exchange.outputs.size(); ++t) {
    overlap.dram_cycles += static_cast<double>(image.tensors[exchange.TensorAt(t)].bytes()) /
                           DramBytesPerCycle(device, Direction::kRead, resources.cores());
  }
  if (!Meet(second.inputs, first.outputs)) return overlap;
  const int64_t turns =
      TurnsThrough(kernel_is_first ? exchange.inputs : exchange.outputs, step, kernel);
  if (turns <= 1) return std::nullopt;
  Collective slice = collective;
  slice.bytes = CeilDivide(collective.bytes, turns);
  overlap.kernel_share = 1 / static_cast<double>(turns);
  overlap.slice_cycles = Quickest(system, slice).traffic.seconds * device.clock_hz;
  return overlap;
}

int64_t Overlap::SavedCycles(int64_t collective_cycles, int64_t kernel_cycles) const {
  const double kernel = static_cast<double>(kernel_cycles) * slowdown + dram_cycles;
  const double together = std::max(kernel + slice_cycles,
                                   kernel * kernel_share + static_cast<double>(collective_cycles));
  return static_cast<int64_t>(
      std::max(static_cast<double>(collective_cycles + kernel_cycles) - together, 0.0));
}

}  // namespace tilewright::tensix
