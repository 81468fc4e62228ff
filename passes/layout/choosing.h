#ifndef TILEWRIGHT_PASSES_LAYOUT_CHOOSING_H_
#define TILEWRIGHT_PASSES_LAYOUT_CHOOSING_H_

#include "hlo/module.h"
#include "passes/layout/slot_graph.h"

namespace tilewright::layout {

// Gives every slot an order and then a tiling, each by propagating from where they are required.
// Propagation follows the largest tensors first, so that conflicts fall on the smallest.
void ChooseLayouts(const Module& module, SlotGraph& graph);

}  // namespace tilewright::layout

#endif  // TILEWRIGHT_PASSES_LAYOUT_CHOOSING_H_
