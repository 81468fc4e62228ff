#ifndef TILEWRIGHT_BACKENDS_PASS_REPORT_H_
#define TILEWRIGHT_BACKENDS_PASS_REPORT_H_

namespace tilewright {

class Report;
struct PassStatistics;

// Sets the report's `passes` and `instructions_read`.
void ReportPasses(const PassStatistics& statistics, Report& report);

}  // namespace tilewright

#endif  // TILEWRIGHT_BACKENDS_PASS_REPORT_H_
