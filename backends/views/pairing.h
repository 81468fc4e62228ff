#ifndef TILEWRIGHT_BACKENDS_VIEWS_PAIRING_H_
#define TILEWRIGHT_BACKENDS_VIEWS_PAIRING_H_

#include <string>
#include <vector>

#include "backends/report.pb.h"

namespace tilewright {

// A kernel of one report and its counterpart in another.
struct KernelPair {
  static constexpr int kNone = -1;

  int before = kNone;
  int after = kNone;
  std::string what = {};  // What changed besides its time: "64 to 16 cores".
};

// Every kernel of both reports, once. Names shift when fusion changes, so kernels are paired by
// where they come from and what they do.
std::vector<KernelPair> PairKernels(const Report& before, const Report& after);

}  // namespace tilewright

#endif  // TILEWRIGHT_BACKENDS_VIEWS_PAIRING_H_
