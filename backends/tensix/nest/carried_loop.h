#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_CARRIED_LOOP_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_CARRIED_LOOP_H_

#include <optional>
#include <utility>
#include <vector>

#include "backends/tensix/nest/variable.h"
#include "hlo/index/index_expr.h"

namespace tilewright::tensix {

using NodeId = int32_t;
inline constexpr NodeId kNoNode = -1;

// State that passes from one block of a loop to the next. Within `next`, a reduction over that loop
// covers only the block, and the last operand is what that block adds.
struct Carry {
  NodeId state = 0;
  NodeId initial = 0;
  NodeId next = 0;
};

// The loop whose blocks run in order, because stages carry state across them.
struct CarriedLoop {
  // Whether some blocks need not run, so that cores differ in their work.
  bool skips_blocks() const { return guard.has_value(); }
  bool SkippingDependsOn(int loop) const { return guard && guard->Uses(loop); }

  // How many of its steps have to run, if `elements_of` gives the first and the last element that a
  // core has of each other loop. There must be a guard.
  template <typename Number, typename ElementsOf>
  Number StepsNeeded(ElementsOf elements_of) const {
    Number largest = guard->constant();
    for (const IndexExpr::Term& term : guard->terms()) {
      if (term.variable == variable) continue;
      const std::pair<Number, Number> elements = elements_of(term.variable);
      largest =
          largest + (term.coefficient > 0 ? elements.second : elements.first) * term.coefficient;
    }
    return largest / (-guard->Slope(variable) * kTileSide) + 1;
  }

  int variable = kNoVariable;  // It is tiled.
  std::vector<Carry> carries = {};
  // Linear, and falling along the loop. A block in which it is always negative changes no state.
  std::optional<IndexExpr> guard = {};
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_CARRIED_LOOP_H_
