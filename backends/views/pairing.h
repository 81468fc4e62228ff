#ifndef TILEWRIGHT_BACKENDS_VIEWS_PAIRING_H_
#define TILEWRIGHT_BACKENDS_VIEWS_PAIRING_H_

#include <string>
#include <vector>

#include "absl/types/span.h"
#include "backends/report.pb.h"

namespace tilewright {

// The same work in two runs, by the places of its kernels in their reports. A side has several
// where the other fused them, and none where the work is new or gone.
struct KernelPair {
  std::vector<int> before;
  std::vector<int> after;
  std::string what;  // What else than its time differs: "64 to 16 cores".
};

// Every kernel of either report, once. Names shift when fusion changes, so kernels are told by
// where they come from.
std::vector<KernelPair> PairKernels(const Report& before, const Report& after);

// The time of one side of a pair.
double SecondsOf(const Report& report, absl::Span<const int> kernels);

}  // namespace tilewright

#endif  // TILEWRIGHT_BACKENDS_VIEWS_PAIRING_H_
