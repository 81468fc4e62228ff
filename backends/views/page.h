#ifndef TILEWRIGHT_BACKENDS_VIEWS_PAGE_H_
#define TILEWRIGHT_BACKENDS_VIEWS_PAGE_H_

#include <string>

#include "absl/status/statusor.h"

// Pages that work offline, each in one file. They hold the reports as JSON, and the scripts in
// page/ draw them.

namespace tilewright {

class Report;

// It shows whatever the report holds, and so more for one with details.
absl::StatusOr<std::string> ReportToHtml(const Report& report);

absl::StatusOr<std::string> ComparisonToHtml(const Report& before, const Report& after);

}  // namespace tilewright

#endif  // TILEWRIGHT_BACKENDS_VIEWS_PAGE_H_
