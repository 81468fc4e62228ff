#ifndef TILEWRIGHT_TUNING_PRECISION_BUILD_H_
#define TILEWRIGHT_TUNING_PRECISION_BUILD_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/report.pb.h"
#include "jit/program.h"
#include "tuning/precision/split.h"

namespace tilewright::tuning {

// The module, compiled with one choice of precisions and timed.
struct Build {
  // `module` has its written names recorded. The inputs only steer loops and branches.
  static absl::StatusOr<Build> Of(const Module& module, const Options& options,
                                  const InputSet& inputs, RunOptions run);

  double Seconds(double cycles) const { return cycles / report.chip().clock_hz(); }
  double seconds() const;

  Program program;
  std::shared_ptr<const Module> optimized;
  Report report;  // With details.
  // For each of the report's kernels. Null for a copy that the module does not show.
  std::vector<const Instruction*> fusions;
};

}  // namespace tilewright::tuning

#endif  // TILEWRIGHT_TUNING_PRECISION_BUILD_H_
