#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_REWRITES_KNOWN_FUNCTIONS_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_REWRITES_KNOWN_FUNCTIONS_H_

#include "backends/tensix/nest/graph.h"

namespace tilewright::tensix {

// Front ends print GELU and erfc as long formulas, each in its own way. Where such a formula has
// one input and only needs the accuracy of bf16, this tells it by its values and puts a short one
// in its place. It also lets a function be rough whose only use is to be rounded to bf16.
void RecognizeFunctions(Graph& graph);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_REWRITES_KNOWN_FUNCTIONS_H_
