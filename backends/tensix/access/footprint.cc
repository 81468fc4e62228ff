#include "backends/tensix/access/footprint.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "backends/tensix/emit/emitter.h"

namespace tilewright::tensix {
namespace {

using Term = IndexExpr::Term;

// Outer loop i is this variable plus i in index expressions.
constexpr int kFirstOuterLoop = 1 << 20;

// An expression's values lie among `outer + stride * k`, up to `outer + span`.
struct Progression {
  IndexExpr outer;
  int64_t span = 0;
  int64_t stride = 0;  // 0 while there is one value.
  bool is_linear = true;
};

// Splits each variable into a part that the outer loops fix, and one that runs within them.
class Splitter {
 public:
  Splitter(const Graph& graph, absl::Span<const BlockLoop> outer) : graph_(graph), outer_(outer) {}

  int64_t Extent(int v) const {
    int64_t extent = graph_.variables[v].size;
    for (const BlockLoop& loop : outer_) {
      if (loop.variable == v) extent = std::min(extent, loop.step);
    }
    return extent;
  }

  double Iterations(VarSet loops) const {
    double iterations = 1;
    for (const int v : Members(loops)) iterations *= static_cast<double>(Extent(v));
    return iterations;
  }

  IndexExpr Start(int v) const {
    IndexExpr start;
    for (int i = 0; i < std::ssize(outer_); ++i) {
      if (outer_[i].variable == v)
        start = start + IndexExpr::Variable(kFirstOuterLoop + i, outer_[i].trips) * outer_[i].step;
    }
    return start;
  }

  std::string ToString(const IndexExpr& expr) const {
    return expr.ToString([&](int32_t id) {
      return id < kFirstOuterLoop ? LoopName(id) : outer_[id - kFirstOuterLoop].name;
    });
  }

  Footprint::Side SideOf(const IndexExpr& index, int64_t dimension, bool& is_linear) const {
    const Progression values = ValuesOf(index.Substitute([&](int32_t id, int64_t size) {
      return id < kMaxVariables ? Start(id) + IndexExpr::Variable(id, Extent(id))
                                : IndexExpr::Variable(id, size);
    }));
    is_linear &= values.is_linear;
    const int64_t stride = std::max<int64_t>(values.stride, 1);
    const int64_t size = values.span / stride + 1;
    if (!values.outer.is_constant()) {
      return size >= dimension ? Footprint::Side{"0", dimension}
                               : Footprint::Side{ToString(values.outer), size, stride};
    }
    // A box that never moves need not overhang.
    const int64_t low = values.outer.constant();
    const int64_t first = std::max<int64_t>(CeilDivide(-low, stride), 0);
    const int64_t end = std::min(CeilDivide(dimension - low, stride), size);
    return {absl::StrCat(low + first * stride), std::max<int64_t>(end - first, 0), stride};
  }

 private:
  // A lookup holds still if all that its own address depends on does.
  bool IsOuter(int32_t id) const {
    return id >= kFirstOuterLoop ||
           (id >= kMaxVariables &&
            Iterations(graph_.VariablesOf(graph_.lookups[id - kMaxVariables].access)) <= 1);
  }

  // Without its coefficient.
  Progression ValuesOf(const Term& term) const {
    if (term.kind == Term::Kind::kVariable) {
      return IsOuter(term.variable) ? Progression{IndexExpr::Variable(term.variable, term.size)}
                                    : Progression{0, term.size - 1, 1};
    }
    const Progression dividend = ValuesOf(*term.dividend);
    const int64_t divisor = term.size;
    const bool is_mod = term.kind == Term::Kind::kMod;
    const IndexExpr remainder = dividend.outer.Mod(divisor);
    const int64_t wraps = (remainder.max() + dividend.span) / divisor;
    const bool is_still = dividend.span == 0;
    if (!is_mod)
      return {dividend.outer.FloorDiv(divisor), wraps, std::min<int64_t>(wraps, 1), is_still};
    if (wraps == 0) return {remainder, dividend.span, dividend.stride, is_still};
    const int64_t stride = std::gcd(dividend.stride, divisor);
    return {dividend.outer.Mod(stride), divisor - stride, stride, false};
  }

  Progression ValuesOf(const IndexExpr& expr) const {
    Progression sum{expr.constant()};
    for (const Term& term : expr.terms()) {
      const Progression part = ValuesOf(term);
      const int64_t reach = part.span * term.coefficient;
      sum.outer = sum.outer + part.outer * term.coefficient + std::min<int64_t>(reach, 0);
      sum.span += std::abs(reach);
      if (reach != 0) sum.stride = std::gcd(sum.stride, part.stride * term.coefficient);
      sum.is_linear &= part.is_linear;
    }
    return sum;
  }

  const Graph& graph_;
  absl::Span<const BlockLoop> outer_;
};

double Reuse(const Footprint& footprint, double iterations, double addresses) {
  double elements = 1;
  for (const Footprint::Side& side : footprint.sides) elements *= static_cast<double>(side.size);
  return iterations / std::max(std::min(elements, addresses), 1.0);
}

}  // namespace

LoopStack LoopsAround(const Schedule& schedule, const StageAccess& access) {
  const Stage& stage = schedule.nest().stages[access.stage];
  const Level level = schedule.LevelOf(stage);
  const bool is_promoted =
      access.value >= 0 && schedule.Find(Buffer::Role::kWhole, access.value) >= 0;
  const Level arrival = is_promoted ? schedule.LevelOfValue(access.value) : level;
  LoopStack stack;
  auto add = [&](int v, absl::string_view role, int64_t trips, int64_t steps, bool encloses) {
    if (v < 0 || trips <= 1) return;
    const int64_t width = schedule.graph().variables[v].step_size();
    stack.loops.push_back({absl::StrCat(LoopName(v), "_", role), v, trips, steps * width});
    if (encloses) stack.transfer_depth = stack.loops.size();
  };
  auto add_passes = [&](int v, absl::string_view role, Level own) {
    if (v >= 0 && own <= level) add(v, role, schedule.Passes(v), schedule.Range(v), own <= arrival);
  };

  const Plan& plan = schedule.plan();
  add(plan.split, "member", plan.members(), schedule.split_share(), true);
  for (const int v : schedule.unit_loops()) add_passes(v, "unit", Level::kUnit);
  add_passes(plan.split, "pass", Level::kSplitBlock);
  add_passes(schedule.graph().carried.variable, "pass", Level::kCarriedBlock);
  size_t depth = stage.order.size();
  if (access.value >= 0) {
    depth = is_promoted
                ? 0
                : schedule.DepthOf(access.stage, schedule.nest().values[access.value].loops);
  }
  for (size_t i = 0; i < stage.order.size(); ++i) {
    const int v = stage.order[i];
    const int64_t block = schedule.Block(access.stage, v);
    add(v, "block", CeilDivide(schedule.Range(v), block), block, i < depth);
  }
  return stack;
}

Footprint FootprintOf(const Graph& graph, const Access& access, VarSet loops,
                      absl::Span<const BlockLoop> outer) {
  const Splitter splitter(graph, outer);
  Footprint footprint;
  for (int64_t d = 0; d < std::ssize(access.index); ++d) {
    footprint.sides.push_back(
        splitter.SideOf(access.index[d], graph.tensors[access.tensor].dim(d), footprint.is_linear));
  }
  footprint.reuse =
      Reuse(footprint, splitter.Iterations(loops), splitter.Iterations(graph.VariablesOf(access)));
  return footprint;
}

Footprint FootprintOf(const Graph& graph, const Access& access, VarSet loops,
                      absl::Span<const BlockLoop> outer, Isl& isl) {
  Footprint footprint = FootprintOf(graph, access, loops, outer);
  if (footprint.is_linear) return footprint;
  const VarSet used = graph.VariablesOf(access);
  const std::optional<std::vector<Isl::Side>> box =
      isl.FixedBox(IterationsOf(graph, used, outer), RelationOf(graph, access, used));
  for (size_t d = 0; box && d < box->size(); ++d) {
    const Isl::Side& side = (*box)[d];
    if (side.size < footprint.sides[d].size) footprint.sides[d] = {side.offset, side.size};
  }
  const Splitter splitter(graph, outer);
  footprint.reuse = Reuse(footprint, splitter.Iterations(loops), splitter.Iterations(used));
  return footprint;
}

std::string IterationsOf(const Graph& graph, VarSet loops, absl::Span<const BlockLoop> outer) {
  std::vector<std::string> domain, range, conditions;
  for (size_t i = 0; i < outer.size(); ++i) {
    const BlockLoop& loop = outer[i];
    domain.push_back(loop.name);
    conditions.push_back(absl::StrCat("0 <= ", loop.name, " < ", loop.trips));
    if (!Has(loops, loop.variable)) continue;
    const Splitter so_far(graph, outer.first(i + 1));
    conditions.push_back(absl::StrCat("0 <= ", LoopName(loop.variable), " - (",
                                      so_far.ToString(so_far.Start(loop.variable)), ") < ",
                                      loop.step));
  }
  for (const int v : Members(loops)) range.push_back(LoopName(v));
  return absl::StrCat("{ [", absl::StrJoin(domain, ", "), "] -> [", absl::StrJoin(range, ", "), "]",
                      conditions.empty() ? "" : " : ", absl::StrJoin(conditions, " and "), " }");
}

}  // namespace tilewright::tensix
