#ifndef TILEWRIGHT_PASSES_PASS_H_
#define TILEWRIGHT_PASSES_PASS_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "hlo/module.h"
#include "passes/rewriter.h"

namespace tilewright {

// What passes may ask about a device.
class Target;

// A pass holds no state between runs. It edits through the rewriter, which notes what changed.
class Pass {
 public:
  virtual ~Pass() = default;
  virtual absl::string_view name() const = 0;
  virtual absl::Status Run(Module& module, Rewriter& rewriter) const = 0;
};

// Runs on each computation but the bodies of fusions, callees first.
class ComputationPass : public Pass {
 public:
  absl::Status Run(Module& module, Rewriter& rewriter) const final;
  virtual absl::Status Run(Computation& computation, Rewriter& rewriter) const = 0;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_PASSES_PASS_H_
