#include "tools/hlo_run_files.h"

#include <algorithm>
#include <iostream>
#include <string>

#include "absl/strings/str_cat.h"
#include "backends/report.h"
#include "backends/views/advice.h"
#include "backends/views/page.h"
#include "backends/views/summary.h"
#include "hlo/text/literal_printer.h"
#include "xla/file.h"
#include "xla/npz.h"
#include "xla/status.h"

namespace tilewright {
namespace {

absl::Status Write(const std::string& path, const absl::StatusOr<std::string>& contents) {
  return contents.ok() ? WriteFileAtomically(path, *contents) : contents.status();
}

std::string ListLeaves(absl::string_view prefix, const Literal& value) {
  std::string text;
  int64_t number = 0;
  for (const Literal& leaf : value.Leaves()) {
    absl::StrAppend(&text, prefix, number++, " = ", leaf.shape().ToString(), " ");
    if (leaf.shape().is_array()) AppendLiteral(leaf, text);
    text += '\n';
  }
  return text;
}

std::string WhatTheTraceLeavesOut(const Trace& trace) {
  if (trace.whole_launches == trace.chosen_launches) return "";
  return absl::StrCat(
      "The trace has the cores of ", trace.shown_launches, " of ", trace.chosen_launches,
      " launches, ", trace.whole_launches,
      " of them whole. For more, narrow --trace_kernels or raise --trace_slices.\n");
}

absl::Status Print(const RunRequest& request, const std::string& text) {
  const bool is_taken =
      std::ranges::any_of(std::array{&request.outputs_path, &request.report_path,
                                     &request.html_path, &request.trace_path},
                          [](const std::string* path) { return IsStandardOutput(*path); });
  return WriteFileAtomically(is_taken ? "/dev/stderr" : "-", text);
}

}  // namespace

absl::Status WriteFiles(const RunRequest& request, const Literal& result, const Report& report,
                        const Trace& trace) {
  if (!request.outputs_path.empty())
    RETURN_IF_ERROR(Write(request.outputs_path, SerializeNpz({result}, "out")));
  if (!request.report_path.empty())
    RETURN_IF_ERROR(Write(request.report_path, ReportToJson(report)));
  if (!request.trace_path.empty())
    RETURN_IF_ERROR(WriteFileAtomically(request.trace_path, trace.json));
  if (!request.html_path.empty()) RETURN_IF_ERROR(Write(request.html_path, ReportToHtml(report)));
  return absl::OkStatus();
}

absl::Status PrintSummary(const RunRequest& request, absl::Span<const Literal> arguments,
                          const Literal& result, const Report& report, const Trace& trace) {
  std::string text;
  if (request.print_literals) {
    text = ListLeaves("arg", Literal::Tuple({arguments.begin(), arguments.end()})) +
           ListLeaves("out", result);
  }
  absl::StrAppend(&text, Summarize(report), WhatTheTraceLeavesOut(trace));
  if (!report.has_advice() && !report.losses().empty() && !request.isolate_instructions)
    text += "To find what would help, add --advise.\n";
  return Print(request, text);
}

void WriteFailure(const RunRequest& request, const Report& report) {
  absl::Status status;
  if (!request.html_path.empty()) status = Write(request.html_path, ReportToHtml(report));
  if (report.has_advice()) status.Update(Print(request, SummarizeAdvice(report)));
  if (!status.ok()) std::cerr << "warning: " << status.message() << '\n';
}

}  // namespace tilewright
