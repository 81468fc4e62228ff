#include "backends/tensix/nest/tiling/sliding.h"

#include <algorithm>

namespace tilewright::tensix {
namespace {

int64_t CoefficientOf(const IndexExpr& expr, int variable) {
  int64_t coefficient = 0;
  expr.ForEachTerm([&](const IndexExpr::Term& term) {
    if (term.dividend == nullptr && term.variable == variable) coefficient = term.coefficient;
  });
  return coefficient;
}

IndexExpr WithSum(const Graph& graph, const IndexExpr& expr, const Slide& slide) {
  const int64_t size =
      slide.Extent(graph.variables[slide.along].size, graph.variables[slide.taps].size);
  return expr.Substitute(slide.along, 0)
      .Substitute(slide.taps, IndexExpr::Variable(slide.taps, size));
}

bool SeesOnlyTheSum(const Graph& graph, const Access& access, const Slide& slide) {
  const IndexExpr sum = graph.Expr(slide.along) * slide.stride + graph.Expr(slide.taps);
  const auto is_restored = [&](const IndexExpr& expr) {
    return WithSum(graph, expr, slide).Substitute(slide.taps, sum) == expr;
  };
  return std::ranges::all_of(access.index, is_restored) &&
         std::ranges::all_of(access.constraints, is_restored, &Constraint::value);
}

}  // namespace

Slides FindSlides(const Graph& graph, const Access& access) {
  Slides slides;
  VarSet open = graph.VariablesOf(access) & ~graph.tiled();
  if (std::popcount(open) < 2 || !graph.lookups.empty()) return slides;
  for (const int v : Members(open)) {
    if (graph.variables[v].dynamic) open &= ~Only(v);
  }
  for (const IndexExpr& expr : access.index) {
    const VarList loops = Members(graph.VariablesOf(expr) & open);
    for (const int along : loops) {
      for (const int taps : loops) {
        const int64_t stride = CoefficientOf(expr, along) / CoefficientOf(expr, taps);
        const int64_t window = graph.variables[taps].size;
        const bool overlaps =
            stride > 1 ? stride < window : stride == 1 && graph.variables[along].size >= window;
        const Slide slide{along, taps, stride};
        if (along == taps || !Includes(open, Only(along) | Only(taps)) || !overlaps ||
            !SeesOnlyTheSum(graph, access, slide)) {
          continue;
        }
        slides.push_back(slide);
        open &= ~Only(along) & ~Only(taps);
      }
    }
  }
  return slides;
}

Access WithSums(const Graph& graph, Access access, const Slides& slides) {
  for (const Slide& slide : slides) {
    for (IndexExpr& expr : access.index) expr = WithSum(graph, expr, slide);
    for (Constraint& constraint : access.constraints)
      constraint.value = WithSum(graph, constraint.value, slide);
  }
  return access;
}

}  // namespace tilewright::tensix
