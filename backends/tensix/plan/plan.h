#ifndef TILEWRIGHT_BACKENDS_TENSIX_PLAN_PLAN_H_
#define TILEWRIGHT_BACKENDS_TENSIX_PLAN_PLAN_H_

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "backends/tensix/device/device.h"
#include "backends/tensix/nest/nest.h"
#include "backends/tensix/plan/distribution.h"

namespace tilewright::tensix {

// How a kernel finds one of its tensors.
struct Placement {
  bool in_l1() const { return distribution.memory == MemoryKind::kL1; }
  int64_t bytes_in_each_place() const { return distribution.slots() * TileBytes(format); }

  DataFormat format = DataFormat::kBf16;
  Distribution distribution = {};
  bool zero_padded = false;  // The padding of other tensors may hold anything.
  auto operator<=>(const Placement&) const = default;
};

// Buffers and tensors start at multiples of this, which every alignment divides.
inline constexpr int64_t kL1Granule = 64;

// The first address in L1 above the firmware.
inline int64_t FirstFreeL1Address(const Device& device) {
  return RoundUp(device.l1_reserved_bytes, kL1Granule);
}

// What a kernel has to work with.
struct Resources {
  int cores() const { return grid_x * grid_y; }
  CoreOrder row_by_row() const { return {.across = grid_x}; }

  const Device* device = nullptr;
  int grid_x = 1;
  int grid_y = 1;
  int64_t l1_bytes = 0;  // For circular buffers, on each core.
  Fidelity fidelity = Fidelity::kHiFi4;
  std::vector<Placement> tensors = {};
};

// The cores that get a block from one reading of it.
enum class Multicast : uint8_t { kNone, kInGroup, kAcrossGroups };

// How a nest is dealt to the grid and cut into blocks.
//
// Cores form equal rectangles, the groups. The members of a group each take a part of one loop,
// `split`; if the nest reduces over it, they combine their results. The blocks of the other shared
// loops, the units, are dealt out to the groups. So a 2D matmul has a group for each row of the
// grid and splits N; a height-sharded norm has groups of one.
struct Plan {
  int members() const { return members_x * members_y; }
  // How many groups of this shape the grid holds.
  int RoomForGroups(const Resources& resources) const {
    return (resources.grid_x / members_x) * (resources.grid_y / members_y);
  }
  // Group after group.
  CoreOrder CoresOn(const Resources& resources) const {
    return {members_x, members_y, std::max(resources.grid_x / members_x, 1)};
  }
  // The most steps of loop `v` that one member takes, and at least 1.
  int64_t OwnSteps(const Graph& graph, int v) const {
    const int64_t steps = graph.variables[v].steps();
    return std::max<int64_t>(v == split ? CeilDivide(steps, members()) : steps, 1);
  }
  bool operator==(const Plan&) const = default;

  Holding holding = Holding::kWorthwhile;
  int split = kNoVariable;
  int members_x = 1;
  int members_y = 1;
  int most_groups = 1;
  // Factors that do not depend on the split loop are read by one member and sent to the others.
  bool multicast_in_group = false;
  // Likewise for those that depend on no unit. The groups must then be rows or columns of the grid.
  bool multicast_across_groups = false;

  // Each core reads a slice of a multicast block and sends that, where they are few enough.
  bool all_send_in_group = false;
  bool all_send_across_groups = false;
  // The writer sees to this multicast, on its own NoC, while the reader reads the rest.
  Multicast writer_multicast = Multicast::kNone;

  // The writer fetches half of each promoted input that comes in small pieces.
  bool writer_helps = false;
  // A product's last block is multiplied tile by tile as its epilogue needs the sums, which then
  // stay in DST. The vector unit works on one pair of tiles while the matrix unit makes the next.
  bool epilogue_in_dst = false;

  // By variable, in steps: for shared loops, and for the inner loops of products.
  absl::InlinedVector<int64_t, 12> blocks;
  // Tiles in a block of any other stage.
  int64_t stream_tiles = 8;
  // By value: inputs that are read whole and stay in L1, at the outermost loop that they can.
  uint64_t promoted = 0;
  int depth = 2;  // 2 lets transfers overlap with computing.
  bool wide_dst = true;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_PLAN_PLAN_H_
