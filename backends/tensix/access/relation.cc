#include "backends/tensix/access/relation.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "backends/tensix/emit/emitter.h"

namespace tilewright::tensix {
namespace {

void AddDirectLookups(const Access& access, VarList& lookups) {
  auto add = [&](const IndexExpr::Term& term) {
    const int lookup = term.variable - kMaxVariables;
    if (term.dividend == nullptr && lookup >= 0 && std::ranges::count(lookups, lookup) == 0)
      lookups.push_back(lookup);
  };
  for (const IndexExpr& expr : access.index) expr.ForEachTerm(add);
  for (const Constraint& constraint : access.constraints) constraint.value.ForEachTerm(add);
}

template <typename Bound>
std::string Below(absl::string_view value, const Bound& bound) {
  return absl::StrCat("0 <= ", value, " < ", bound);
}

}  // namespace

std::vector<StageAccess> AccessesOf(const Nest& nest) {
  std::vector<StageAccess> accesses;
  for (int s = 0; s < std::ssize(nest.stages); ++s) {
    const Stage& stage = nest.stages[s];
    for (const int read : stage.reads) {
      if (nest.values[read].source == Value::Source::kInput)
        accesses.push_back({s, read, &nest.graph.access(nest.values[read].node)});
    }
    if (stage.output() != nullptr)
      accesses.push_back({s, -1, &nest.graph.stores[stage.output()->store].access});
  }
  return accesses;
}

VarList LookupsOf(const Graph& graph, const Access& access) {
  VarList lookups;
  AddDirectLookups(access, lookups);
  for (size_t i = 0; i < lookups.size(); ++i)
    AddDirectLookups(graph.lookups[lookups[i]].access, lookups);
  return lookups;
}

std::string RelationOf(const Graph& graph, const Access& access, VarSet loops) {
  std::vector<std::string> parameters, domain, range, conditions;
  for (const int v : Members(loops)) {
    const Variable& variable = graph.variables[v];
    domain.push_back(LoopName(v));
    if (variable.dynamic) {
      parameters.push_back(absl::StrCat(LoopName(v), "_size"));
      conditions.push_back(
          absl::StrCat(Below(LoopName(v), parameters.back()), " <= ", variable.size));
    } else {
      conditions.push_back(Below(LoopName(v), variable.size));
    }
  }
  VarList lookups;
  AddDirectLookups(access, lookups);
  std::vector<std::string> unknowns;
  for (const int lookup : lookups) {
    unknowns.push_back(LoopName(kMaxVariables + lookup));
    conditions.push_back(Below(unknowns.back(), graph.lookups[lookup].size));
  }
  for (const IndexExpr& expr : access.index) {
    std::string text = expr.ToString(LoopName);
    if (!lookups.empty()) {
      // What `exists` binds is not in scope in the tuple.
      const std::string name = absl::StrCat("e", range.size());
      conditions.push_back(absl::StrCat(name, " = ", text));
      text = name;
    }
    range.push_back(std::move(text));
  }
  for (const Constraint& constraint : access.constraints)
    conditions.push_back(Below(constraint.value.ToString(LoopName), constraint.size));

  return absl::StrCat(
      parameters.empty() ? "" : absl::StrCat("[", absl::StrJoin(parameters, ", "), "] -> "), "{ [",
      absl::StrJoin(domain, ", "), "] -> [", absl::StrJoin(range, ", "), "]",
      conditions.empty() ? "" : " : ",
      unknowns.empty() ? "" : absl::StrCat("exists ", absl::StrJoin(unknowns, ", "), " : "),
      absl::StrJoin(conditions, " and "), " }");
}

}  // namespace tilewright::tensix
