#ifndef TILEWRIGHT_PASSES_PASS_H_
#define TILEWRIGHT_PASSES_PASS_H_

#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "hlo/module.h"
#include "passes/rewriter.h"

namespace tilewright {

// What passes may ask about a device.
class Target;

struct RewriteInfo {
  absl::string_view name;
  Numerics numerics;
  absl::string_view about;
};

// A pass holds no state between runs. It edits through the rewriter, which notes what changed.
class Pass {
 public:
  virtual ~Pass() = default;
  virtual absl::string_view name() const = 0;
  virtual absl::Status Run(Module& module, Rewriter& rewriter) const = 0;
  // The names, other than its own, that it hands to Rewriter::Permit().
  virtual std::vector<RewriteInfo> rewrites() const { return {}; }
};

// Runs on each computation but the bodies of fusions, callees first.
class ComputationPass : public Pass {
 public:
  absl::Status Run(Module& module, Rewriter& rewriter) const final;
  virtual absl::Status Run(Computation& computation, Rewriter& rewriter) const = 0;
};

// The computations that a ComputationPass runs on.
std::vector<Computation*> UnfusedComputations(const Module& module);

}  // namespace tilewright

#endif  // TILEWRIGHT_PASSES_PASS_H_
