#include "backends/views/summary.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "backends/report.h"
#include "backends/views/advice.h"
#include "backends/views/wording.h"
#include "xla/host_memory.h"

namespace tilewright {
namespace {

constexpr int kShown = 5;

void AppendRow(std::string& text, absl::string_view label, absl::string_view value) {
  absl::StrAppendFormat(&text, "  %-13s%s\n", label, value);
}

// The first few of `items`, if there are any.
void AppendList(std::string& text, absl::string_view label, const std::vector<std::string>& items) {
  if (items.empty()) return;
  const int64_t more = std::max<int64_t>(std::ssize(items) - kShown, 0);
  AppendRow(text, label,
            absl::StrCat(absl::StrJoin(items.begin(), items.end() - more, ", "),
                         more > 0 ? absl::StrCat(" and ", more, " more") : ""));
}

std::vector<const Report::Kernel*> SlowestFirst(const Report& report) {
  std::vector<const Report::Kernel*> kernels;
  for (const Report::Kernel& kernel : report.kernels()) kernels.push_back(&kernel);
  std::ranges::stable_sort(kernels, std::greater(), &Report::Kernel::cycles);
  return kernels;
}

std::vector<std::string> KernelsWith(const Report& report, bool (Report::Kernel::*mark)() const) {
  std::vector<std::string> names;
  for (const Report::Kernel* kernel : SlowestFirst(report)) {
    if ((kernel->*mark)()) names.push_back(kernel->name());
  }
  return names;
}

void AppendLiberties(const Report& report, std::string& text) {
  std::map<std::string, std::vector<std::string>> places;
  for (const Report::Liberty& liberty : report.liberties())
    places[liberty.what()].push_back(liberty.place());
  if (places.empty()) return;
  std::vector<std::string> items;
  items.reserve(places.size());
  for (const auto& [what, names] : places) {
    items.push_back(absl::StrCat(
        what, " in ", names.size() == 1 ? names[0] : absl::StrCat(names.size(), " places")));
  }
  AppendRow(text, "liberties", absl::StrJoin(items, ", "));
  const Report::Comparison& comparison = report.comparison();
  if (comparison.allowance() == 0) return;
  AppendRow(text, "",
            absl::StrFormat("the error above includes theirs, and the bound allows %.2g for it",
                            comparison.allowance()));
  if (comparison.verdict() == "mismatch")
    AppendRow(text, "", "this module may amplify their error: run it without them to be sure");
}

std::string Describe(const Report::Hazard& hazard) {
  return absl::StrCat("in ", hazard.kernel(), ", ", hazard.explanation());
}

void AppendLayoutChanges(const Report& report, std::string& text) {
  std::vector<const Report::LayoutChange*> changes;
  for (const Report::LayoutChange& change : report.layout_changes()) changes.push_back(&change);
  if (changes.empty()) return;
  absl::StrAppendFormat(&text, "Layout changes, of %d:\n", changes.size());
  std::ranges::stable_sort(changes, std::greater(), &Report::LayoutChange::cycles);
  for (const Report::LayoutChange* change : changes | std::views::take(kShown)) {
    absl::StrAppendFormat(&text, "  %s to %s, %s %s (%.0f cycles)%s\n", change->from(),
                          change->to(), change->fused() ? "within" : "by", change->kernel(),
                          change->cycles(),
                          change->transpose().empty() ? "" : ", for %" + change->transpose());
  }
}

void AppendSlowestKernels(const Report& report, std::string& text) {
  std::vector<const Report::Kernel*> kernels = SlowestFirst(report);
  kernels.resize(std::min(report.kernels_size(), kShown));
  if (kernels.empty()) return;
  int width = 0;
  int limit_width = 0;
  for (const Report::Kernel* kernel : kernels) {
    width = std::max<int>(width, kernel->name().size());
    limit_width = std::max<int>(limit_width, kernel->limit().size());
  }
  absl::StrAppendFormat(&text, "Slowest kernels, of %d:\n", report.kernels_size());
  const double all_cycles = TimedCycles(report);
  for (const Report::Kernel* kernel : kernels) {
    const double share = all_cycles > 0 ? kernel->cycles() / all_cycles : 0;
    const std::string line = absl::StrFormat(
        "  %-*s %5.1f%% %10.0f cycles %4d %-5s  %-*s %3.0f%% busy  %s", width, kernel->name(),
        100 * share, kernel->cycles(), kernel->cores(), kernel->cores() == 1 ? "core" : "cores",
        limit_width, kernel->limit(), 100 * kernel->limit_share(), kernel->source());
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
}

void AppendLosses(const Report& report, std::string& text) {
  constexpr int kShownLosses = 3;
  absl::string_view heading = "Largest losses against the roofline:\n";
  for (const Report::Loss& loss : report.losses() | std::views::take(kShownLosses)) {
    if (!(loss.cycles() > 0)) break;
    absl::StrAppend(&text, std::exchange(heading, ""));
    const Report::Kernel& kernel = report.kernels(loss.kernels(0));
    const int others = loss.kernels_size() - 1;
    absl::StrAppendFormat(&text, "  %4.1f%%  %s, in %s%s, at %s\n",
                          100 * loss.cycles() / TimedCycles(report), loss.cause(), kernel.name(),
                          others > 0 ? absl::StrCat(" and ", others, " like it") : "",
                          kernel.python_line().empty() ? kernel.source() : kernel.python_line());
    absl::StrAppend(&text, "         ", loss.explanation(), "\n");
  }
}

std::string TimeOf(const Report& report) {
  const std::string caveats = CaveatsOfTime(report);
  return absl::StrCat(
      report.total() == kUnknown
          ? "no total, since data decides how often a loop runs"
          : absl::StrFormat("%s simulated, %.0f cycles", FormatSeconds(report.device_seconds()),
                            report.cycles()),
      caveats.empty() ? "" : ", ", caveats);
}

std::string Describe(const Report::Loop& loop) {
  const std::string each = FormatSeconds(loop.iteration_seconds());
  if (loop.count() == kUnknown)
    return absl::StrCat(loop.name(), " takes ", each,
                        " for each iteration, and its count is unknown");
  return absl::StrFormat(
      "%s runs %s%.0f %s%s%s", loop.name(), loop.count() == kAtMost ? "at most " : "",
      loop.iterations(), loop.iterations() == 1 ? "time" : "times",
      loop.entries() > 1 ? " in all" : "", loop.iterations() > 0 ? ", at " + each + " each" : "");
}

std::string Describe(const Report::Choice& choice) {
  const std::string times =
      absl::StrJoin(choice.branch_seconds(), " or ",
                    [](std::string* out, double seconds) { *out += FormatSeconds(seconds); });
  return absl::StrCat(choice.name(), " takes ", times, ", and the slowest counts");
}

std::string Describe(const Report::Program& program) {
  return absl::StrFormat("%s takes %s in %.0f %s", program.module(),
                         FormatSeconds(program.device_seconds()), program.runs(),
                         program.runs() == 1 ? "run" : "runs");
}

// A row for each of the first few.
template <typename Item>
void AppendRows(std::string& text, absl::string_view label, const std::vector<Item>& items) {
  for (const Item& item : items | std::views::take(kShown))
    AppendRow(text, std::exchange(label, ""), Describe(item));
  if (items.size() > kShown)
    AppendRow(text, "", absl::StrCat("and ", items.size() - kShown, " more"));
}

void AppendControlFlow(const Report& report, std::string& text) {
  std::vector<Report::Loop> loops(report.loops().begin(), report.loops().end());
  std::ranges::stable_sort(loops, std::greater(), [](const Report::Loop& loop) {
    return std::pair(loop.count() != kExact, loop.iterations() * loop.iteration_seconds());
  });
  AppendRows(text, "loops", loops);
  AppendRows(text, "branches",
             std::vector<Report::Choice>(report.choices().begin(), report.choices().end()));
}

// The first part is the kernels.
void AppendTotalTime(const Report& report, std::string& text) {
  std::vector<std::string> parts;
  for (const Report::TimePart& part : report.time_parts() | std::views::drop(1)) {
    if (part.seconds() > 0) parts.push_back(part.name() + " " + FormatSeconds(part.seconds()));
  }
  if (parts.empty()) return;
  AppendRow(text, "total time",
            absl::StrCat(FormatSeconds(report.total_seconds()), " simulated, with floors for ",
                         absl::StrJoin(parts, ", ")));
}

void AppendMeshRows(const Report& report, std::string& text) {
  if (report.chips() <= 1) return;
  AppendRow(text, "each chip", absl::StrCat(FormatBytes(report.peak_dram_bytes()), " of DRAM"));
  if (report.collectives().empty()) return;
  double launches = 0;
  double cycles = 0;
  double saved_cycles = 0;
  for (const Report::Collective& collective : report.collectives()) {
    saved_cycles += collective.saved_cycles();
    launches += collective.launches();
    cycles += collective.cycles();
  }
  AppendRow(text, "collectives",
            absl::StrFormat(
                "%s in %.0f %s, which move %s", FormatSeconds(cycles / report.chip().clock_hz()),
                launches, launches == 1 ? "call" : "calls", FormatBytes(report.ethernet_bytes())));
  if (saved_cycles > 0) {
    AppendRow(text, "overlap",
              absl::StrCat("running them beside products has saved ",
                           FormatSeconds(saved_cycles / report.chip().clock_hz())));
  }
  if (report.links().empty()) return;
  const Report::Link& link =
      *std::ranges::max_element(report.links(), {}, &Report::Link::busy_seconds);
  AppendRow(text, "busiest link",
            absl::StrFormat("chip %d to %d, for %s", link.from(), link.to(),
                            FormatSeconds(link.busy_seconds())));
}

// Arguments that are alike share a line.
void AppendChosenShardings(const Report::ChosenShardings& chosen, std::string& text) {
  using Argument = Report::ChosenShardings::Argument;
  if (chosen.mesh().empty()) return;
  absl::StrAppend(&text, "Chosen shardings, on ", chosen.mesh(), ":\n");
  std::vector<std::pair<const Argument*, int>> kinds;
  for (const Argument& argument : chosen.arguments()) {
    const auto alike = std::ranges::find_if(kinds, [&](const auto& kind) {
      return kind.first->shape() == argument.shape() && kind.first->spec() == argument.spec();
    });
    ++(alike == kinds.end() ? kinds.emplace_back(&argument, 0) : *alike).second;
  }
  int whole = 0;
  for (const auto& [first, count] : kinds) {
    if (first->spec() == "P()") {
      whole += count;
      continue;
    }
    absl::StrAppendFormat(&text, "  %-22s  %-22s  %s%s\n", first->spec(), first->shape(),
                          first->name(),
                          count > 1 ? absl::StrCat(" and ", count - 1, " like it") : "");
  }
  if (whole > 0) absl::StrAppendFormat(&text, "  %-22s  the other %d\n", "P()", whole);
}

void AppendDeviceRows(const Report& report, std::string& text) {
  AppendRow(text, "device time", TimeOf(report));
  AppendRows(text, "programs", std::vector(report.programs().begin(), report.programs().end()));
  AppendControlFlow(report, text);
  AppendMeshRows(report, text);
  if (report.device_seconds() > 0 && report.roofline_seconds() > 0) {
    AppendRow(
        text, "roofline",
        absl::StrFormat("%s, which is %.1f%% of that", FormatSeconds(report.roofline_seconds()),
                        100 * report.roofline_seconds() / report.device_seconds()));
  }
  AppendTotalTime(report, text);
  AppendRow(text, "peak L1", absl::StrCat(FormatBytes(report.peak_l1_bytes()), " on one core"));
  AppendList(text, "on the host",
             {report.host_instructions().begin(), report.host_instructions().end()});
  AppendList(text, "scalar code", KernelsWith(report, &Report::Kernel::scalar_code));
  AppendList(text, "assumed data", KernelsWith(report, &Report::Kernel::assumed_data));
}

}  // namespace

std::string Summarize(const Report& raw_report) {
  const Report report = WithPrintableText(raw_report);
  const bool is_simulated = !report.device().empty();
  std::string text = absl::StrCat(Title(report), "\n");
  AppendRow(text, "verdict", VerdictOf(report));
  AppendRows(text, "hazards", std::vector(report.hazards().begin(), report.hazards().end()));
  AppendLiberties(report, text);
  if (is_simulated) AppendDeviceRows(report, text);
  AppendRow(text, "host time",
            absl::StrCat(FormatSeconds(report.compile_seconds()), " to compile, ",
                         FormatSeconds(report.simulate_seconds()),
                         is_simulated ? " to simulate" : " to run"));
  AppendChosenShardings(report.chosen_shardings(), text);
  AppendSlowestKernels(report, text);
  AppendLayoutChanges(report, text);
  AppendLosses(report, text);
  text += SummarizeAdvice(raw_report);
  return text;
}

}  // namespace tilewright
