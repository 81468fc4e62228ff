#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_STAGES_BODY_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_STAGES_BODY_H_

#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "backends/tensix/kernel/kernel.h"
#include "backends/tensix/nest/graph.h"

namespace tilewright::tensix {

// A formula for one tile, or for a pair of them, as steps on DST.
struct Body {
  // A kScalar or kRemaining node, for the first or the second tile.
  struct Scalar {
    NodeId node = 0;
    int tile = 0;
    bool operator==(const Scalar&) const = default;
  };
  // Brings a tile from L1.
  struct Copy {
    int value = 0;
    Spread spread = Spread::kNone;
    bool transpose = false;
    int tile = 0;  // 1 for the second of a pair.
  };

  struct Step {
    enum class Kind : uint8_t { kCopy, kRoutine, kFunction, kOnMatrixUnit };
    Kind kind = Kind::kCopy;
    int slot = 0;
    Copy copy = {};
    // kRoutine.
    VectorRoutine routine = {};
    std::vector<Scalar> scalars = {};
    // kFunction.
    VectorFunction function = VectorFunction::kExp;
    int second_slot = 0;
    // kOnMatrixUnit, which takes `copy` too.
    Op op = Op::kAddTiles;
    Copy second = {};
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
  int slots = 4;          // Of DST.
  bool at_edge = false;
  // Asks for two consecutive steps of this variable. They share what does not depend on it, and
  // each hides the other's latencies. Without states, the second tile's results follow the first's.
  int paired_along = kNoVariable;
  // The copy that brings a node from L1, or nothing if the body has to compute it.
  absl::FunctionRef<std::optional<Body::Copy>(NodeId)> fetch;
};

// Allocates vector registers and DST slots. There is no body if too many values are live at once.
std::optional<Body> CompileBody(const Graph& graph, const BodyRequest& request);

// A body's length in instructions of the vector unit, stalls included, to tell whether pairing
// pays.
int64_t RoughLength(const Body& body);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_STAGES_BODY_H_
