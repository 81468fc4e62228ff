#include "backends/tensix/runtime/launch_expr_list.h"

namespace tilewright::tensix {

using Operation = LaunchExpr::Operation;

std::optional<int64_t> LaunchExprList::Count() const {
  int64_t depth = 0;
  for (const LaunchExpr::Term& term : code) {
    depth +=
        term.operation == Operation::kConstant || term.operation == Operation::kSymbol ? 1 : -1;
    if (depth < 1) return std::nullopt;
  }
  return depth;
}

std::vector<int64_t> LaunchExprList::Evaluate(
    absl::FunctionRef<int64_t(const LaunchSymbol&)> value_of) const {
  std::vector<int64_t> stack;
  for (const LaunchExpr::Term& term : code) {
    if (term.operation == Operation::kConstant) {
      stack.push_back(term.constant);
    } else if (term.operation == Operation::kSymbol) {
      stack.push_back(value_of(term.symbol));
    } else {
      const int64_t second = stack.back();
      stack.pop_back();
      stack.back() = LaunchExpr::Apply(term.operation, stack.back(), second);
    }
  }
  return stack;
}

}  // namespace tilewright::tensix
