#ifndef TILEWRIGHT_BACKENDS_COMPILE_REPORT_H_
#define TILEWRIGHT_BACKENDS_COMPILE_REPORT_H_

namespace tilewright {

class Report;
struct Options;
struct PassStatistics;

// Lists the options that differ from their defaults and can change what is compiled.
void ReportFlags(const Options& options, Report& report);

// Sets the report's `passes` and `instructions_read`.
void ReportPasses(const PassStatistics& statistics, Report& report);

}  // namespace tilewright

#endif  // TILEWRIGHT_BACKENDS_COMPILE_REPORT_H_
