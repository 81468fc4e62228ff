#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_TILING_TILING_SEARCH_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_TILING_TILING_SEARCH_H_

#include "backends/tensix/nest/graph.h"

namespace tilewright::tensix {

// Merges variables into loops and marks those that run along tiles, so that the arithmetic and the
// accesses together cost least. Returns that cost, in rough cycles on one core.
double ChooseTiledLoops(Graph& graph);

// Whether a contraction of a tiled graph is a product of matrices, and not elementwise.
bool SuitsMatrixUnit(const Graph& graph, const GraphNode& contraction);

// Whether a contraction's operands have more bits than the matrix unit can keep.
bool NeedsVectorUnit(const Graph& graph, const GraphNode& contraction);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_TILING_TILING_SEARCH_H_
