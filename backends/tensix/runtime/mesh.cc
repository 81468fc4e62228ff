#include "backends/tensix/runtime/mesh.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <utility>

#include "xla/status.h"

namespace tilewright::tensix {
namespace {

Collective::Kind KindOf(Opcode opcode) {
  switch (opcode) {
    using enum Opcode;
    case kAllGather:
    case kAllGatherStart:
      return Collective::Kind::kAllGather;
    case kReduceScatter:
      return Collective::Kind::kReduceScatter;
    case kAllToAll:
    case kRaggedAllToAll:
      return Collective::Kind::kAllToAll;
    case kCollectiveBroadcast:
      return Collective::Kind::kBroadcast;
    case kCollectivePermute:
    case kCollectivePermuteStart:
      return Collective::Kind::kPermute;
    default:
      return Collective::Kind::kAllReduce;
  }
}

// Whole pages travel, with their padding. Of a ragged exchange, all the input is taken to.
absl::StatusOr<Collective> CollectiveAt(const ImageStep& step, const Instruction& instruction,
                                        const Image& image, DeviceGrid grid) {
  Collective collective = {KindOf(instruction.opcode()), 0, {}};
  for (const int tensor : step.inputs) {
    collective.bytes += image.tensors[tensor].bytes();
    if (instruction.opcode() == Opcode::kRaggedAllToAll) break;
  }
  ASSIGN_OR_RETURN(const std::vector<Dims> groups, GroupsOf(instruction, grid));
  for (const Dims& group : groups) {
    if (collective.kind != Collective::Kind::kPermute) {
      collective.groups.emplace_back(group.begin(), group.end());
      continue;
    }
    for (const Dims& pair : instruction.get<CollectiveConfig>().source_target_pairs) {
      if (pair[0] != pair[1]) collective.groups.push_back({group[pair[0]], group[pair[1]]});
    }
  }
  return collective;
}

// Each collective in turn takes the free neighbour beside which it is expected to save the most.
void PairWithProducts(const Image& image, const Resources& resources, Mesh& mesh) {
  std::set<int> entries = {0, static_cast<int>(image.steps.size())};
  for (const ImageStep& step : image.steps)
    entries.insert(step.targets.begin(), step.targets.end());
  for (const auto& [s, exchange] : mesh.exchanges) {
    std::optional<Overlap> best;
    int64_t most = 0;
    for (const int neighbour : {s - 1, s + 1}) {
      if (entries.contains(std::max(s, neighbour)) || mesh.overlaps.contains(neighbour)) continue;
      const std::optional<Overlap> overlap =
          Overlap::Of(image, s, neighbour, exchange->collective, mesh.system, resources);
      if (!overlap) continue;
      const int64_t saved = overlap->SavedCycles(
          exchange->cycles,
          std::llround(image.kernels[image.steps[neighbour].kernel].estimated_cycles));
      if (saved <= most) continue;
      best = overlap;
      most = saved;
    }
    if (best) mesh.overlaps[std::max(s, best->kernel_step)] = *best;
  }
}

}  // namespace

const Overlap* Mesh::OverlapOf(int step) const {
  const auto found = overlaps.lower_bound(step);
  return found != overlaps.end() && found->second.collective_step == step ? &found->second
                                                                          : nullptr;
}

absl::StatusOr<Mesh> Mesh::For(const Image& image, const Resources& resources, System system) {
  const Device& device = *resources.device;
  ProgramShape shards = {{}, image.result_shape};
  for (const int tensor : image.arguments) shards.parameters.push_back(image.tensors[tensor].shape);
  ASSIGN_OR_RETURN(ShardedBoundary boundary, ShardedBoundary::Of(*image.host, shards));
  Mesh mesh = {std::move(system), DevicesOf(*image.host), std::move(boundary)};
  std::map<Collective, std::shared_ptr<const Exchange>> known;
  bool reads_its_id = false;
  bool is_steered = false;
  for (int s = 0; s < std::ssize(image.steps); ++s) {
    const ImageStep& step = image.steps[s];
    is_steered |= step.kind == Step::Kind::kSetSize ||
                  (step.kind == Step::Kind::kBranch && !step.inputs.empty());
    if (step.kind != Step::Kind::kCollective) continue;
    const Instruction* instruction = CollectiveOf(*image.HostInstructions()[step.on_host]);
    reads_its_id |= instruction == nullptr;
    if (instruction == nullptr) continue;
    ASSIGN_OR_RETURN(const Collective collective,
                     CollectiveAt(step, *instruction, image, mesh.grid));
    std::shared_ptr<const Exchange>& exchange = known[collective];
    if (exchange == nullptr) {
      const TimedCollective timed = Quickest(mesh.system, collective);
      exchange = std::make_shared<Exchange>(
          Exchange{collective, timed, std::llround(timed.traffic.seconds * device.clock_hz)});
    }
    mesh.exchanges[s] = exchange;
  }
  mesh.chips_are_alike = !reads_its_id || !is_steered;
  PairWithProducts(image, resources, mesh);
  return mesh;
}

}  // namespace tilewright::tensix
