#ifndef TILEWRIGHT_HLO_EVALUATOR_CHECKING_SEEDED_INPUTS_H_
#define TILEWRIGHT_HLO_EVALUATOR_CHECKING_SEEDED_INPUTS_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/module.h"
#include "xla/limits.h"
#include "xla/literal.h"

namespace tilewright {

struct InputOptions {
  enum class Fill : uint8_t {
    kSuited,      // Weights scaled by their fan-in, variances positive, indices in range.
    kLargeRange,  // The same, but floats are log-uniform over much of their type's range.
    kZeros,
  };

  uint64_t seed = 0;
  Fill fill = Fill::kSuited;
  int threads = 0;  // The values do not depend on it.
  Limits limits = {};
};

// An argument for each parameter of the entry. A dynamic dimension takes its bound.
absl::StatusOr<std::vector<Literal>> MakeSeededInputs(const Module& module,
                                                      const InputOptions& options = {});

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_EVALUATOR_CHECKING_SEEDED_INPUTS_H_
