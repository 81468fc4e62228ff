#ifndef TILEWRIGHT_BACKENDS_VIEWS_PRECISION_H_
#define TILEWRIGHT_BACKENDS_VIEWS_PRECISION_H_

#include <string>

#include "absl/status/statusor.h"
#include "backends/precision_search.pb.h"

// Ways to show a search for precisions. It must have a trial.

namespace tilewright {

// One line on its latest trial.
std::string SummarizeLastTrial(const PrecisionSearch& search);
std::string Summarize(const PrecisionSearch& search);

absl::StatusOr<std::string> PrecisionSearchToJson(const PrecisionSearch& search);
absl::StatusOr<std::string> PrecisionSearchToHtml(const PrecisionSearch& search);

}  // namespace tilewright

#endif  // TILEWRIGHT_BACKENDS_VIEWS_PRECISION_H_
