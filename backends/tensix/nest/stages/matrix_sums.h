#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_STAGES_MATRIX_SUMS_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_STAGES_MATRIX_SUMS_H_

#include <optional>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "backends/tensix/nest/stages/body.h"

namespace tilewright::tensix {

// The matrix unit adds bf16 tiles, or their products, to DST without loss, in a third of the time
// that the vector unit takes to load them. So it gets the terms that a formula adds last: a bias, a
// residual, the elements of a sum, the taps of a depthwise filter. It also gets any sum or
// difference of two such tiles.
class MatrixSums {
 public:
  // `fetch` is as in a BodyRequest, and may add nodes to the graph.
  MatrixSums(Graph& graph, absl::FunctionRef<std::optional<Body::Copy>(NodeId)> fetch)
      : graph_(graph), fetch_(fetch) {}

  // The same value with kAccumulate nodes, for tiles in which no mask matters.
  NodeId Rewrite(NodeId id);

  // Whether a result has left a mask out.
  bool dropped_mask() const { return dropped_mask_; }
  // What a lone term is added to, if there was one. It has to be brought to L1.
  std::optional<NodeId> zero() const { return zero_; }

 private:
  NodeId WithLastTerms(NodeId id);
  NodeId WithPairs(NodeId id);
  NodeId Unmasked(NodeId id);
  std::optional<Spread> AsOperand(NodeId id);
  std::optional<NodeId> OfBoth(VectorOp op, NodeId a, NodeId b, std::optional<NodeId> rest);
  std::optional<NodeId> Plus(NodeId rest, NodeId term);

  Graph& graph_;
  absl::FunctionRef<std::optional<Body::Copy>(NodeId)> fetch_;
  absl::flat_hash_map<NodeId, NodeId> with_pairs_;
  bool dropped_mask_ = false;
  std::optional<NodeId> zero_;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_STAGES_MATRIX_SUMS_H_
