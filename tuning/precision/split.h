#ifndef TILEWRIGHT_TUNING_PRECISION_SPLIT_H_
#define TILEWRIGHT_TUNING_PRECISION_SPLIT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "tuning/precision/budget.h"
#include "xla/literal.h"

// Which results are judged, and which inputs the search may see.

namespace tilewright::tuning {

// A value for each parameter.
using InputSet = std::vector<Literal>;

// Some of the samples that the sets of inputs give.
struct Portion {
  enum class Batch : uint8_t { kWhole, kFirstHalf, kSecondHalf };

  // Takes the module's result for each of `sets`, and gives the samples of each of `leaves`.
  std::vector<Samples> Gather(absl::Span<const Literal> results) const;
  std::string ToString() const;

  std::vector<int> sets;
  Batch batch = Batch::kWhole;
  std::vector<int64_t> leaves;
};

struct Split {
  Portion searched;
  Portion held_out;
};

// Holds out the later half of the sets, or of the batch of a single set. `references` has the
// right result for each set. Without `leaves`, it judges the floats that can be measured, or if
// there are none, the integers.
absl::StatusOr<Split> SplitInputs(Measure measure, absl::Span<const Literal> references,
                                  std::vector<int64_t> leaves);

}  // namespace tilewright::tuning

#endif  // TILEWRIGHT_TUNING_PRECISION_SPLIT_H_
