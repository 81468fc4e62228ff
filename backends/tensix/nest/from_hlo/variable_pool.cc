#include "backends/tensix/nest/from_hlo/variable_pool.h"

#include <algorithm>
#include <ranges>

namespace tilewright::tensix {
namespace {

// Leaves room in a VarSet for the variables that rewrites add.
constexpr size_t kMostVariables = kMaxVariables - 12;

}  // namespace

VariablePool::Range VariablePool::Fresh(int32_t instruction, const Shape& space) {
  Range range{Index(space.rank())};
  for (int64_t d = 0; d < space.rank(); ++d) {
    const Site site{instruction, d};
    std::vector<int64_t> strides(cuts_[site].rbegin(), cuts_[site].rend());
    strides.push_back(1);
    int64_t above = space.dim(d);
    for (const int64_t stride : strides) {
      if (above % stride != 0 || (above == stride && !space.is_dynamic(d))) continue;
      exhausted_ |= graph_.variables.size() >= kMostVariables;
      if (exhausted_) return range;
      Variable variable{above / stride};
      if (space.is_dynamic(d)) variable.dynamic = Variable::Dynamic{};
      const int id = graph_.AddVariable(variable);
      origins_.push_back({site, stride});
      range.index[d] = range.index[d] + graph_.Expr(id) * stride;
      range.variables |= Only(id);
      above = stride;
    }
  }
  families_.push_back(range.variables);
  return range;
}

VariablePool::Range VariablePool::Bind(int32_t instruction, const Shape& space, VarSet busy) {
  // Two dynamic dimensions with one bound need not have one size, so they never share a variable.
  if (!space.is_static()) return Fresh(instruction, space);
  for (size_t f = families_.size(); f-- > 0;) {
    const VarSet idle = families_[f] & ~busy;
    IndexExpr position;
    int64_t count = 1;
    for (const int v : Members(idle)) {
      const Variable& variable = graph_.variables[v];
      position = position * variable.size + graph_.Expr(v);
      count = variable.dynamic ? -1 : count * variable.size;
      if (count < 0) break;
    }
    if (count != space.element_count()) continue;
    // Any one-to-one numbering will do, but one that divides variables unevenly is slow to read.
    Index index = Delinearize(position, space.dims());
    const bool is_plain = std::ranges::all_of(index, [](const IndexExpr& expr) {
      return std::ranges::all_of(expr.terms(), [](auto& term) { return term.dividend == nullptr; });
    });
    if (is_plain) return {std::move(index), idle};
  }
  return Fresh(instruction, space);
}

void VariablePool::RequestCuts(const Index& index) {
  for (const IndexExpr& expr : index) {
    expr.ForEachTerm([&](const IndexExpr::Term& term) {
      const int v = term.dividend != nullptr ? term.dividend->AsVariable() : -1;
      if (v < 0 || v >= kMaxVariables) return;
      if (graph_.variables[v].dynamic || graph_.variables[v].size % term.size != 0) return;
      wants_another_attempt_ |=
          cuts_[origins_[v].site].insert(origins_[v].stride * term.size).second;
    });
  }
}

}  // namespace tilewright::tensix
