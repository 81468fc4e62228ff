#include "backends/views/wording.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace tilewright {

std::string FormatSeconds(double seconds) {
  if (seconds >= 0.9995) return absl::StrFormat("%.2f s", seconds);
  if (seconds >= 0.9995e-3) return absl::StrFormat("%.3g ms", seconds * 1e3);
  return absl::StrFormat("%.3g us", seconds * 1e6);
}

std::string Title(const Report& report) {
  return absl::StrCat(report.module(), " on ",
                      report.device().empty() ? report.platform() : report.device());
}

std::string VerdictOf(const Report& report) {
  if (report.has_failure()) {
    const std::string& message = report.failure().message();
    return absl::StrCat("failed while ", report.failure().stage(), ": ",
                        message.substr(0, message.find('\n')));
  }
  if (!report.has_comparison()) return "unchecked";
  return absl::StrCat(report.comparison().verdict(), ": ", report.comparison().detail());
}

}  // namespace tilewright
