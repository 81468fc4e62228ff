#ifndef TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_MESH_H_
#define TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_MESH_H_

#include <cstdint>
#include <map>
#include <memory>

#include "absl/status/statusor.h"
#include "backends/tensix/ethernet/collectives.h"
#include "backends/tensix/runtime/image.h"
#include "backends/tensix/runtime/overlap.h"
#include "hlo/spmd/devices.h"
#include "hlo/spmd/partitioned.h"

namespace tilewright::tensix {

// The chips of an image that runs on several, and what its collectives cost there. Device n is chip
// n.
struct Mesh {
  struct Exchange {
    Collective collective;
    TimedCollective timed;
    int64_t cycles = 0;
  };

  static absl::StatusOr<Mesh> For(const Image& image, const Resources& resources, System system);

  // Of the collective at that step. Null if it runs alone.
  const Overlap* OverlapOf(int step) const;

  System system;
  DeviceGrid grid;
  ShardedBoundary boundary;
  std::map<int, std::shared_ptr<const Exchange>> exchanges = {};  // By step.
  std::map<int, Overlap> overlaps = {};                           // By the later of the two steps.
  // Whether no chip's id can steer it, so that time alone is the same on all.
  bool chips_are_alike = true;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_MESH_H_
