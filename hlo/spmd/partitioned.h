#ifndef TILEWRIGHT_HLO_SPMD_PARTITIONED_H_
#define TILEWRIGHT_HLO_SPMD_PARTITIONED_H_

#include <vector>

#include "absl/status/statusor.h"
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
// Takes the mark away.
absl::StatusOr<BoundaryShardings> TakeBoundaryShardings(Module& module);

class ShardedBoundary {
 public:
  // `shards` is one device's signature. Without the mark, every array is whole on each device.
  static absl::StatusOr<ShardedBoundary> Of(const Module& marked, const ProgramShape& shards);

  const ProgramShape& whole() const { return whole_; }
  // The arguments have the shapes of whole().
  std::vector<Literal> Cut(absl::Span<const Literal> arguments, int64_t partition,
                           int threads) const;
  // From the result of each partition of the first replica. Those of the others may follow.
  Literal Join(absl::Span<const Literal> results, int threads) const;

 private:
  ProgramShape whole_;
  std::vector<ShardMap> arguments_;
  std::vector<ShardMap> results_;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_SPMD_PARTITIONED_H_
