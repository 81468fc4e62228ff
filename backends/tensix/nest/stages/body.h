#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_STAGES_BODY_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_STAGES_BODY_H_

#include <optional>
#include <tuple>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "backends/tensix/kernel/kernel.h"
#include "backends/tensix/nest/graph.h"
#include "backends/tensix/vector/code.h"

namespace tilewright::tensix {

// The operations on DST that make one tile, or a pair of them.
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
    Broadcast broadcast = Broadcast::kNone;
    bool transpose = false;
    DataFormat format = DataFormat::kF32;
    bool is_raw = false;   // It is a result as it stands.
    int tile = 0;          // 1 for the second of a pair.
    bool tilizes = false;  // It lies in a strip.
  };

  struct Operation {
    enum class Kind : uint8_t { kCopy, kRoutine, kOnMatrixUnit };
    Kind kind = Kind::kCopy;
    int slot = 0;
    Copy copy = {};
    // kRoutine.
    VectorRoutine routine = {};
    std::vector<Scalar> scalars = {};
    // kOnMatrixUnit, which takes `copy` too.
    Op op = Op::kAddTiles;
    Copy second = {};

    bool is_routine() const { return kind == Kind::kRoutine; }
    // Unpack and math are set up anew whenever this changes. A routine has none.
    auto setting() const {
      const Copy& last = kind == Kind::kCopy ? copy : second;
      return std::tuple(kind == Kind::kCopy ? Op::kCopyTile : op, last.format, last.broadcast,
                        last.transpose, last.tilizes);
    }
  };

  bool ends_in_routine() const { return !operations.empty() && operations.back().is_routine(); }
  // Whether the pack thread runs the last operation. After a product that always pays.
  bool EndsOnPackThread(bool after_product) const {
    return after_product ? ends_in_routine() : prefers_pack_thread;
  }

  std::vector<Operation> operations;
  std::vector<int> result_slots;
  // The kAtEdge nodes that it passes through.
  NodeList edges;
  bool needs_wide_dst = false;
  bool prefers_pack_thread = false;
};

struct BodyRequest {
  NodeList results;
  // If not empty, result i must end in slot i, where state i is at the start.
  NodeList states = {};
  DataFormat encoding = DataFormat::kF32;  // Of the results, as in lanes::Encoded().
  int row = kNoVariable;                   // The variable along the tile's rows.
  int slots = 4;                           // Of DST.
  bool at_edge = false;
  // Asks for two consecutive steps of this variable. They share what does not depend on it, and
  // each hides the other's latencies. Without states, the second tile's results follow the first's.
  int paired_along = kNoVariable;
  // The copy that brings a node from L1, or nothing if the body has to compute it.
  absl::FunctionRef<std::optional<Body::Copy>(NodeId)> fetch;
  // If the body needs this node, it begins by copying that to slot 0, and to slot 1 for a pair.
  NodeId first = kNoNode;
};

// Gives out DST's slots, and assembles the routines. There is no body if too many values are live
// at once.
std::optional<Body> CompileBody(const Graph& graph, const BodyRequest& request);

// What the graph knows of a node, in the terms of a routine.
lanes::Facts FactsOf(const GraphNode& node);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_STAGES_BODY_H_
