#include "backends/views/comparison.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <tuple>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "backends/report.h"
#include "backends/views/pairing.h"
#include "backends/views/wording.h"
#include "xla/host_memory.h"

namespace tilewright {
namespace {

constexpr int kShown = 8;

std::string FormatCount(double count) { return absl::StrFormat("%.0f", count); }

struct Total {
  absl::string_view name;
  double (*of)(const Report&);
  std::string (*format)(double);
};

constexpr Total kTotals[] = {
    {"device time", [](const Report& r) { return r.device_seconds(); }, FormatSeconds},
    {"roofline", [](const Report& r) { return r.roofline_seconds(); }, FormatSeconds},
    {"DRAM traffic", [](const Report& r) { return r.dram_bytes(); }, FormatBytes},
    {"NoC traffic", [](const Report& r) { return r.noc_bytes(); }, FormatBytes},
    {"peak L1", [](const Report& r) { return r.peak_l1_bytes(); }, FormatBytes},
    {"peak DRAM", [](const Report& r) { return r.peak_dram_bytes(); }, FormatBytes},
    {"kernels", [](const Report& r) -> double { return r.kernels_size(); }, FormatCount},
    {"on the host", [](const Report& r) -> double { return r.host_instructions_size(); },
     FormatCount},
    {"liberties", [](const Report& r) -> double { return r.liberties_size(); }, FormatCount},
};

void AppendSide(absl::string_view label, const Report& report, const Report& other,
                std::string& text) {
  absl::StrAppendFormat(&text, "%-8s%s", label, Title(report));
  for (const std::string& flag : report.flags()) {
    if (std::ranges::count(other.flags(), flag) == 0) absl::StrAppend(&text, " ", flag);
  }
  absl::StrAppendFormat(&text, "\n%-8s%s\n", "", VerdictOf(report));
  if (const std::string caveats = CaveatsOfTime(report); !caveats.empty())
    absl::StrAppendFormat(&text, "%-8sits time is %s\n", "", caveats);
}

void AppendTotals(const Report& before, const Report& after, std::string& text) {
  constexpr absl::string_view kRow = "  %-13s%11s %11s %9s\n";
  absl::StrAppendFormat(&text, kRow, "simulated", "before", "after", "change");
  for (const auto& [name, of, format] : kTotals) {
    const double old = of(before);
    const double now = of(after);
    if (old == 0 && now == 0) continue;
    absl::StrAppendFormat(&text, kRow, name, format(old), format(now),
                          std::isnan(old + now) ? ""
                          : old == now          ? "same"
                          : old == 0            ? "new"
                                     : absl::StrFormat("%+.1f%%", 100 * (now / old - 1)));
  }
}

// Of like kernels that changed alike.
struct Change {
  double size() const { return std::abs(after_seconds - before_seconds); }

  std::string name;
  std::string what;
  int kernels = 0;
  double before_seconds = 0;
  double after_seconds = 0;
};

std::vector<Change> LargestFirst(const Report& before, const Report& after) {
  std::map<std::tuple<std::string, std::string, bool>, Change> groups;
  for (const KernelPair& pair : PairKernels(before, after)) {
    const double old = SecondsOf(before, pair.before);
    const double now = SecondsOf(after, pair.after);
    // Both are shares of a total, and so may differ by rounding alone.
    if (std::abs(now - old) <= 1e-9 * old) continue;
    const Report::Kernel& kernel =
        pair.after.empty() ? before.kernels(pair.before[0]) : after.kernels(pair.after[0]);
    Change& change = groups[{kernel.operation().empty() ? kernel.name() : kernel.operation(),
                             pair.what, now > old}];
    if (change.kernels++ == 0) change.name = kernel.name();
    change.what = pair.what;
    change.before_seconds += old;
    change.after_seconds += now;
  }
  std::vector<Change> changes;
  for (Change& change : groups | std::views::values) {
    if (change.kernels > 1) absl::StrAppend(&change.name, " and ", change.kernels - 1, " like it");
    changes.push_back(std::move(change));
  }
  std::ranges::stable_sort(changes, std::greater(), &Change::size);
  return changes;
}

void AppendChanges(std::vector<Change> changes, std::string& text) {
  if (changes.empty()) {
    text += "No kernel's time changed.\n";
    return;
  }
  absl::StrAppendFormat(&text, "Largest changes, of %d:\n", changes.size());
  changes.resize(std::min<size_t>(changes.size(), kShown));
  int width = 0;
  for (const Change& change : changes) width = std::max<int>(width, change.name.size());
  for (const Change& change : changes) {
    const char* sign = change.after_seconds > change.before_seconds ? "+" : "-";
    const std::string line = absl::StrFormat(
        "  %-*s %9s  %8s to %-8s  %s", width, change.name, sign + FormatSeconds(change.size()),
        FormatSeconds(change.before_seconds), FormatSeconds(change.after_seconds), change.what);
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
}

}  // namespace

std::string SummarizeChanges(const Report& before, const Report& after) {
  const Report old = WithPrintableText(before);
  const Report now = WithPrintableText(after);
  std::string text;
  AppendSide("Before:", old, now, text);
  AppendSide("After:", now, old, text);
  // The figures of a run that ended early would pass for a change.
  if (old.has_failure() || now.has_failure()) return text;
  AppendTotals(old, now, text);
  AppendChanges(LargestFirst(old, now), text);
  return text;
}

}  // namespace tilewright
