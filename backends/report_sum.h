#ifndef TILEWRIGHT_BACKENDS_REPORT_SUM_H_
#define TILEWRIGHT_BACKENDS_REPORT_SUM_H_

#include "absl/strings/string_view.h"
#include "backends/report.h"

// One report for many runs.

namespace tilewright {

// Adds another run of the same program, which may have taken other branches.
void AddRun(Report& sum, const Report& run);

// Adds all runs of another program. Its kernels' names get `prefix` in front.
void AddProgram(Report& sum, Report program, absl::string_view prefix);

void AddTimePart(Report& sum, const Report::TimePart& part);

}  // namespace tilewright

#endif  // TILEWRIGHT_BACKENDS_REPORT_SUM_H_
