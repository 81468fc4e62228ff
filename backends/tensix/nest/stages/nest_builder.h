#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_STAGES_NEST_BUILDER_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_STAGES_NEST_BUILDER_H_

#include "absl/status/statusor.h"
#include "backends/tensix/nest/nest.h"

namespace tilewright::tensix {

// Cuts a graph that is tiled and lowered to lanes into stages, and compiles their formulas.
absl::StatusOr<Nest> BuildNest(const Graph& tiled, Holding holding);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_STAGES_NEST_BUILDER_H_
