#include "backends/tensix/calibration/experiment.h"

#include <algorithm>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "backends/tensix/sim/simulator.h"
#include "xla/status.h"

namespace tilewright::tensix {

int64_t Experiment::AddBuffer(const Device& device, const std::string& name, DataFormat format,
                              int64_t pages) {
  kernel.buffers.push_back({name, format, pages, FreeL1Address(device) + l1_bytes});
  l1_bytes += pages * TileBytes(format);
  return std::ssize(kernel.buffers) - 1;
}

void Experiment::AddCore(Core core, std::vector<int64_t> its_arguments, Duty duty) {
  kernel.workers.push_back({core, duty});
  arguments.push_back(std::move(its_arguments));
}

absl::StatusOr<double> Experiment::Cycles(const Device& device) const {
  // Even with no buffers, a transfer needs somewhere to land.
  if (const int64_t needed = std::max<int64_t>(l1_bytes, 1); needed > FreeL1Bytes(device)) {
    return Error(
        absl::StatusCode::kResourceExhausted, device.name,
        absl::StrCat("the experiment needs ", needed, " bytes of L1 beyond the firmware's"),
        "raise cores.l1_bytes in the description");
  }
  ASSIGN_OR_RETURN(const KernelProfile profile,
                   Simulator(device, {.values = false}).Run("experiment", kernel, arguments));
  return profile.cycles;
}

absl::StatusOr<double> Experiment::CyclesWithoutLaunch(Device device) const {
  device.launch = {};
  return Cycles(device);
}

int64_t FreeL1Address(const Device& device) { return (device.l1_reserved_bytes + 63) / 64 * 64; }

int64_t FreeL1Bytes(const Device& device) { return device.l1_bytes - FreeL1Address(device); }

DataFormat ReadFormat(Row& row) {
  using enum DataFormat;
  return row.Choice<DataFormat>("dtype", {{"bf16", kBf16},
                                          {"bfp8_b", kBfp8},
                                          {"bfp4_b", kBfp4},
                                          {"f16", kBf16},  // The chip's own, which takes as long.
                                          {"f32", kF32},
                                          {"s32", kU32}});
}

Fidelity ReadFidelity(Row& row, DataFormat format) {
  using enum Fidelity;
  const Fidelity usual = IsBlockFloat(format) ? kLoFi : kHiFi2;
  return row.Choice<Fidelity>(
      "fidelity",
      {{"lofi", kLoFi}, {"hifi2", kHiFi2}, {"hifi3", kHiFi3}, {"hifi4", kHiFi4}, {"", usual}});
}

double ReadMeasurement(Row& row, absl::string_view column) {
  return row.Number(column, 1e-3, 1e15);
}

std::vector<Core> CoresBesideBanks(const Device& device, int64_t banks, int64_t each, int32_t noc,
                                   bool reads) {
  const int sign = reads == (noc == 0) ? 1 : -1;
  const auto hops = [sign](int32_t bank, int32_t core, int32_t size) {
    return (sign * (core - bank) + size) % size;
  };
  std::vector<std::tuple<bool, int32_t, int32_t, int64_t, int32_t, int32_t>> pairs;
  for (int64_t bank = 0; bank < banks; ++bank) {
    const Node node = device.dram.nodes[bank];
    for (int32_t y = 0; y < device.grid_y; ++y) {
      for (int32_t x = 0; x < device.grid_x; ++x) {
        const int32_t x_hops = hops(node.x, device.columns[x], device.noc.size_x);
        const bool passes_banks = std::ranges::any_of(device.dram.nodes, [&](Node other) {
          return other.x != node.x && hops(node.x, other.x, device.noc.size_x) < x_hops;
        });
        pairs.emplace_back(passes_banks, hops(node.y, device.rows[y], device.noc.size_y), x_hops,
                           bank, x, y);
      }
    }
  }
  std::ranges::sort(pairs);
  std::vector<Core> cores(banks * each, {-1, -1});
  std::vector<int64_t> found(banks);
  for (const auto& [passes_banks, y_hops, x_hops, bank, x, y] : pairs) {
    if (found[bank] < each && std::ranges::count(cores, Core{x, y}) == 0)
      cores[bank * each + found[bank]++] = {x, y};
  }
  return cores;
}

}  // namespace tilewright::tensix
