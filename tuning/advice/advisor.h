#ifndef TILEWRIGHT_TUNING_ADVICE_ADVISOR_H_
#define TILEWRIGHT_TUNING_ADVICE_ADVISOR_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/module.h"
#include "jit/compiler.h"
#include "tuning/advice/resize.h"
#include "xla/literal.h"
#include "xla/watch.h"

namespace tilewright {

// The run that is to be improved.
struct AdviceRequest {
  // With shared plans, the experiments start from those of the run itself.
  const Compiler& compiler;
  const Module& module;
  Compiler::Passes passes = Compiler::Passes::kRun;
  // The arguments that the run would have for a module, which may steer its time. None, if empty.
  std::function<absl::StatusOr<std::vector<Literal>>(const Module&)> arguments_for = {};
  bool may_resize = true;  // Not if the arguments are the user's own.

  std::vector<std::string> command = {};  // The words that repeat the run.
  std::vector<Resizing> resizings = {};   // Those that have made `module`.

  double budget_seconds = 0;  // On the host. An experiment that outlasts it is dropped.
  Watch watch = {};
};

// Tries changes, the likeliest first, in time alone. `report` is that of the run, or of its failure
// to fit, and gets `experiments`, `advice` and the advice of its losses. The only error is one that
// the watch gives.
absl::Status Advise(const AdviceRequest& request, Report& report);

}  // namespace tilewright

#endif  // TILEWRIGHT_TUNING_ADVICE_ADVISOR_H_
