#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_FROM_HLO_VARIABLE_POOL_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_FROM_HLO_VARIABLE_POOL_H_

#include <cstdint>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "backends/tensix/nest/graph.h"

namespace tilewright::tensix {

// Hands out the variables that range over the dimensions of a fusion's result and reductions.
class VariablePool {
 public:
  // A dimension of an instruction's iteration space: the instruction's id, and the position.
  using Site = std::pair<int32_t, int64_t>;
  // The strides at which each site is cut into several variables.
  using Cuts = std::map<Site, std::set<int64_t>>;

  struct Range {
    Index index;
    VarSet variables = 0;
  };

  VariablePool(Graph& graph, Cuts& cuts) : graph_(graph), cuts_(cuts) {}

  // New variables for the dimensions of `space`.
  Range Fresh(int32_t instruction, const Shape& space);

  // Variables for a reduction over `space` whose result depends on `busy`. Existing ones serve if
  // they fit: then a softmax's sum and its quotient name the same exponentials.
  Range Bind(int32_t instruction, const Shape& space, VarSet busy);

  // Where `index` divides a variable evenly, asks for it to be two variables on the next attempt.
  void RequestCuts(const Index& index);
  bool wants_another_attempt() const { return wants_another_attempt_; }
  bool exhausted() const { return exhausted_; }

 private:
  struct Origin {
    Site site;
    int64_t stride = 1;
  };

  Graph& graph_;
  Cuts& cuts_;
  std::vector<Origin> origins_;   // Of each variable.
  std::vector<VarSet> families_;  // The variables of each call to Fresh().
  bool wants_another_attempt_ = false;
  bool exhausted_ = false;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_FROM_HLO_VARIABLE_POOL_H_
