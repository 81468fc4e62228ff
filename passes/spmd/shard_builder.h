#ifndef TILEWRIGHT_PASSES_SPMD_SHARD_BUILDER_H_
#define TILEWRIGHT_PASSES_SPMD_SHARD_BUILDER_H_

#include <cstdint>
#include <map>
#include <utility>

#include "hlo/builder.h"
#include "passes/spmd/axes.h"

namespace tilewright::spmd {

// One device's part of an array.
struct Shard {
  Instruction* value = nullptr;
  Split split;
};

// What a computation needs only once.
struct Shared {
  std::map<std::pair<Axes, int64_t>, Instruction*> offsets;
};

// Builds collectives, and the arithmetic on a device's own position.
class ShardBuilder : public Builder {
 public:
  ShardBuilder(const Instruction& origin, const AxisMesh& mesh, Shared& shared)
      : Builder(origin), mesh_(mesh), shared_(shared) {}

  const AxisMesh& mesh() const { return mesh_; }

  // An s32: this device's position along `axes`, times `step`.
  Instruction& Offset(const Axes& axes, int64_t step);
  // A pred of these sizes: whether this device has that position.
  Instruction& IsAt(const Axes& axes, int64_t position, DimSpan sizes);
  // A scalar that leaves no trace in `combiner`.
  Instruction& Identity(Opcode combiner, ElementType type);
  // Puts `fill` where `dimension`, whose whole has `size` elements, is padding.
  Instruction& FillPadding(Instruction& x, int64_t dimension, const Axes& axes, int64_t size,
                           Instruction& fill);

  Instruction& AllGather(Instruction& x, int64_t dimension, const Axes& axes);
  // From the device that is `distance` before this one along `axes`, or zeros if there is none.
  Instruction& Shift(Instruction& x, const Axes& axes, int64_t distance);
  // Merges results that are partial along `axes`, and cuts them there if `wanted` does.
  Shard Combine(Shard partial, const Axes& axes, Opcode combiner, const Shape& whole,
                const Split& wanted);
  Instruction& Reshard(Shard shard, const Shape& whole, const Split& to);

 private:
  CollectiveConfig Among(const Axes& axes, bool is_global) const;
  Instruction& Permute(Instruction& x, std::vector<Dims> pairs);
  Instruction& Resize(Instruction& x, int64_t dimension, int64_t size);
  void CutWhereFree(Shard& shard, const Shape& whole, const Split& to);
  void MoveAxes(Shard& shard, const Shape& whole, const Split& to);

  const AxisMesh& mesh_;
  Shared& shared_;
};

// About how many bytes a device receives in Reshard().
double ReshardBytes(const Shape& whole, const Split& from, const Split& to, const AxisMesh& mesh);
// The dimension in which Combine() would cut, or -1.
int64_t ScatteredDimension(const Shape& whole, const Split& split, const Axes& partial,
                           const Split& wanted, const AxisMesh& mesh);

}  // namespace tilewright::spmd

#endif  // TILEWRIGHT_PASSES_SPMD_SHARD_BUILDER_H_
