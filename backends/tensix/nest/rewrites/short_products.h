#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_REWRITES_SHORT_PRODUCTS_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_REWRITES_SHORT_PRODUCTS_H_

#include "backends/tensix/nest/graph.h"

namespace tilewright::tensix {

// A product whose sum is short enough for one pass through DST can leave it as the bf16 that its
// type asks for. What follows then reads half the bytes, and may use the matrix unit. A kernel's
// last product is left as it is, for its epilogue.
void RoundShortProducts(Graph& tiled);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_REWRITES_SHORT_PRODUCTS_H_
