#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_GRAPH_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_GRAPH_H_

#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "backends/tensix/device/device.h"
#include "backends/tensix/nest/carried_loop.h"
#include "backends/tensix/nest/variable.h"
#include "backends/tensix/vector/operation.h"
#include "backends/tensix/vector/range.h"
#include "hlo/index/index_expr.h"
#include "xla/shape.h"

// A fusion as arithmetic on single elements: each node is a 32-bit value that depends on some
// variables, such as exp(x[r,c] - max over c of x[r,c]). Index maps have dissolved into the
// addresses of the loads, so nothing here tells how the front end spelt the computation.

namespace tilewright::tensix {

namespace lanes {
class RoutineMemory;
}  // namespace lanes

// Elements of a tensor.
struct Access {
  int tensor = 0;
  Index index;
  int word = 0;  // 1 for the high half of a 64-bit integer.
  // Where one fails nothing is read or written, and a load gives `fill`, or else junk.
  std::vector<Constraint> constraints = {};
  std::optional<uint32_t> fill = {};
  bool operator==(const Access&) const = default;
};

// An s32 that a reader fetches for use in an address, clamped to `size` values from `low` on.
// Lookup i, less `low`, is variable kMaxVariables + i of index expressions.
struct Lookup {
  Access access;
  int64_t low = 0;
  int64_t size = 1;
  bool operator==(const Lookup&) const = default;
};

// Whether a product's sum stays in f32.
enum class Rounding : uint8_t { kNone, kAllowed, kToBf16 };

// What a product multiplies, by the types that the module gives.
enum class Factors : uint8_t {
  kNarrow,  // Of 16 bits.
  kF32,
  kSlices,  // Pairs of fixed-point slices of f32 values. The kGreaterSlicePairs come last.
};

inline constexpr int kGreaterSlicePairs = 3;

using NodeList = absl::InlinedVector<NodeId, 3>;

struct GraphNode {
  enum class Kind : uint8_t {
    kConstant,
    kLoad,
    kIndex,     // The value of an index expression.
    kVector,    // `op` of the operands.
    kFunction,  // `function` of the operands.
    kReduce,    // Combines its operand by `op` over the `bound` variables.
    kContract,  // Sums over `bound` the products of its operands, taken in pairs.
    // One state after a sequential loop over `bound`. The operands are all the kState nodes of that
    // loop, then their initial values, then their next values.
    kOrderedReduce,
    kState,    // `bound` holds the variables that it depends on. `op` may round it.
    kCarried,  // The last value of a state that is carried over `bound`; see Carry.
    // These appear once variables are tiled, and take the place of kIndex.
    kLane,       // The position in its tile along `variable`.
    kRemaining,  // How many values `variable` has from the start of this tile on.
    kScalar,     // As kIndex, but the variables count steps, so the value is one for a whole tile.
    // Operand 1, which masks operand 0. It needs computing only in the last tile of a variable in
    // `bound`, or where one of the further operands, which are kScalars, is negative.
    kAtEdge,
    // Operands 0 and 1 combined by `op` on the matrix unit, plus operand 2 if there is one.
    kAccumulate,
  };

  bool is_reduction() const {
    return kind == Kind::kReduce || kind == Kind::kContract || kind == Kind::kOrderedReduce;
  }
  bool Is(VectorOp wanted) const { return kind == Kind::kVector && op == wanted; }
  bool Is(VectorFunction wanted) const { return kind == Kind::kFunction && function == wanted; }
  bool operator==(const GraphNode&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const GraphNode& node) {
    return H::combine(std::move(state), node.kind, node.op, node.bits, node.access, node.expression,
                      node.state, node.operands);
  }

  Kind kind = Kind::kConstant;
  VectorOp op = VectorOp::kNone;
  VectorFunction function = VectorFunction::kExp;
  Leeway leeway = Leeway::kNone;       // Of a kFunction, a sum, a difference or a negation.
  Factors factors = Factors::kNarrow;  // Of a kContract, as is the next.
  Rounding rounding = Rounding::kNone;
  uint32_t bits = 0;           // Of a kConstant.
  uint32_t access = 0;         // Of a kLoad, among the graph's.
  uint32_t expression = 0;     // Of a kIndex or a kScalar, likewise.
  int variable = kNoVariable;  // Of a kLane or a kRemaining.
  // Sets a kState apart from all others. Of a kOrderedReduce, which of its states it gives.
  int state = 0;
  NodeList operands = {};
  VarSet bound = 0;
  // If cores share one of these variables, they combine their results here. It differs from `bound`
  // where a partial result can wait for a later, smaller one.
  VarSet settles = 0;

  // The graph works these out.
  VarSet free = 0;
  DataFormat format = DataFormat::kF32;  // kBf16 or kF16 if that holds the value exactly.
  bool follows_reduction = false;
  bool is_approximate = false;  // It is, or is computed from, a function with the accuracy of bf16.
  // Where nothing else shows these, a node's maker may give them.
  bool follows_product = false;
  Range range = {};
};

struct Store {
  Access access;
  NodeId value = 0;
  bool may_collide = false;  // Several elements may be looked up to go to one place.
};

// What a graph is for.
struct GraphOptions {
  const Device* device = nullptr;
  lanes::RoutineMemory* routines =
      nullptr;  // If there is one, it spares assembling a routine twice.
  // Each instruction rounds to its type, and no rewrite may join or reorder roundings.
  bool rounds_as_written = false;
  // The matrix unit truncates factors wider than bf16. Otherwise it gets an f16 in two parts, and
  // the vector unit gets the products of f32 that are not sliced.
  bool one_pass_products = false;
  bool may_store_block_floats = false;
  bool guards_against_erratum = false;
  // Only the emitted code looks at this, so that the plan and the order of sums stay the same.
  bool skips_masked_blocks = true;
};

// Nodes are unique, and numbered after their operands.
class Graph {
 public:
  // The fusion's operands, then its results.
  std::vector<Shape> tensors;
  std::vector<bool> follows_product;  // By operand, as FollowsProduct().
  std::vector<Variable> variables;
  std::vector<Lookup> lookups;
  std::vector<Store> stores;
  CarriedLoop carried;
  GraphOptions options;

  const GraphNode& operator[](NodeId id) const { return nodes_[id]; }
  NodeId size() const { return static_cast<NodeId>(nodes_.size()); }
  const Access& access(NodeId load) const { return accesses_[nodes_[load].access]; }
  const IndexExpr& expression(NodeId id) const { return expressions_[nodes_[id].expression]; }
  std::optional<uint32_t> ConstantOf(NodeId id) const;

  // For a comparison of indices, the expression that is not negative where it holds.
  std::optional<IndexExpr> MaskOf(NodeId id) const;
  // Those of each comparison in a conjunction of such, or none if it is anything else.
  std::vector<IndexExpr> MasksOf(NodeId id) const;

  int AddVariable(Variable variable);
  IndexExpr Expr(int variable) const;
  IndexExpr LookUp(const Lookup& lookup);
  VarSet VariablesOf(const IndexExpr& expr) const;
  VarSet VariablesOf(const Access& access) const;
  VarSet tiled() const;
  // The two tiled variables of `set`. Where it has fewer, kNoVariable comes first.
  VarList TileSides(VarSet set) const;
  int64_t Steps(VarSet set) const;
  // Rewrites every expression, those of the lookups that it uses too.
  using Substitution = absl::FunctionRef<IndexExpr(int)>;
  IndexExpr Substitute(const IndexExpr& expr, Substitution replacement);
  Access Substitute(Access access, Substitution replacement);
  // Bounds the index, so that the access never leaves its tensor.
  Access Bounded(Access access) const;

  NodeId Add(GraphNode node);
  NodeId Bits(uint32_t bits) { return Add({.kind = GraphNode::Kind::kConstant, .bits = bits}); }
  NodeId Int(int64_t value) { return Bits(static_cast<uint32_t>(value)); }
  NodeId Float(float value) { return Bits(std::bit_cast<uint32_t>(value)); }
  NodeId Load(Access access);
  NodeId IndexValue(const IndexExpr& expr, GraphNode::Kind kind = GraphNode::Kind::kIndex);
  NodeId Op(VectorOp op, NodeList operands);
  NodeId Function(VectorFunction function, NodeList operands, Leeway leeway = Leeway::kNone);
  NodeId Select(NodeId condition, NodeId on_true, NodeId on_false);
  NodeId Reduce(VectorOp op, NodeId operand, VarSet bound, VarSet settles);

  // How many nodes and stores use each node, counting only what the stores need.
  std::vector<int> UseCounts() const;
  // Replaces each needed node by what `rewrite` makes of it, given its id and a copy whose operands
  // are already replaced. The old nodes stay, unused.
  void Transform(absl::FunctionRef<NodeId(NodeId, GraphNode)> rewrite);

 private:
  std::optional<IndexExpr> AsIndex(NodeId id) const;
  std::optional<NodeId> FoldIndices(VectorOp op, const NodeList& operands);
  std::optional<NodeId> GuardedLoad(const NodeList& operands);
  void Derive(GraphNode& node) const;
  Range DeriveRange(const GraphNode& node) const;

  std::vector<GraphNode> nodes_;
  absl::flat_hash_map<GraphNode, NodeId> ids_;
  std::vector<Access> accesses_;
  std::vector<IndexExpr> expressions_;
};

// The bits that `op` leaves the other operand unchanged with.
uint32_t IdentityOf(VectorOp op);

// How a tensor of this type is held; one of 64 bits takes two words.
DataFormat WordFormat(ElementType type);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_GRAPH_H_
