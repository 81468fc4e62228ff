#ifndef TILEWRIGHT_PASSES_SPMD_PASSES_H_
#define TILEWRIGHT_PASSES_SPMD_PASSES_H_

#include <memory>

#include "absl/status/status.h"
#include "passes/pass.h"

namespace tilewright {

// Brings a module that has several devices into one form: it computes on whole arrays, its header
// counts its partitions, and the calls of hlo/spmd/shards.h mark its constraints and manual
// regions. A module that is partitioned already becomes one manual region. Doing so twice changes
// nothing.
absl::Status NormalizeShardings(Module& module);

// Gives shardings to the arguments of a module that has none, if the target is one of a cluster.
std::unique_ptr<Pass> MakeAutoSharding(const Target* target);
// Writes down the shardings that the partitioner would work out.
std::unique_ptr<Pass> MakeShardingPropagation();
// Turns a sharded module into the program that each device runs.
std::unique_ptr<Pass> MakeSpmdPartitioner();
std::unique_ptr<Pass> MakeCollectiveCombiner();

}  // namespace tilewright

#endif  // TILEWRIGHT_PASSES_SPMD_PASSES_H_
