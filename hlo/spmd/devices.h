#ifndef TILEWRIGHT_HLO_SPMD_DEVICES_H_
#define TILEWRIGHT_HLO_SPMD_DEVICES_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/module.h"

// The devices that run a module, and which of them each collective joins.

namespace tilewright {

inline constexpr int64_t kMostDevices = 1024;

// Device `replica * partitions + partition` runs that partition of that replica.
struct DeviceGrid {
  int64_t count() const { return replicas * partitions; }
  int64_t ReplicaOf(int64_t device) const { return device / partitions; }
  int64_t PartitionOf(int64_t device) const { return device % partitions; }

  int64_t replicas = 1;
  int64_t partitions = 1;
};

// As its header says. A count past kMostDevices comes as one more than that.
DeviceGrid DevicesOf(const Module& module);
absl::Status CheckDeviceCount(const Module& module);

bool IsDeviceId(Opcode opcode);
// The instruction that exchanges data: this one, or the one that it starts. Null if there is none.
const Instruction* CollectiveOf(const Instruction& instruction);
// Whether it is a collective or a device's id, in a module that has several devices.
bool InvolvesPeers(const Instruction& instruction);

// The devices of each group, in the order of their blocks. Those of a collective-permute are all
// that its pairs could name, in the order of their numbers there.
absl::StatusOr<std::vector<Dims>> GroupsOf(const Instruction& collective, DeviceGrid grid);

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_SPMD_DEVICES_H_
