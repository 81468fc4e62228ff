#ifndef TILEWRIGHT_BACKENDS_TENSIX_ACCESS_FOOTPRINT_H_
#define TILEWRIGHT_BACKENDS_TENSIX_ACCESS_FOOTPRINT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "backends/tensix/access/isl.h"
#include "backends/tensix/access/relation.h"
#include "backends/tensix/plan/schedule.h"

// What an access touches in one iteration of some outer loops. Dynamic sizes are at their bounds.

namespace tilewright::tensix {

// Cuts what the loops outside it leave of a variable into `trips` pieces of `step` elements.
struct BlockLoop {
  std::string name;
  int variable = 0;
  int64_t trips = 1;
  int64_t step = 1;
};

// The loops round a stage, from the outside in. Those over cores count as loops too.
struct LoopStack {
  std::vector<BlockLoop> loops;
  size_t transfer_depth = 0;  // How many of them enclose the transfer between L1 and the tensor.
};
LoopStack LoopsAround(const Schedule& schedule, const StageAccess& access);

// A box that holds every element that is touched, and may overhang the tensor.
struct Footprint {
  // The positions `offset + stride * k`, for each k below `size`.
  struct Side {
    std::string offset;  // In isl's notation: a function of the outer loops, and of lookups.
    int64_t size = 1;
    int64_t stride = 1;
  };

  std::vector<Side> sides;
  // No inner loop is divided, so the closed form is as tight as a box can be, padding and uneven
  // ends aside.
  bool is_linear = true;
  // Iterations for each element in the box, or for each address if those are fewer.
  double reuse = 1;
};

// In closed form. `loops` are all the variables of the stage.
Footprint FootprintOf(const Graph& graph, const Access& access, VarSet loops,
                      absl::Span<const BlockLoop> outer);
// The same, with each side that is not linear shortened if isl finds a shorter one.
Footprint FootprintOf(const Graph& graph, const Access& access, VarSet loops,
                      absl::Span<const BlockLoop> outer, Isl& isl);

// From the outer loops to the values that the stage's variables take within them, in isl's
// notation.
std::string IterationsOf(const Graph& graph, VarSet loops, absl::Span<const BlockLoop> outer);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_ACCESS_FOOTPRINT_H_
