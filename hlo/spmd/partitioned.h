#ifndef TILEWRIGHT_HLO_SPMD_PARTITIONED_H_
#define TILEWRIGHT_HLO_SPMD_PARTITIONED_H_

#include <vector>

#include "absl/status/statusor.h"
#include "hlo/spmd/devices.h"
#include "hlo/spmd/shards.h"

// A partitioned module is one device's program. Its users still pass and get whole arrays, so its
// header says how those are cut.

namespace tilewright {

// For each leaf, depth first.
struct BoundaryShardings {
  std::vector<Sharding> arguments;
  std::vector<Sharding> results;
};

bool IsPartitioned(const Module& module);
void MarkPartitioned(Module& module, const BoundaryShardings& shardings);
void UnmarkPartitioned(Module& module);

// The sizes of the mesh for which Tilewright chose the module's shardings. Empty if it did not.
void MarkChosenMesh(Module& module, const Dims& sizes);
Dims ChosenMesh(const Module& module);

class ShardedBoundary {
 public:
  // `shards` is one device's signature. Without the mark, every array is whole on each device.
  static absl::StatusOr<ShardedBoundary> Of(const Module& marked, const ProgramShape& shards);

  DeviceGrid grid() const { return grid_; }
  const ProgramShape& whole() const { return whole_; }
  const ProgramShape& shards() const { return shards_; }
  const BoundaryShardings& shardings() const { return shardings_; }
  // By leaf.
  const std::vector<ShardMap>& arguments() const { return arguments_; }
  const std::vector<ShardMap>& results() const { return results_; }

  // The arguments have the shapes of whole().
  std::vector<Literal> Cut(absl::Span<const Literal> arguments, int64_t partition,
                           int threads) const;
  // From the result of each partition of the first replica. Those of the others may follow.
  Literal Join(absl::Span<const Literal> results, int threads) const;

 private:
  DeviceGrid grid_;
  ProgramShape whole_;
  ProgramShape shards_;
  BoundaryShardings shardings_;
  std::vector<ShardMap> arguments_;
  std::vector<ShardMap> results_;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_SPMD_PARTITIONED_H_
