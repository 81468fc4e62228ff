#ifndef TILEWRIGHT_PASSES_LAYOUT_BITCASTS_H_
#define TILEWRIGHT_PASSES_LAYOUT_BITCASTS_H_

#include "absl/status/status.h"
#include "hlo/builder.h"
#include "passes/rewriter.h"

// A bitcast's value depends on layouts, so it has to go before they change.

namespace tilewright {

// The same value by transposes and a reshape. Null if the elements change in number or width.
Instruction* ExpandBitcast(Builder& b, Instruction& bitcast);

// All those outside fusions.
absl::Status ExpandBitcasts(Module& module, Rewriter& rewriter);

}  // namespace tilewright

#endif  // TILEWRIGHT_PASSES_LAYOUT_BITCASTS_H_
