#ifndef TILEWRIGHT_HLO_SPMD_SHARDS_H_
#define TILEWRIGHT_HLO_SPMD_SHARDS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/annotations.h"
#include "hlo/module.h"
#include "xla/literal.h"

// Which part of a whole array each partition holds.

namespace tilewright {

// The custom calls that JAX writes: a constraint, and the two borders of a manual region.
inline constexpr absl::string_view kConstraintCall = "Sharding";
inline constexpr absl::string_view kToShardCall = "SPMDFullToShardShape";
inline constexpr absl::string_view kToWholeCall = "SPMDShardToFullShape";
bool IsCallOf(absl::string_view target, const Instruction& instruction);
bool IsManualBorder(const Instruction& instruction);
// Adds such a call beside `origin`.
Instruction& AddShardingCall(absl::string_view target, Instruction& operand, const Shape& shape,
                             std::optional<Sharding> sharding, const Instruction& origin);

struct ShardMap {
  // Nothing unless it places every partition once. What is not tiled is whole on each.
  static std::optional<ShardMap> Of(const Sharding& sharding, int64_t rank, int64_t partitions);
  // The blocks that a manual region's devices see at one of its borders.
  static absl::StatusOr<ShardMap> OfBorder(const Instruction& border, int64_t partitions);

  bool operator==(const ShardMap&) const = default;

  // These take shards that divide the array evenly.
  Shape WholeShape(const Shape& shard) const;
  Literal Cut(const Literal& whole, int64_t partition, int threads) const;
  // Copies of a shard differ along the axes of an outer manual region. If `viewer` holds the nth
  // copy of its own shard, the nth of each counts.
  Literal Join(absl::Span<const Literal> shards, int threads, int64_t viewer = 0) const;

  Dims counts;                  // Of shards, in each dimension.
  std::vector<Dims> positions;  // By partition.
};

// The sharding of leaf `leaf` of a value that has this one.
const Sharding& LeafSharding(const Sharding& sharding, size_t leaf);

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_SPMD_SHARDS_H_
