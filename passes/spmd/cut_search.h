#ifndef TILEWRIGHT_PASSES_SPMD_CUT_SEARCH_H_
#define TILEWRIGHT_PASSES_SPMD_CUT_SEARCH_H_

#include <vector>

#include "passes/spmd/rough_costs.h"
#include "passes/spmd/work_graph.h"

namespace tilewright::spmd {

// For each of the entry's arguments, the axes of a mesh that cut each dimension.
using ArgumentSplits = std::vector<Split>;

// Descends on the rough time from a few starts, and gives where each ends. A step cuts a strand
// or stops cutting it, or changes one task. Cutting the batch is data parallelism; cutting a
// layer's own dimensions is tensor parallelism; and an argument that is cut for its memory alone,
// at `seconds_per_argument_byte`, is fully sharded. The mesh has one or two axes.
std::vector<ArgumentSplits> SearchCuts(const WorkGraph& work, const Dims& mesh,
                                       double seconds_per_argument_byte, RoughCosts& costs);

}  // namespace tilewright::spmd

#endif  // TILEWRIGHT_PASSES_SPMD_CUT_SEARCH_H_
