#include "backends/tensix/runtime/trace_file.h"

#include <cmath>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "xla/printable.h"

namespace tilewright::tensix {
namespace {

constexpr size_t kLongestText = 512;
constexpr int kLaunchProcess = 1;
constexpr int kThreadNumbersPerProcess = 10;

// In the order in which data passes them.
constexpr std::pair<Unit, absl::string_view> kThreads[] = {
    {Unit::kReader, "reader"},      {Unit::kUnpack, "compute: unpack"},
    {Unit::kMath, "compute: math"}, {Unit::kPack, "compute: pack"},
    {Unit::kWriter, "writer"},
};

struct Slice {
  enum class Kind : uint8_t { kBusy, kStall, kTotals };

  Core core;
  Unit unit;
  Kind kind;
  Stall cause;
  double begin;
  double end;
};
using SliceSink = absl::FunctionRef<void(const Slice&)>;

void SliceThread(const CoreProfile& core, Unit unit, absl::Span<const Interval> intervals,
                 SliceSink sink) {
  constexpr double kLeastCycles = 0.5;
  UnitCycles left = core.units[static_cast<int>(unit)];
  double time = core.start;
  for (const Interval& interval : intervals) {
    if (interval.unit != unit) continue;
    const double cycles = interval.end - interval.begin;
    (interval.stalled ? left.stalled[static_cast<int>(interval.cause)] : left.busy) -= cycles;
    sink({core.core, unit, interval.stalled ? Slice::Kind::kStall : Slice::Kind::kBusy,
          interval.cause, interval.begin, interval.end});
    time = interval.end;
  }
  std::vector<Slice> totals;
  const auto add = [&](Slice::Kind kind, Stall cause, double cycles) {
    if (cycles < kLeastCycles) return;
    totals.push_back({core.core, unit, kind, cause, time, time + cycles});
    time += cycles;
  };
  add(Slice::Kind::kBusy, {}, left.busy);
  for (int cause = 0; cause < kStallCount; ++cause)
    add(Slice::Kind::kStall, static_cast<Stall>(cause), left.stalled[cause]);
  if (totals.empty()) return;
  sink({core.core, unit, Slice::Kind::kTotals, {}, totals.front().begin, time});
  for (const Slice& slice : totals) sink(slice);
}

void SliceCores(const KernelProfile& profile, SliceSink sink) {
  absl::Span<const Interval> rest = profile.intervals;
  for (const CoreProfile& core : profile.cores) {
    size_t count = 0;
    while (count < rest.size() && rest[count].core == core.core) ++count;
    for (const auto& [unit, name] : kThreads) SliceThread(core, unit, rest.first(count), sink);
    rest.remove_prefix(count);
  }
}

std::string Microseconds(int64_t nanoseconds) {
  return absl::StrCat(nanoseconds / 1000, ".", absl::Dec(nanoseconds % 1000, absl::kZeroPad3));
}

std::string Quoted(absl::string_view text) { return JsonString(text.substr(0, kLongestText)); }

}  // namespace

int64_t CoreSliceCount(const KernelProfile& profile) {
  int64_t count = 0;
  SliceCores(profile, [&](const Slice&) { ++count; });
  return count;
}

TraceFile::TraceFile(const Device& device) : device_(device) {
  NameProcess(kLaunchProcess, absl::StrCat(device.name, ", simulated"));
  NameTrack({kLaunchProcess, kLaunchProcess}, "kernels");
}

void TraceFile::AddLaunch(absl::string_view name, const Site* site, int64_t begin, int64_t cycles) {
  std::string arguments = absl::StrCat(R"(,"args":{"cycles":)", cycles);
  if (site != nullptr) {
    absl::StrAppend(&arguments, R"(,"op_name":)", Quoted(site->op_name), R"(,"source":)",
                    Quoted(site->source));
  }
  AddSlice({kLaunchProcess, kLaunchProcess}, site != nullptr ? "kernel" : "omitted", name,
           static_cast<double>(begin), static_cast<double>(begin + cycles), arguments + "}");
}

void TraceFile::AddCores(const KernelProfile& profile, int64_t begin) {
  const auto offset = static_cast<double>(begin);
  SliceCores(profile, [&](const Slice& slice) {
    const auto add = [&](absl::string_view category, absl::string_view name) {
      AddSlice(TrackOf(slice.core, slice.unit), category, name, offset + slice.begin,
               offset + slice.end);
    };
    if (slice.kind == Slice::Kind::kBusy) add("busy", "busy");
    if (slice.kind == Slice::Kind::kStall) add("stall", absl::StrCat("stall: ", Name(slice.cause)));
    if (slice.kind == Slice::Kind::kTotals) add("totals", "totals, not in order");
  });
}

std::string TraceFile::Finish() && {
  events_.resize(events_.rfind(','));
  return absl::StrCat(R"({"displayTimeUnit":"ns","traceEvents":[)", "\n", events_, "\n]}\n");
}

TraceFile::Track TraceFile::TrackOf(Core core, Unit unit) {
  const int process = kLaunchProcess + 1 + core.y * device_.grid_x + core.x;
  const bool is_new = named_processes_.insert(process).second;
  if (is_new) NameProcess(process, absl::StrCat("core (", core.x, ",", core.y, ")"));
  Track found;
  // Viewers want threads to be numbered apart from every other process's, and order them so.
  for (int thread = 1'000'000 + process * kThreadNumbersPerProcess;
       const auto& [each, name] : kThreads) {
    if (is_new) NameTrack({process, thread}, name);
    if (each == unit) found = {process, thread};
    ++thread;
  }
  return found;
}

void TraceFile::NameProcess(int process, absl::string_view name) {
  absl::StrAppend(&events_, R"({"ph":"M","name":"process_name","pid":)", process,
                  R"(,"args":{"name":)", Quoted(name), "}},\n");
}

void TraceFile::NameTrack(Track track, absl::string_view name) {
  absl::StrAppend(&events_, R"({"ph":"M","name":"thread_name","pid":)", track.process, R"(,"tid":)",
                  track.thread, R"(,"args":{"name":)", Quoted(name), "}},\n");
}

// Both ends are rounded to Perfetto's nanoseconds, so that neighbours cannot overlap.
void TraceFile::AddSlice(Track track, absl::string_view category, absl::string_view name,
                         double begin, double end, absl::string_view arguments) {
  const auto nanoseconds = [&](double cycles) -> int64_t {
    return std::llround(cycles * (1e9 / device_.clock_hz));
  };
  const int64_t start = nanoseconds(begin);
  const int64_t duration = nanoseconds(end) - start;
  if (duration <= 0) return;
  absl::StrAppend(&events_, R"({"ph":"X","pid":)", track.process, R"(,"tid":)", track.thread,
                  R"(,"ts":)", Microseconds(start), R"(,"dur":)", Microseconds(duration),
                  R"(,"cat":")", category, R"(","name":)", Quoted(name), arguments, "},\n");
}

}  // namespace tilewright::tensix
