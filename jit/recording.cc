#include "jit/recording.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "backends/report_sum.h"
#include "xla/status.h"

namespace tilewright {
namespace {

struct Runs {
  Program program;
  Report sum;
  int64_t count = 1;
};

struct Gathered {
  std::vector<Runs> programs;  // In the order in which they first ran.
  Report between_runs;
};

Report AddUp(Gathered gathered, absl::string_view name) {
  Report sum;
  sum.set_format_version(kReportFormatVersion);
  sum.set_module(std::string(name));
  sum.set_total(kExact);
  // A program is compiled once for each signature, so several may have one name.
  std::map<std::string, int> seen;
  double most_cycles = -1;
  for (Runs& runs : gathered.programs) {
    const int earlier = seen[runs.program.name()]++;
    Report::Program& entry = *sum.add_programs();
    entry.set_module(earlier == 0 ? runs.program.name()
                                  : absl::StrCat(runs.program.name(), ".", earlier));
    entry.set_runs(static_cast<double>(runs.count));
    entry.set_device_seconds(
        runs.sum.device().empty() ? 0 : TimedCycles(runs.sum) / runs.sum.chip().clock_hz());
    if (TimedCycles(runs.sum) > most_cycles) {
      most_cycles = TimedCycles(runs.sum);
      sum.set_platform(runs.sum.platform());
      sum.set_device(runs.sum.device());
      sum.set_roofline_limit(runs.sum.roofline_limit());
      *sum.mutable_chip() = runs.sum.chip();
    }
    AddProgram(sum, std::move(runs.sum), entry.module() + "/");
  }
  std::ranges::stable_sort(*sum.mutable_programs(), std::greater(),
                           &Report::Program::device_seconds);
  if (sum.time_parts().empty()) sum.add_time_parts()->set_name("kernels");
  for (const Report::TimePart& part : gathered.between_runs.time_parts()) AddTimePart(sum, part);
  sum.set_peak_dram_bytes(std::max(sum.peak_dram_bytes(), gathered.between_runs.peak_dram_bytes()));
  return sum;
}

}  // namespace

struct Recording::State {
  Gathered Copy() {
    const std::lock_guard lock(mutex);
    return gathered;
  }

  std::mutex mutex;
  Gathered gathered;
};

Recording::Recording() : state_(std::make_shared<State>()) {}

void Recording::Add(const Program& program, const Report& run) const {
  const std::lock_guard lock(state_->mutex);
  std::vector<Runs>& programs = state_->gathered.programs;
  const auto known = std::ranges::find(programs, program, &Runs::program);
  if (known == programs.end()) return programs.push_back({program, run});
  AddRun(known->sum, run);
  ++known->count;
}

void Recording::Add(const Report::TimePart& transfer) const {
  const std::lock_guard lock(state_->mutex);
  AddTimePart(state_->gathered.between_runs, transfer);
}

void Recording::NotePeak(int64_t dram_bytes) const {
  const std::lock_guard lock(state_->mutex);
  Report& report = state_->gathered.between_runs;
  report.set_peak_dram_bytes(std::max(report.peak_dram_bytes(), static_cast<double>(dram_bytes)));
}

Report Recording::Sum(absl::string_view name) const { return AddUp(state_->Copy(), name); }

absl::StatusOr<Report> Recording::Explain(absl::string_view name, const Watch& watch) const {
  Gathered gathered = state_->Copy();
  for (Runs& runs : gathered.programs) RETURN_IF_ERROR(runs.program.Explain(runs.sum, watch));
  return AddUp(std::move(gathered), name);
}

}  // namespace tilewright
