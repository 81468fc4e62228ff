#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_REWRITES_CHEAP_FUNCTIONS_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_REWRITES_CHEAP_FUNCTIONS_H_

#include <optional>

#include "backends/tensix/nest/graph.h"

namespace tilewright::tensix {

// `function` of `x` in plain vector instructions, to well within one unit in the last place of
// bf16, if that is cheaper than the accurate one. Results below f32's normal range become 0.
std::optional<NodeId> CheapFunction(Graph& graph, VectorFunction function, NodeId x, Leeway leeway);

// x * (1 + tanh(...)) / 2, with the factor of x nearer than rounding the tanh to bf16 leaves it.
NodeId CheapGelu(Graph& graph, NodeId x);
NodeId CheapErfc(Graph& graph, NodeId x);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_REWRITES_CHEAP_FUNCTIONS_H_
