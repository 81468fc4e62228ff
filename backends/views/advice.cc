#include "backends/views/advice.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "backends/report.h"
#include "backends/views/wording.h"
#include "xla/shell.h"

namespace tilewright {
namespace {

void AppendExperiment(const Report::Experiment& experiment, bool has_gain, std::string& text) {
  constexpr absl::string_view kRow = "  %6s %9s  %s\n";
  absl::StrAppendFormat(&text, kRow,
                        has_gain ? absl::StrFormat("-%.1f%%", 100 * experiment.gain()) : "fits",
                        FormatSeconds(experiment.device_seconds()), experiment.change());
  if (!experiment.caveat().empty() && experiment.price() != "hardware")
    absl::StrAppendFormat(&text, kRow, "", "", experiment.caveat());
  const std::vector<std::string> flags(experiment.flags().begin(), experiment.flags().end());
  absl::StrAppendFormat(&text, kRow, "", "add:", ShellLine(flags));
}

}  // namespace

std::string SummarizeAdvice(const Report& raw_report) {
  if (!raw_report.has_advice()) return "";
  const Report report = WithPrintableText(raw_report);
  const Report::Advice& advice = report.advice();
  std::string text = "Advice, from experiments in simulated time:\n";
  if (!advice.conclusion().empty()) absl::StrAppend(&text, "  ", advice.conclusion(), "\n");
  for (const Report::Experiment& experiment : report.experiments())
    AppendExperiment(experiment, !report.has_failure(), text);
  if (!advice.fruitless().empty())
    absl::StrAppend(&text, "  Of no further help: ", absl::StrJoin(advice.fruitless(), "; "),
                    ".\n");
  if (!advice.untried().empty()) {
    absl::StrAppend(&text, "  Not tried within --advice_seconds=", advice.budget_seconds(), ": ",
                    absl::StrJoin(advice.untried(), "; "), ".\n");
  }
  return text;
}

}  // namespace tilewright
