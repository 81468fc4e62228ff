#include "hlo/spmd/devices.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "hlo/annotations.h"
#include "hlo/mesh.h"
#include "xla/status.h"

namespace tilewright {
namespace {

using enum Opcode;

// What the numbers in a collective's groups or pairs stand for.
enum class Numbering : uint8_t { kReplicas, kPartitions, kWholeReplicas, kDevices };

Numbering NumberingOf(const Instruction& collective) {
  constexpr Opcode kMayBeGlobal[] = {kAllReduce,      kAllReduceStart, kAllGather,
                                     kAllGatherStart, kReduceScatter,  kCollectiveReduce};
  const auto& config = collective.get<CollectiveConfig>();
  if (!config.channel_id) return Numbering::kReplicas;
  if (std::ranges::count(kMayBeGlobal, collective.opcode()) == 0) return Numbering::kPartitions;
  return config.use_global_device_ids ? Numbering::kDevices : Numbering::kWholeReplicas;
}

absl::Status TooFewDevices(const Instruction& collective, int64_t count) {
  return collective.Error(
      absl::StatusCode::kInvalidArgument,
      absl::StrCat("this ", Name(collective.opcode()), " names a device twice, or more than the ",
                   count, " that the module has"),
      "give replica_count or num_partitions in the module's header, and name each device once");
}

// Whether the numbers are all different, and below `count`.
bool AreDevices(const Dims& numbers, int64_t count) {
  std::vector<bool> seen(count);
  return std::ranges::all_of(numbers, [&](int64_t number) {
    if (number < 0 || number >= count || seen[number]) return false;
    seen[number] = true;
    return true;
  });
}

absl::StatusOr<std::vector<Dims>> WrittenGroups(const Instruction& collective, int64_t count) {
  const auto& config = collective.get<CollectiveConfig>();
  std::vector<Dims> groups = config.groups.listed;
  if (!config.groups.iota.dims.empty()) {
    if (Product(config.groups.iota.dims) > count) return TooFewDevices(collective, count);
    const Dims all = Listed(config.groups.iota);
    for (size_t i = 0; i < all.size(); ++i) {
      if (i % std::max<int64_t>(config.groups.size, 1) == 0) groups.emplace_back();
      groups.back().push_back(all[i]);
    }
  }
  std::erase(groups, Dims());
  if (groups.empty()) groups.push_back(Sequence(count));
  Dims members;
  Dims sources;
  Dims targets;
  for (const Dims& group : groups) members.insert(members.end(), group.begin(), group.end());
  for (const Dims& pair : config.source_target_pairs) {
    sources.push_back(pair[0]);
    targets.push_back(pair[1]);
  }
  if (AreDevices(members, count) && AreDevices(sources, count) && AreDevices(targets, count))
    return groups;
  return TooFewDevices(collective, count);
}

}  // namespace

DeviceGrid DevicesOf(const Module& module) {
  const auto bounded = [](int64_t n) { return std::clamp<int64_t>(n, 1, kMostDevices + 1); };
  return {bounded(module.annotations().replica_count),
          bounded(module.annotations().num_partitions)};
}

absl::Status CheckDeviceCount(const Module& module) {
  if (DevicesOf(module).count() <= kMostDevices) return absl::OkStatus();
  return Error(absl::StatusCode::kResourceExhausted, module.file_name(),
               absl::StrCat(module.name(), " names more than ", kMostDevices, " devices"),
               "lower the program for a smaller mesh");
}

bool IsDeviceId(Opcode opcode) { return opcode == kPartitionId || opcode == kReplicaId; }

const Instruction* CollectiveOf(const Instruction& instruction) {
  if (instruction.opcode() == kAsyncStart) return CollectiveOf(instruction.callee().root());
  return instruction.attributes_if<CollectiveConfig>() != nullptr ? &instruction : nullptr;
}

bool InvolvesPeers(const Instruction& instruction) {
  return (IsDeviceId(instruction.opcode()) || CollectiveOf(instruction) != nullptr) &&
         DevicesOf(instruction.parent().parent()).count() > 1;
}

absl::StatusOr<std::vector<Dims>> GroupsOf(const Instruction& collective, DeviceGrid grid) {
  const Numbering numbering = NumberingOf(collective);
  if (numbering == Numbering::kDevices) return WrittenGroups(collective, grid.count());
  const bool names_partitions = numbering == Numbering::kPartitions;
  ASSIGN_OR_RETURN(const std::vector<Dims> written,
                   WrittenGroups(collective, names_partitions ? grid.partitions : grid.replicas));
  std::vector<Dims> groups;
  for (const Dims& numbers : written) {
    for (int64_t other = 0; other < (names_partitions ? grid.replicas : grid.partitions); ++other) {
      if (other == 0 || numbering != Numbering::kWholeReplicas) groups.emplace_back();
      for (const int64_t number : numbers) {
        groups.back().push_back(names_partitions ? other * grid.partitions + number
                                                 : number * grid.partitions + other);
      }
    }
  }
  return groups;
}

}  // namespace tilewright
