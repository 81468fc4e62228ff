#ifndef TILEWRIGHT_HLO_MLIR_SHARDY_CALLS_H_
#define TILEWRIGHT_HLO_MLIR_SHARDY_CALLS_H_

#include "absl/status/status.h"
#include "hlo/module.h"

namespace tilewright {

// In HLO, Shardy keeps its attributes as MLIR text in frontend attributes, on calls of its own.
// This turns them into plain shardings on the calls of hlo/spmd/shards.h, and raises
// `num_partitions` to the size of the mesh. A module whose meshes have one device stays as it is.
absl::Status ConvertShardyCalls(Module& module);

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_MLIR_SHARDY_CALLS_H_
