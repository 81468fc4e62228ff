#include "backends/compile_report.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "backends/report.pb.h"
#include "flags/option_table.h"
#include "passes/pass_statistics.h"

namespace tilewright {
namespace {

template <typename Entry>
Entry& EntryNamed(const std::string& name, google::protobuf::RepeatedPtrField<Entry>& entries) {
  for (Entry& entry : entries) {
    if (entry.name() == name) return entry;
  }
  Entry& added = *entries.Add();
  added.set_name(name);
  return added;
}

void Add(const Rewriter::Counts& counts,
         google::protobuf::RepeatedPtrField<Report::Pass::Count>& totals) {
  for (const auto& [name, count] : counts) {
    Report::Pass::Count& total = EntryNamed(name, totals);
    total.set_count(total.count() + static_cast<double>(count));
  }
  const auto is_zero = [](const Report::Pass::Count& total) { return total.count() == 0; };
  totals.erase(std::remove_if(totals.begin(), totals.end(), is_zero), totals.end());
}

}  // namespace

void ReportFlags(const Options& options, Report& report) {
  report.clear_flags();
  for (const OptionInfo* option : ChangedOptions(options)) {
    if (option->group == OptionInfo::Group::kDevice || option->group == OptionInfo::Group::kPasses)
      report.add_flags(absl::StrCat("--", option->name, "=", option->print(options)));
  }
}

void ReportPasses(const PassStatistics& statistics, Report& report) {
  report.clear_passes();
  if (statistics.runs.empty()) return;
  report.set_instructions_read(static_cast<double>(statistics.runs.front().instructions_before));
  for (const PassRun& run : statistics.runs) {
    Report::Pass& pass = EntryNamed(run.pass, *report.mutable_passes());
    pass.set_runs(pass.runs() + 1);
    pass.set_changing_runs(pass.changing_runs() + (run.changed ? 1 : 0));
    pass.set_seconds(pass.seconds() + run.seconds);
    Add(run.opcodes, *pass.mutable_opcodes());
    Add(run.rewrites, *pass.mutable_rewrites());
  }
}

}  // namespace tilewright
