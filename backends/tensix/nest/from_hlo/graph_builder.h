#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_FROM_HLO_GRAPH_BUILDER_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_FROM_HLO_GRAPH_BUILDER_H_

#include "absl/status/statusor.h"
#include "backends/tensix/nest/graph.h"
#include "hlo/computation.h"

namespace tilewright::tensix {

// The graph of a fusion's body, or kUnimplemented if no one kernel can compute it. A body that
// ends in a dynamic-update-slice or a scatter only updates its results, which must already hold the
// values of the parameters that the update starts from.
absl::StatusOr<Graph> BuildGraph(const Computation& body, const GraphOptions& options);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_FROM_HLO_GRAPH_BUILDER_H_
