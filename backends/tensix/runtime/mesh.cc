#include "backends/tensix/runtime/mesh.h"

#include <algorithm>
#include <cmath>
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

}  // namespace

absl::StatusOr<Mesh> Mesh::For(const Image& image, const Device& device, System system) {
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
  return mesh;
}

}  // namespace tilewright::tensix
