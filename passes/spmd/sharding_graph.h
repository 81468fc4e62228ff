#ifndef TILEWRIGHT_PASSES_SPMD_SHARDING_GRAPH_H_
#define TILEWRIGHT_PASSES_SPMD_SHARDING_GRAPH_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/module.h"
#include "passes/spmd/axes.h"
#include "passes/spmd/factors.h"

// A sharded module's arrays, and the rules that tie their splits together. Tuples are seen through.

namespace tilewright::spmd {

// Values are numbered in ShardingGraph::values.
using ValueIds = Dims;

struct Value {
  Shape shape;  // Of the whole.
  Split split;
  Dims open;  // The dimensions to which propagation may add axes.
};

struct Link {
  FactorRule rule;
  ValueIds values;  // As the rule's arrays.
};

// A computation at one place where it runs.
struct Region {
  struct Node {
    Instruction* instruction = nullptr;
    ValueIds results;
    int64_t link = -1;            // Unless it needs its operands whole, or only names values.
    Split operand_split;          // Of a manual region's border.
    std::vector<Region> regions;  // As its callees, if it steers them.
  };

  const Node& NodeOf(const Instruction& instruction) const {
    return nodes[places[instruction.id()]];
  }

  Computation* computation = nullptr;
  std::vector<Node> nodes;  // In post order.
  std::vector<int32_t> places;
  ValueIds parameters;
  ValueIds results;  // As they leave.
};

struct ShardingGraph {
  // A computation that runs at several places is copied for each.
  static absl::StatusOr<ShardingGraph> Of(Module& module);

  AxisMesh mesh;
  std::vector<Value> values = {};
  std::vector<Link> links = {};
  Region entry = {};
  // Pairs of values of which the second must end up with the split of the first.
  std::vector<std::pair<int64_t, int64_t>> ties = {};
};

// Whether its results are leaves of its operands: a tuple, an element, or the end of an
// asynchronous operation.
bool OnlyNamesValues(const Instruction& instruction);
bool IsConstraint(const Instruction& instruction);

std::vector<Sharding> ShardingsOf(const ValueIds& ids, const ShardingGraph& graph);

// The mesh that suits the module's shardings.
AxisMesh MeshOf(const Module& module);

}  // namespace tilewright::spmd

#endif  // TILEWRIGHT_PASSES_SPMD_SHARDING_GRAPH_H_
