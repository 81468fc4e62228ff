#ifndef TILEWRIGHT_PASSES_FUSION_MERGING_H_
#define TILEWRIGHT_PASSES_FUSION_MERGING_H_

#include <vector>

#include "passes/fusion/value_graph.h"

namespace tilewright::fusion {

// Merges producers with their consumers, and siblings that read one value, best saving first, for
// as long as that saves cycles and makes no cycle. The result is in an order that can be run.
std::vector<Members> MergeByBenefit(ValueGraph& graph, std::vector<Members> groups,
                                    Rewriter& rewriter);

}  // namespace tilewright::fusion

#endif  // TILEWRIGHT_PASSES_FUSION_MERGING_H_
