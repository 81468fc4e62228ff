// The rows of noc_traces.csv. A program cannot read the time, so each core's compute program acts
// as its clock: it pushes a page whenever the trace says that the reader or the writer may go on.

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "backends/tensix/calibration/experiment.h"
#include "backends/tensix/device/costs.h"
#include "backends/tensix/kernel/program_builder.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

using enum Op;

constexpr int64_t kMaxSteps = 1 << 16;
constexpr int64_t kTickPages = 256;

struct TraceStep {
  Node source;
  double time = 0;
  bool then_barrier = false;
};

struct Issuer {
  int64_t bytes = 0;
  std::vector<TraceStep> steps;
};

// By the core's y and x, and then by NoC.
using Issuers = std::map<std::pair<int32_t, int32_t>, std::array<Issuer, 2>>;

// Words such as "5-11", "1-1*4" and "barrier".
std::vector<TraceStep> ReadSequence(Row& row, const NocConstants& noc) {
  using Halves = std::pair<absl::string_view, absl::string_view>;
  std::vector<TraceStep> steps;
  for (const absl::string_view word :
       absl::StrSplit(row.Text("sequence"), ' ', absl::SkipEmpty())) {
    const auto [what, times] = Halves(absl::StrSplit(word, absl::MaxSplits('*', 1)));
    if (what == "barrier") {
      if (!steps.empty()) steps.back().then_barrier = true;
      continue;
    }
    const auto [x, y] = Halves(absl::StrSplit(what, absl::MaxSplits('-', 1)));
    Node node;
    int64_t count = 1;
    if (!absl::SimpleAtoi(x, &node.x) || !absl::SimpleAtoi(y, &node.y) ||
        (!times.empty() && !absl::SimpleAtoi(times, &count)) || node.x >= noc.size_x ||
        node.y < 0 || node.y >= noc.size_y || count < 1 || count > kMaxSteps - std::ssize(steps)) {
      row.Refuse("sequence",
                 absl::StrCat("write '", word,
                              "' as X-Y or X-Y*COUNT for a node of the NoC, or as barrier"));
      break;
    }
    steps.insert(steps.end(), count, {node});
  }
  return steps;
}

absl::Status ReadIssuer(Row& row, const Device& device, Issuers& issuers) {
  const auto x = static_cast<int32_t>(row.Integer("x", 0, device.noc.size_x - 1));
  const auto y = static_cast<int32_t>(row.Integer("y", 0, device.noc.size_y - 1));
  Issuer& issuer = issuers[{y, x}][row.Integer("noc", 0, 1)];
  if (!issuer.steps.empty()) row.Refuse("noc", "a core has one issuer on each NoC");
  issuer.bytes = row.Integer("bytes_each", 1, FreeL1Bytes(device) / 2);
  issuer.steps = ReadSequence(row, device.noc);
  const int64_t reads = std::ssize(issuer.steps);
  if (row.Integer("reads", 1, kMaxSteps) != reads)
    row.Refuse("reads", absl::StrCat("the sequence has ", reads));
  const double first = row.Number("first_issue_cycle", 0, 1e8);
  const double last = row.Number("last_issue_cycle", first, 1e8);
  for (int64_t i = 0; i < reads; ++i)
    issuer.steps[i].time = first + (last - first) * i / std::max<int64_t>(reads - 1, 1);
  return row.status();
}

template <typename T>
int32_t IndexOf(const std::vector<T>& list, T value) {
  return static_cast<int32_t>(std::ranges::find(list, value) - list.begin());
}

// The traced chip was harvested in its own way, so the grid is whatever the trace names.
void FitGrid(const Issuers& issuers, Device& device) {
  std::set<int32_t> columns;
  std::set<int32_t> rows;
  for (const auto& [position, pair] : issuers) {
    rows.insert(position.first);
    columns.insert(position.second);
    for (const Issuer& issuer : pair) {
      for (const TraceStep& step : issuer.steps) {
        if (IndexOf(device.dram.nodes, step.source) < device.dram_banks) continue;
        columns.insert(step.source.x);
        rows.insert(step.source.y);
      }
    }
  }
  device.columns.assign(columns.begin(), columns.end());
  device.rows.assign(rows.begin(), rows.end());
  device.grid_x = std::ssize(columns);
  device.grid_y = std::ssize(rows);
}

// The arguments begin with where each of three lists starts and ends: the steps of the two issuers,
// and the ticks of the clock.
constexpr int64_t kClockList = 2;
constexpr int64_t kStepArguments = 4;  // x, or -1 for DRAM; y or the bank; bytes; then a barrier.
constexpr int64_t kTickArguments = 2;  // Turns of an empty loop; the issuer.

Program IssuerProgram(const Device& device, int64_t noc) {
  ProgramBuilder code;
  const int64_t address = FreeL1Address(device);
  code.For(code.RuntimeArgument(noc), code.RuntimeArgument(noc + 1), kStepArguments, [&](Int step) {
    const auto argument = [&](int64_t offset) {
      return code.EmitWithResult(kArgument, {step + offset});
    };
    const Int x = argument(0);
    const Int y = argument(1);
    const Int bytes = argument(2);
    code.Emit(kWaitFront, {noc, 1});
    code.If(
        x < 0, [&] { code.Emit(kReadDram, {y, 0, address, bytes}); },
        [&] { code.Emit(kReadCore, {x, y, address, address, bytes}); });
    code.Emit(kPopFront, {noc, 1});
    code.If(argument(3), [&] { code.Emit(kReadBarrier); });
  });
  code.Emit(kReadBarrier);
  return std::move(code).Finish();
}

Program ClockProgram() {
  ProgramBuilder code;
  const auto wait_and_push = [&](Int tick) {
    // The unused statement keeps the builder from dropping the loop, and is dropped itself.
    code.For(code.EmitWithResult(kArgument, {tick}),
             [&](Int turn) { code.EmitWithResult(kMove, {turn}); });
    const Int issuer = code.EmitWithResult(kArgument, {tick + 1});
    code.Emit(kReserveBack, {issuer, 1});
    code.Emit(kPushBack, {issuer, 1});
  };
  code.For(code.RuntimeArgument(kClockList), code.RuntimeArgument(kClockList + 1), kTickArguments,
           wait_and_push);
  return std::move(code).Finish();
}

std::vector<int64_t> Arguments(const Device& device, const Program& clock,
                               const std::array<Issuer, 2>& pair) {
  std::vector<int64_t> arguments(kClockList + 2);
  std::vector<std::pair<double, int64_t>> ticks;
  for (int64_t noc = 0; noc < 2; ++noc) {
    arguments[noc] = std::ssize(arguments);
    for (const auto& [source, time, then_barrier] : pair[noc].steps) {
      const int32_t bank = IndexOf(device.dram.nodes, source);
      const bool is_bank = bank < device.dram_banks;
      arguments.insert(arguments.end(), {is_bank ? -1 : IndexOf(device.columns, source.x),
                                         is_bank ? bank : IndexOf(device.rows, source.y),
                                         pair[noc].bytes, then_barrier});
      ticks.emplace_back(time, noc);
    }
  }
  std::ranges::sort(ticks);
  arguments[kClockList] = std::ssize(arguments);
  // The first three statements run once. The empty loop's end runs only with its turns.
  const double turn = ScalarCycles(device, {kEnd});
  double now = 0;
  double tick = -turn;
  for (int i = 0; const Statement& statement : clock.statements)
    (i++ < 3 ? now : tick) += ScalarCycles(device, statement);
  for (const auto& [time, noc] : ticks) {
    const int64_t turns = std::max<int64_t>(std::llround((time - now - tick) / turn), 0);
    now += tick + turns * turn;
    arguments.insert(arguments.end(), {turns, noc});
  }
  arguments[kClockList + 1] = std::ssize(arguments);
  return arguments;
}

}  // namespace

absl::StatusOr<Outcome> RunTraceRow(Row& row, Bench& bench) {
  Device& device = bench.device;
  Issuers issuers;
  int64_t reads = 0;
  for (const Table::Record& record : bench.issuers->records) {
    Row issuer(*bench.issuers, record);
    if (issuer.Text("trace") != row.Text("trace")) continue;
    RETURN_IF_ERROR(ReadIssuer(issuer, device, issuers));
    reads += issuer.Integer("reads", 1, kMaxSteps);
  }
  if (issuers.empty()) row.Refuse("trace", absl::StrCat("add its rows to ", bench.issuers->place));
  if (row.Integer("reads", 1, 1 << 30, reads) != reads)
    row.Refuse("reads", absl::StrCat(bench.issuers->place, " has ", reads, " for this trace"));
  const double measured = ReadMeasurement(row, "cycles");
  RETURN_IF_ERROR(row.status());

  FitGrid(issuers, device);
  // The arguments stand for code that knew its own addresses.
  device.max_runtime_arguments = 16 * kMaxSteps;
  Experiment experiment;
  Kernel& kernel = experiment.kernel;
  for (const char* name : {"reader_ticks", "writer_ticks"})
    experiment.AddBuffer(device, name, DataFormat::kBfp4, kTickPages);
  kernel.jobs[0].reader = IssuerProgram(device, Duty().reader_noc);
  kernel.jobs[0].writer = IssuerProgram(device, Duty().writer_noc);
  kernel.jobs[0].compute = ClockProgram();
  for (const auto& [position, pair] : issuers) {
    experiment.AddCore(
        {IndexOf(device.columns, position.second), IndexOf(device.rows, position.first)},
        Arguments(device, kernel.jobs[0].compute, pair));
  }
  ASSIGN_OR_RETURN(const double cycles, experiment.CyclesWithoutLaunch(device));
  return Outcome{measured, cycles};
}

}  // namespace tilewright::tensix
