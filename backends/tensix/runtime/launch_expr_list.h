#ifndef TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_LAUNCH_EXPR_LIST_H_
#define TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_LAUNCH_EXPR_LIST_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "backends/tensix/emit/launch_expr.h"

namespace tilewright::tensix {

// A list of launch expressions, as code for a stack machine that leaves their values.
struct LaunchExprList {
  void Append(const LaunchExpr& expr) { expr.AppendPostfix(code); }

  // How many values it leaves. Nothing if the code is malformed.
  std::optional<int64_t> Count() const;
  std::vector<int64_t> Evaluate(absl::FunctionRef<int64_t(const LaunchSymbol&)> value_of) const;

  std::vector<LaunchExpr::Term> code;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_LAUNCH_EXPR_LIST_H_
