#ifndef TILEWRIGHT_BACKENDS_VIEWS_COMPARISON_H_
#define TILEWRIGHT_BACKENDS_VIEWS_COMPARISON_H_

#include <string>

#include "backends/report.pb.h"

namespace tilewright {

// What changed from one run to another, in a few lines for a terminal.
std::string SummarizeChanges(const Report& before, const Report& after);

}  // namespace tilewright

#endif  // TILEWRIGHT_BACKENDS_VIEWS_COMPARISON_H_
