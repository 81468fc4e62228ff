#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_REWRITES_GROUPED_REDUCTION_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_REWRITES_GROUPED_REDUCTION_H_

#include <optional>

#include "backends/tensix/nest/graph.h"

namespace tilewright::tensix {

// A reduction over groups of adjacent elements, such as 15 channels of a group norm, cuts across
// tiles. This makes an equal graph that reduces each channel by itself, then sums the few results
// into their groups under a mask, and broadcasts what is computed from them back under the same
// mask. There is none if the graph has no such reduction.
std::optional<Graph> WithMaskedGroups(const Graph& graph);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_REWRITES_GROUPED_REDUCTION_H_
