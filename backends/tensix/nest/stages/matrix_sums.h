#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_STAGES_MATRIX_SUMS_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_STAGES_MATRIX_SUMS_H_

#include <optional>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "backends/tensix/nest/stages/body.h"

namespace tilewright::tensix {

// The matrix unit adds a bf16 tile, or the product of two, to DST with the accuracy of f32, in a
// third of the time that the vector unit takes to load them. It knows no infinity or NaN, so it
// gets only what follows a product: a bias, a residual, the elements of a sum, the taps of a
// depthwise filter. The sum of two such tiles keeps 11 bits, and so goes there only if its type is
// bf16.
//
// A node is rewritten alike wherever it is computed, so that all of its users see one rounding.
class MatrixSums {
 public:
  // `fetch` is as in a BodyRequest, and may add nodes to the graph. Only `at_edge` keeps the masks.
  MatrixSums(Graph& graph, absl::FunctionRef<std::optional<Body::Copy>(NodeId)> fetch, bool at_edge)
      : graph_(graph), fetch_(fetch), at_edge_(at_edge) {}

  // The same value with kAccumulate nodes.
  NodeId Rewrite(NodeId id);

  // Whether a result has left a mask out.
  bool dropped_mask() const { return dropped_mask_; }
  // What a lone term is added to, if there was one. It has to be brought to L1.
  std::optional<NodeId> zero() const { return zero_; }

 private:
  std::optional<NodeId> OnMatrixUnit(const GraphNode& node);
  bool MayAddTo(NodeId rest);
  NodeId Unmasked(NodeId id);
  std::optional<Broadcast> AsOperand(NodeId id);
  std::optional<NodeId> OfBoth(VectorOp op, NodeId a, NodeId b, std::optional<NodeId> rest);
  NodeId Zero();
  std::optional<NodeId> Plus(NodeId rest, NodeId term);

  Graph& graph_;
  absl::FunctionRef<std::optional<Body::Copy>(NodeId)> fetch_;
  bool at_edge_;
  absl::flat_hash_map<NodeId, NodeId> rewritten_;
  bool dropped_mask_ = false;
  std::optional<NodeId> zero_;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_STAGES_MATRIX_SUMS_H_
