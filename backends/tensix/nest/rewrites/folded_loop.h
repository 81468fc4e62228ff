#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_REWRITES_FOLDED_LOOP_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_REWRITES_FOLDED_LOOP_H_

#include <optional>

#include "backends/tensix/nest/graph.h"

namespace tilewright::tensix {

// A vector, or a matrix of few rows, fills only some rows of its tiles. This makes an equal graph
// in which its long loop is two, so that the slower one can run down the rows. There is none if the
// graph has no such loop.
std::optional<Graph> WithFoldedLoop(const Graph& graph);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_REWRITES_FOLDED_LOOP_H_
