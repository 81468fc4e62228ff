#include "tools/hlo_run_summary.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "xla/host_memory.h"

namespace tilewright {
namespace {

constexpr int kShown = 5;

std::string FormatSeconds(double seconds) {
  if (seconds >= 0.9995) return absl::StrFormat("%.2f s", seconds);
  if (seconds >= 0.9995e-3) return absl::StrFormat("%.3g ms", seconds * 1e3);
  return absl::StrFormat("%.3g us", seconds * 1e6);
}

void AppendRow(std::string& text, absl::string_view label, absl::string_view value) {
  absl::StrAppendFormat(&text, "  %-13s%s\n", label, value);
}

void AppendSlowestKernels(const Report& report, std::string& text) {
  std::vector<const Report::Kernel*> kernels;
  for (const Report::Kernel& kernel : report.kernels()) kernels.push_back(&kernel);
  std::ranges::stable_sort(kernels, std::greater(), &Report::Kernel::cycles);
  kernels.resize(std::min(report.kernels_size(), kShown));
  if (kernels.empty()) return;
  int width = 0;
  for (const Report::Kernel* kernel : kernels) width = std::max<int>(width, kernel->name().size());
  absl::StrAppendFormat(&text, "Slowest kernels, of %d:\n", report.kernels_size());
  for (const Report::Kernel* kernel : kernels) {
    const double share = report.cycles() > 0 ? kernel->cycles() / report.cycles() : 0;
    const std::string line =
        absl::StrFormat("  %-*s %5.1f%% %10.0f cycles %4d %-5s  %s", width, kernel->name(),
                        100 * share, kernel->cycles(), kernel->cores(),
                        kernel->cores() == 1 ? "core" : "cores", kernel->source());
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
}

void AppendDeviceRows(const Report& report, std::string& text) {
  AppendRow(text, "device time",
            absl::StrFormat("%s simulated, %.0f cycles", FormatSeconds(report.device_seconds()),
                            report.cycles()));
  if (report.device_seconds() > 0 && report.roofline_seconds() > 0) {
    AppendRow(
        text, "roofline",
        absl::StrFormat("%s, which is %.1f%% of that", FormatSeconds(report.roofline_seconds()),
                        100 * report.roofline_seconds() / report.device_seconds()));
  }
  AppendRow(text, "peak L1", absl::StrCat(FormatBytes(report.peak_l1_bytes()), " on one core"));
  const auto& names = report.host_instructions();
  if (names.empty()) return;
  std::string list =
      absl::StrJoin(names.begin(), names.begin() + std::min(names.size(), kShown), ", ");
  if (names.size() > kShown) absl::StrAppend(&list, " and ", names.size() - kShown, " more");
  AppendRow(text, "on the host", list);
}

}  // namespace

std::string Summarize(const Report& report) {
  const bool is_simulated = !report.device().empty();
  std::string text = absl::StrCat(report.module(), " on ",
                                  is_simulated ? report.device() : report.platform(), "\n");
  AppendRow(text, "verdict",
            absl::StrCat(report.comparison().verdict(), ": ", report.comparison().detail()));
  if (is_simulated) AppendDeviceRows(report, text);
  AppendRow(text, "host time",
            absl::StrCat(FormatSeconds(report.compile_seconds()), " to compile, ",
                         FormatSeconds(report.simulate_seconds()),
                         is_simulated ? " to simulate" : " to run"));
  AppendSlowestKernels(report, text);
  return text;
}

}  // namespace tilewright
