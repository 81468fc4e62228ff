#include "backends/views/page.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "backends/report.h"
#include "backends/views/pairing.h"
#include "xla/printable.h"
#include "xla/status.h"

namespace tilewright {
namespace {

constexpr char kReportPage[] =
#include "backends/views/report_page.inc"
    ;
constexpr char kComparisonPage[] =
#include "backends/views/comparison_page.inc"
    ;

// The data stands in a script element, which nothing can end or alter without a `<`.
std::string Fill(absl::string_view page, absl::string_view json) {
  return absl::StrReplaceAll(page, {{"{{data}}", absl::StrReplaceAll(json, {{"<", "\\u003c"}})}});
}

absl::StatusOr<std::string> JsonWithoutDetails(Report report) {
  for (Report::Kernel& kernel : *report.mutable_kernels()) kernel.clear_details();
  report.clear_loads();
  report.clear_graphs();
  report.clear_texts();
  report.clear_tensors();
  return ReportToJson(report, JsonLayout::kCompact);
}

}  // namespace

absl::StatusOr<std::string> ReportToHtml(const Report& report) {
  ASSIGN_OR_RETURN(const std::string json, ReportToJson(report, JsonLayout::kCompact));
  return Fill(kReportPage, json);
}

absl::StatusOr<std::string> ComparisonToHtml(const Report& before, const Report& after) {
  ASSIGN_OR_RETURN(const std::string old, JsonWithoutDetails(before));
  ASSIGN_OR_RETURN(const std::string now, JsonWithoutDetails(after));
  const std::string pairs =
      absl::StrJoin(PairKernels(before, after), ",", [](std::string* out, const KernelPair& pair) {
        absl::StrAppend(out, R"({"before":[)", absl::StrJoin(pair.before, ","), R"(],"after":[)",
                        absl::StrJoin(pair.after, ","), R"(],"what":)", JsonString(pair.what), "}");
      });
  return Fill(kComparisonPage, absl::StrCat(R"({"before":)", old, R"(,"after":)", now,
                                            R"(,"pairs":[)", pairs, "]}"));
}

}  // namespace tilewright
