#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_REWRITES_LANE_LOWERING_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_REWRITES_LANE_LOWERING_H_

#include "backends/tensix/nest/graph.h"

namespace tilewright::tensix {

// Brings a tiled graph down to what the units do. Indices become lanes, reductions mask their last
// tiles, and products of floats wider than bf16 become several products of their parts, unless
// `one_pass_products` accepts the matrix unit's truncation.
void LowerToLanes(Graph& graph, bool one_pass_products);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_REWRITES_LANE_LOWERING_H_
