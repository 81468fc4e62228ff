#ifndef TILEWRIGHT_PASSES_SPMD_AXES_H_
#define TILEWRIGHT_PASSES_SPMD_AXES_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "hlo/spmd/devices.h"
#include "hlo/spmd/shards.h"

namespace tilewright::spmd {

// Numbers of axes, major first.
using Axes = Dims;
// The axes that cut each dimension of an array. Along the others, devices hold copies.
using Split = std::vector<Axes>;

bool IsWhole(const Split& split);
bool Uses(const Split& split, int64_t axis);
bool IsPrefix(const Axes& shorter, const Axes& longer);
// Along the axes of a mesh of those sizes, whose devices are in plain order.
Sharding ShardingAlong(const Dims& mesh, const Split& split);

// The devices of such a mesh that differ only along `axes`, by position.
std::vector<Dims> GroupsAlong(const Dims& mesh, const Axes& axes);

// A module's partitions as a mesh whose axes have prime sizes, so that no axis ever has to be cut.
class AxisMesh {
 public:
  // Orders the primes so that the most of `maps` fit.
  AxisMesh(DeviceGrid grid, absl::Span<const ShardMap> maps);

  DeviceGrid grid() const { return grid_; }
  int64_t rank() const { return std::ssize(sizes_); }
  int64_t Count(const Axes& axes) const { return Product(Pick(sizes_, axes)); }
  // Of the shard that `partition` holds, from 0 to below Count().
  int64_t Position(int64_t partition, const Axes& axes) const;
  // Each shard has the size of the largest, and the padding is at the end.
  Shape ShardShape(const Shape& whole, const Split& split) const;

  // Nothing if the devices are in an order that no axes give.
  std::optional<Split> SplitOf(const ShardMap& map) const;
  Sharding ShardingOf(const Split& split) const { return ShardingAlong(sizes_, split); }
  std::vector<Dims> GroupsAlong(const Axes& axes) const { return spmd::GroupsAlong(sizes_, axes); }

 private:
  DeviceGrid grid_;
  Dims sizes_;
  Dims strides_;
};

}  // namespace tilewright::spmd

#endif  // TILEWRIGHT_PASSES_SPMD_AXES_H_
