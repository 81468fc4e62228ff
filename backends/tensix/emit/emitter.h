#ifndef TILEWRIGHT_BACKENDS_TENSIX_EMIT_EMITTER_H_
#define TILEWRIGHT_BACKENDS_TENSIX_EMIT_EMITTER_H_

#include <string>
#include <vector>

#include "backends/tensix/emit/launch_expr.h"
#include "backends/tensix/kernel/kernel.h"
#include "backends/tensix/plan/schedule.h"

namespace tilewright::tensix {

struct RuntimeArgument {
  std::string name;
  std::vector<LaunchExpr> by_core;
};

struct EmittedKernel {
  Kernel kernel;
  std::vector<RuntimeArgument> arguments;
};

EmittedKernel Emit(const Schedule& schedule);

// What the simulator takes for one launch.
std::vector<std::vector<int64_t>> ArgumentsByCore(
    const EmittedKernel& emitted, absl::FunctionRef<int64_t(const LaunchSymbol&)> value_of);

// The size of a variable at launch.
LaunchExpr SizeAtLaunch(const Graph& graph, int variable);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_EMIT_EMITTER_H_
