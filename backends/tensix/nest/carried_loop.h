#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_CARRIED_LOOP_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_CARRIED_LOOP_H_

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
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
  bool skips_blocks() const { return !guards.empty(); }
  bool SkippingDependsOn(int loop) const {
    return std::ranges::any_of(guards, [&](const IndexExpr& guard) { return guard.Uses(loop); });
  }

  // Tells `from` of steps before which none has to run, and `until` of steps from which on none
  // has. `elements_of` gives the first and the last element that a core has of each other loop.
  template <typename Number>
  void BoundSteps(absl::FunctionRef<std::pair<Number, Number>(int)> elements_of,
                  absl::FunctionRef<void(Number)> from,
                  absl::FunctionRef<void(Number)> until) const {
    for (const IndexExpr& guard : guards) {
      Number largest = guard.constant();
      for (const IndexExpr::Term& term : guard.terms()) {
        if (term.variable == variable) continue;
        const auto [first, last] = elements_of(term.variable);
        largest = largest + (term.coefficient > 0 ? last : first) * term.coefficient;
      }
      const int64_t slope = guard.Slope(variable);
      slope < 0 ? until(largest / (-slope * kTileSide) + 1)
                : from((Number(0) - largest) / (slope * kTileSide));
    }
  }

  int variable = kNoVariable;  // It is tiled.
  std::vector<Carry> carries = {};
  // Linear, and sloping along the loop. A block in which one is always negative changes no state.
  std::vector<IndexExpr> guards = {};
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_CARRIED_LOOP_H_
