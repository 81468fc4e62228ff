#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_BODY_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_BODY_H_

#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "backends/tensix/kernel/kernel.h"
#include "backends/tensix/nest/graph.h"

namespace tilewright::tensix {

// One tile's worth of a formula, as steps on DST.
struct Body {
  struct Step {
    enum class Kind : uint8_t { kCopy, kRoutine, kFunction };
    Kind kind = Kind::kCopy;
    int slot = 0;
    // kCopy.
    int value = 0;
    Spread spread = Spread::kNone;
    bool transpose = false;
    // kRoutine. The scalars are kScalar and kRemaining nodes.
    VectorRoutine routine = {};
    NodeList scalars = {};
    // kFunction.
    VectorFunction function = VectorFunction::kExp;
    int second_slot = 0;
  };

  std::vector<Step> steps;
  std::vector<int> result_slots;
  // The kAtEdge nodes that it passes through.
  NodeList edges;
};

struct BodyRequest {
  NodeList results;
  // If not empty, result i must end in slot i, where state i is at the start.
  NodeList states = {};
  int row = kNoVariable;  // The variable along the tile's rows.
  int slots = 4;
  bool at_edge = false;
  // The copy that brings a node from L1, or nothing if the body has to compute it.
  absl::FunctionRef<std::optional<Body::Step>(NodeId)> fetch;
};

// Allocates vector registers and DST slots. There is no body if too many values are live at once.
std::optional<Body> CompileBody(const Graph& graph, const BodyRequest& request);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_BODY_H_
