// Shows a saved report, or what changed between two.

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "backends/report.h"
#include "backends/views/comparison.h"
#include "backends/views/page.h"
#include "backends/views/summary.h"
#include "flags/command_line.h"
#include "gflags/gflags.h"
#include "tools/arguments.h"
#include "xla/file.h"
#include "xla/status.h"

DEFINE_string(html, "", "Also writes a page, which works offline, to this file.");

namespace tilewright {
namespace {

constexpr Tool kTool = {
    .name = "hlo-report",
    .arguments = "REPORT.json | BEFORE.json AFTER.json",
    .summary = "Shows a report that hlo-run --report saved, or what changed between two.",
};

absl::Status CheckPaths(const std::vector<std::string>& paths) {
  if (paths.empty() || paths.size() > 2) {
    return Refuse(kTool.name, absl::StrCat("takes one report or two, not ", paths.size()),
                  "write them with hlo-run FILE --report=REPORT.json");
  }
  if (!FlagWasGiven("html")) return absl::OkStatus();
  if (FLAGS_html.empty()) return Refuse("--html", "the path is empty", "name a file");
  for (const std::string& path : paths) {
    if (IsSameFile(path, FLAGS_html))
      return Refuse("--html", "would replace the report itself", "name another file");
  }
  return CheckWritable(FLAGS_html);
}

absl::StatusOr<ExitStatus> Main(const CommandLine& line) {
  RETURN_IF_ERROR(CheckPaths(line.arguments));
  std::vector<Report> reports;
  for (const std::string& path : line.arguments) {
    ASSIGN_OR_RETURN(const std::string json, ReadFile(path, line.options.limits));
    ASSIGN_OR_RETURN(reports.emplace_back(), ReportFromJson(json, PlaceOf(path)));
  }
  const bool compares = reports.size() == 2;
  if (!FLAGS_html.empty()) {
    ASSIGN_OR_RETURN(const std::string page, compares ? ComparisonToHtml(reports[0], reports[1])
                                                      : ReportToHtml(reports[0]));
    RETURN_IF_ERROR(WriteFileAtomically(FLAGS_html, page));
  }
  RETURN_IF_ERROR(WriteFileAtomically(
      IsStandardOutput(FLAGS_html) ? "/dev/stderr" : "-",
      compares ? SummarizeChanges(reports[0], reports[1]) : Summarize(reports[0])));
  return ExitStatus::kDone;
}

}  // namespace
}  // namespace tilewright

int main(int argc, char** argv) {
  return tilewright::RunTool(tilewright::kTool, argc, argv, tilewright::Main);
}
