#ifndef TILEWRIGHT_PASSES_LAYOUT_COLLECTIVES_H_
#define TILEWRIGHT_PASSES_LAYOUT_COLLECTIVES_H_

#include "absl/status/status.h"
#include "passes/rewriter.h"

namespace tilewright::layout {

// A link moves pages as they are. So each collective gives its results in its operands' layouts,
// and takes plain rows if its blocks would end within a tile. Copies around it do the rest.
absl::Status FitLayoutsToLinks(Module& module, Rewriter& rewriter);

}  // namespace tilewright::layout

#endif  // TILEWRIGHT_PASSES_LAYOUT_COLLECTIVES_H_
