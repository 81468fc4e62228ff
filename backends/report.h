#ifndef TILEWRIGHT_BACKENDS_REPORT_H_
#define TILEWRIGHT_BACKENDS_REPORT_H_

#include <string>

#include "absl/status/statusor.h"
#include "backends/report.pb.h"

namespace tilewright {

inline constexpr int kReportFormatVersion = 1;

// With the fields' own spellings, and with those that are zero or empty too.
absl::StatusOr<std::string> ReportToJson(const Report& report);

// The relative L2 error that the report's liberties can explain.
double AllowanceForLiberties(const Report& report);

}  // namespace tilewright

#endif  // TILEWRIGHT_BACKENDS_REPORT_H_
