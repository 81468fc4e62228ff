#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_STAGES_HOLDING_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_STAGES_HOLDING_H_

#include <vector>

#include "backends/tensix/nest/nest.h"

namespace tilewright::tensix {

// The variables that are free in every result and reduction.
VarSet SharedLoops(const Graph& graph);

// Where a graph is cut into stages.
struct StageCuts {
  // By node: whether a stage of its own computes it. Reductions always have one.
  std::vector<bool> held;
  // By node: the reductions that share one stage with it, itself included.
  std::vector<NodeList> siblings;
};

// A value is held if it would otherwise be computed again for each step of a loop that it does not
// depend on, or by several stages.
StageCuts CutIntoStages(const Graph& graph, VarSet shared, Holding holding, size_t most_siblings);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_STAGES_HOLDING_H_
