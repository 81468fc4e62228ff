#ifndef TILEWRIGHT_BACKENDS_VIEWS_WORDING_H_
#define TILEWRIGHT_BACKENDS_VIEWS_WORDING_H_

#include <string>

#include "backends/report.pb.h"

// What the summary and the comparison say in the same way.

namespace tilewright {

// "95.6 us".
std::string FormatSeconds(double seconds);

// "jit_model on wormhole 8x8".
std::string Title(const Report& report);

// The verdict and its reason, or else the first line of the failure.
std::string VerdictOf(const Report& report);

}  // namespace tilewright

#endif  // TILEWRIGHT_BACKENDS_VIEWS_WORDING_H_
