// The rows of noc.csv and dram.csv.

#include <algorithm>
#include <random>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "backends/tensix/calibration/experiment.h"
#include "backends/tensix/kernel/program_builder.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

using enum Op;

// A random pairing of cores with banks is a matter of luck, so the mean of several is taken.
constexpr int kPairings = 8;

struct Pattern {
  Op op;
  bool has_many_peers = false;
  bool all_issue = false;
};

// The far corner.
Core ReadRectangle(Row& row, const Device& device) {
  if (row.Text("rectangle") == "whole grid") return {device.grid_x - 1, device.grid_y - 1};
  const std::pair<absl::string_view, absl::string_view> sides =
      absl::StrSplit(row.Text("rectangle"), absl::MaxSplits('x', 1));
  Core size;
  if (!absl::SimpleAtoi(sides.first, &size.x) || !absl::SimpleAtoi(sides.second, &size.y) ||
      size.x < 1 || size.x > device.grid_x || size.y < 1 || size.y > device.grid_y) {
    row.Refuse("rectangle",
               absl::StrFormat("give up to %dx%d, or 'whole grid'", device.grid_x, device.grid_y));
    return {};
  }
  return {size.x - 1, size.y - 1};
}

// The widest rectangle of that many cores, or else whole rows and a part of one.
int32_t WidthFor(const Device& device, int64_t cores) {
  for (int32_t width = device.grid_x; width * device.grid_y >= cores; --width) {
    if (cores % width == 0) return width;
  }
  return device.grid_x;
}

// Reads go on the reader's NoC and writes on the writer's.
void SetProgram(Kernel& kernel, bool reads, ProgramBuilder& code) {
  code.Emit(reads ? kReadBarrier : kWriteBarrier);
  (reads ? kernel.jobs[0].reader : kernel.jobs[0].writer) = std::move(code).Finish();
}

std::vector<Core> RandomCores(const Device& device, int64_t count, int seed) {
  std::vector<Core> cores(device.grid_x * device.grid_y);
  // Unlike std::shuffle, this is the same in every standard library.
  std::mt19937 random(seed);
  for (int32_t i = 0; i < std::ssize(cores); ++i) {
    cores[i] = {i % device.grid_x, i / device.grid_x};
    std::swap(cores[i], cores[random() % (i + 1)]);
  }
  cores.resize(count);
  return cores;
}

}  // namespace

absl::StatusOr<Outcome> RunNocRow(Row& row, Bench& bench) {
  const Device& device = bench.device;
  const auto pattern =
      row.Choice<Pattern>("pattern", {{"read", {kReadCore}},
                                      {"write", {kWriteCore}},
                                      {"dram", {kReadDram}},
                                      {"multicast", {kWriteMulticast}},
                                      {"gather_read", {kReadCore, true}},
                                      {"scatter_write", {kWriteCore, true}},
                                      {"all_from_all_read", {kReadCore, true, true}},
                                      {"all_to_all_write", {kWriteCore, true, true}}});
  const int64_t count = row.Integer("transactions", 1, 1 << 16);
  const int64_t bytes = row.Integer("bytes_each", 1, FreeL1Bytes(device));
  const bool linked = row.Flag("linked");
  const int64_t peers =
      pattern.has_many_peers ? row.Integer("peers", 1, device.grid_x * device.grid_y) : 1;
  // The issuer is core (0,0), unless all are.
  const Core peer = pattern.op == kWriteMulticast
                        ? ReadRectangle(row, device)
                        : Core{row.Flag("same_axis") ? 0 : device.grid_x / 2, device.grid_y / 2};
  const double measured = ReadMeasurement(row, "cycles");
  RETURN_IF_ERROR(row.status());

  Experiment experiment;
  const int32_t width = WidthFor(device, peers);
  for (int32_t i = 0; i < (pattern.all_issue ? peers : 1); ++i)
    experiment.AddCore({i % width, i / width}, {});
  const int64_t address = FreeL1Address(device);
  ProgramBuilder code;
  code.For(count, [&](Int i) {
    if (pattern.op == kReadDram) return code.Emit(kReadDram, {0, 0, address, bytes});
    if (pattern.op == kWriteMulticast)
      return code.Emit(kWriteMulticast, {0, 0, peer.x, peer.y, address, address, bytes, linked});
    if (!pattern.has_many_peers)
      return code.Emit(pattern.op, {peer.x, peer.y, address, address, bytes});
    const Int other = i * peers / count;
    code.Emit(pattern.op, {other % width, other / width, address, address, bytes});
  });
  // A multicast from (0,0) enters its rectangle at once only on NoC 0.
  for (Worker& worker : experiment.kernel.workers)
    worker.duty.writer_noc = pattern.op == kWriteMulticast ? 0 : 1;
  SetProgram(experiment.kernel, pattern.op == kReadCore || pattern.op == kReadDram, code);
  ASSIGN_OR_RETURN(const double cycles, experiment.CyclesWithoutLaunch(device));
  return Outcome{measured, cycles};
}

absl::StatusOr<Outcome> RunDramRow(Row& row, Bench& bench) {
  Device& device = bench.device;
  device.dram_peak_bytes_per_second *=
      row.Number("gddr_gtps", 1, 100, bench.memory_gtps) / bench.memory_gtps;
  const int64_t banks = row.Integer("channels_used", 1, device.dram_banks);
  const int64_t cores = row.Integer("cores", banks, device.grid_x * device.grid_y);
  if (cores % banks != 0) row.Refuse("cores", "give a multiple of channels_used");
  const bool is_random = row.Choice<bool>(
      "placement",
      {{"random", true}, {"arbitrary", true}, {"hand_picked", false}, {"bank_adjacent", false}});
  const bool reads = row.Choice<bool>("direction", {{"read", true}, {"write", false}});
  const auto noc = static_cast<int32_t>(row.Integer("noc", 0, 1, reads ? 0 : 1));
  const int64_t bytes = row.Integer("bytes_per_core", 1, device.dram_bank_bytes, 1 << 20);
  const double measured = ReadMeasurement(row, "gb_per_s");
  RETURN_IF_ERROR(row.status());

  Kernel kernel;
  const int64_t packet = std::min(device.noc.max_packet_bytes, FreeL1Bytes(device));
  ProgramBuilder code;
  code.For(0, bytes, packet, [&](Int offset) {
    code.Emit(
        reads ? kReadDram : kWriteDram,
        {code.RuntimeArgument(0), offset, FreeL1Address(device), Min(Int(bytes) - offset, packet)});
    if (absl::StrContains(row.Text("setup"), "one in flight"))
      code.Emit(reads ? kReadBarrier : kWriteBarrier);
  });
  SetProgram(kernel, reads, code);

  const int trials = is_random ? kPairings : 1;
  double gb_per_s = 0;
  for (int trial = 0; trial < trials; ++trial) {
    Experiment experiment{kernel, {}};
    int64_t position = 0;
    for (const Core core : is_random ? RandomCores(device, cores, trial)
                                     : CoresBesideBanks(device, banks, cores / banks, noc, reads)) {
      experiment.AddCore(core, {position++ / (cores / banks)},
                         {.reader_noc = noc, .writer_noc = noc});
    }
    ASSIGN_OR_RETURN(const double cycles, experiment.CyclesWithoutLaunch(device));
    gb_per_s += static_cast<double>(cores * bytes) / cycles * device.clock_hz / 1e9 / trials;
  }
  return Outcome{measured, gb_per_s};
}

}  // namespace tilewright::tensix
