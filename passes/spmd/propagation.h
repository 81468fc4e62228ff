#ifndef TILEWRIGHT_PASSES_SPMD_PROPAGATION_H_
#define TILEWRIGHT_PASSES_SPMD_PROPAGATION_H_

#include <vector>

#include "passes/spmd/sharding_graph.h"

namespace tilewright::spmd {

// The axes of each factor of a rule. No axis serves twice.
class Assignment {
 public:
  Assignment(const FactorRule& rule, const AxisMesh& mesh)
      : rule_(&rule), mesh_(&mesh), axes_(rule.factors.size()) {}

  // Lengthens the factors' lists by those of the rule's nth array, as far as they agree.
  void Follow(size_t array, const Split& split, bool with_partial_factors);

  const Axes& of(int64_t factor) const { return axes_[factor]; }
  Split SplitOf(size_t array) const;
  // Those along which the results are partial, and all of them.
  Axes PartialAxes() const;
  int64_t ShardCount() const;

  bool operator==(const Assignment& other) const { return axes_ == other.axes_; }

 private:
  const FactorRule* rule_;
  const AxisMesh* mesh_;
  std::vector<Axes> axes_;
};

// Adds axes to the open dimensions until all agree as far as they can, and then settles the ties.
// The entry's arguments and results come out in even shards.
void Propagate(ShardingGraph& graph);

}  // namespace tilewright::spmd

#endif  // TILEWRIGHT_PASSES_SPMD_PROPAGATION_H_
