#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_REWRITES_AFFINE_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_REWRITES_AFFINE_H_

#include "backends/tensix/nest/graph.h"

namespace tilewright::tensix {

// Turns a product's `(x - mean) * scale + bias` into `x * scale + offset`, where the other three
// are the same for many elements, as in a batch norm. Each tile then fetches two operands for
// three.
void FoldAffineSteps(Graph& graph);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_REWRITES_AFFINE_H_
