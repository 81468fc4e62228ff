#ifndef TILEWRIGHT_TOOLS_HLO_RUN_FILES_H_
#define TILEWRIGHT_TOOLS_HLO_RUN_FILES_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "backends/report.pb.h"
#include "backends/trace.h"
#include "tools/hlo_run_flags.h"
#include "xla/literal.h"

// What hlo-run writes.

namespace tilewright {

// Each file that the request names.
absl::Status WriteFiles(const RunRequest& request, const Literal& result, const Report& report,
                        const Trace& trace);

// The summary, clear of any file that is being written to standard output.
absl::Status PrintSummary(const RunRequest& request, absl::Span<const Literal> arguments,
                          const Literal& result, const Report& report, const Trace& trace);

// The page and the advice of a run that has failed. If that fails too, it only warns.
void WriteFailure(const RunRequest& request, const Report& report);

}  // namespace tilewright

#endif  // TILEWRIGHT_TOOLS_HLO_RUN_FILES_H_
