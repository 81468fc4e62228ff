#include "backends/tensix/device/device.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "backends/tensix/device/costs.h"
#include "backends/tensix/device/description_reader.h"
#include "xla/file.h"
#include "xla/status.h"
#include "xla/suggest.h"

namespace tilewright::tensix {
namespace {

// Far beyond any chip, and small enough that no table or sum of cycles gets out of hand.
constexpr int32_t kMaxNocSide = 32;
constexpr double kMaxCycles = 1e6;
constexpr double kMinBytesPerCycle = 0.01;
constexpr int64_t kMaxDescriptionBytes = 1 << 20;

bool Contains(const std::vector<int32_t>& list, int32_t value) {
  return std::ranges::find(list, value) != list.end();
}

double Cycles(DescriptionReader& reader, absl::string_view path) {
  return reader.Number(path, 0, kMaxCycles);
}

double BytesPerCycle(DescriptionReader& reader, absl::string_view path) {
  return reader.Number(path, kMinBytesPerCycle, 1e6);
}

int64_t PowerOfTwo(DescriptionReader& reader, absl::string_view path, int64_t least, int64_t most) {
  const auto value = static_cast<uint64_t>(reader.Number(path, least, most));
  if (std::has_single_bit(value)) return value;
  reader.Refuse({path}, absl::StrCat(value, " is not a power of two"),
                absl::StrCat("use ", std::bit_floor(value), " or ", std::bit_ceil(value)));
  return least;
}

struct Axis {
  std::vector<int32_t> built;
  std::vector<int32_t> working;
  int32_t used = 0;
};

// `lines` is "columns" or "rows".
Axis ReadAxis(DescriptionReader& reader, absl::string_view lines, absl::string_view grid_path,
              absl::string_view size_path) {
  const std::string path = absl::StrCat("cores.", lines);
  const std::string harvested_path = absl::StrCat("cores.harvested_", lines);
  Axis axis;
  axis.working = axis.built = reader.List(path, 0, kMaxNocSide - 1);
  if (std::ranges::adjacent_find(axis.built, std::greater_equal()) != axis.built.end()) {
    reader.Refuse({path}, "the list does not rise", "sort it, and name each once");
  }
  const double size = reader.Number(size_path, 1, kMaxNocSide);
  if (!axis.built.empty() && axis.built.back() >= size) {
    reader.Refuse(
        {path, size_path},
        absl::StrFormat("there are cores at %d, outside a NoC of size %g", axis.built.back(), size),
        "coordinates start at 0; move the cores or enlarge the NoC");
  }
  // A base's harvesting does not carry over to a new floor plan.
  if (reader.Depth(harvested_path) <= reader.Depth(path)) {
    for (const int32_t line : reader.List(harvested_path, 0, kMaxNocSide - 1)) {
      if (std::erase(axis.working, line) == 1) continue;
      reader.Refuse({harvested_path}, absl::StrCat(line, " is named twice, or is not in ", path),
                    "use the physical coordinates of NoC 0");
    }
  }
  const auto left = static_cast<int32_t>(axis.working.size());
  if (left == 0) reader.Refuse({harvested_path, path}, "no cores are left", "harvest fewer");
  axis.used = reader.Number(grid_path, 1, kMaxNocSide);
  if (axis.used > left &&
      reader.Depth(grid_path) <= std::min(reader.Depth(path), reader.Depth(harvested_path))) {
    reader.Refuse({grid_path},
                  absl::StrFormat("the grid needs %d %s, and %d work", axis.used, lines, left),
                  "shrink the grid, or harvest fewer");
  }
  axis.used = std::min(axis.used, left);
  return axis;
}

void ReadCoreLimits(DescriptionReader& reader, Device& device) {
  device.l1_bytes = reader.Number("cores.l1_bytes", 1 << 12, 1 << 28);
  device.l1_reserved_bytes = reader.Number("cores.l1_reserved_bytes", 0, 1 << 28);
  if (device.l1_reserved_bytes >= device.l1_bytes) {
    reader.Refuse({"cores.l1_reserved_bytes", "cores.l1_bytes"},
                  absl::StrFormat("reserving %d of %d bytes leaves no L1", device.l1_reserved_bytes,
                                  device.l1_bytes),
                  "reserve less, or give the cores more");
  }
  // A tile of any format is a multiple of 64 bytes, so pages keep alignments up to that.
  device.l1_alignment = PowerOfTwo(reader, "cores.l1_alignment", 4, 64);
  device.max_circular_buffers = reader.Number("cores.max_circular_buffers", 1, 1024);
  device.max_semaphores = reader.Number("cores.max_semaphores", 0, 1024);
  device.max_runtime_arguments = reader.Number("cores.max_runtime_arguments", 1, 1 << 16);
}

NocConstants ReadNoc(DescriptionReader& reader) {
  NocConstants noc;
  noc.size_x = reader.Number("noc.size_x", 1, kMaxNocSide);
  noc.size_y = reader.Number("noc.size_y", 1, kMaxNocSide);
  noc.flit_bytes = PowerOfTwo(reader, "noc.flit_bytes", 4, 1024);
  noc.max_packet_bytes = PowerOfTwo(reader, "noc.max_packet_bytes", 1024, 1 << 20);
  noc.hop_cycles = Cycles(reader, "noc.hop_cycles");
  noc.backpressure = reader.Number("noc.backpressure", 0, 1e6);
  noc.arbitration_loss = reader.Number("noc.arbitration_loss", 0, 10);
  noc.endpoint_cycles = Cycles(reader, "noc.endpoint_cycles");
  noc.read_issue_cycles = Cycles(reader, "noc.read_issue_cycles");
  noc.write_issue_cycles = Cycles(reader, "noc.write_issue_cycles");
  noc.read_bytes_per_cycle = BytesPerCycle(reader, "noc.read_bytes_per_cycle");
  noc.write_bytes_per_cycle = BytesPerCycle(reader, "noc.write_bytes_per_cycle");
  noc.acknowledge_cycles = Cycles(reader, "noc.acknowledge_cycles");
  return noc;
}

void ReadDram(DescriptionReader& reader, const Axis& x, const Axis& y, Device& device) {
  const std::vector<int32_t> xs = reader.List("dram.bank_x", 0, kMaxNocSide - 1);
  const std::vector<int32_t> ys = reader.List("dram.bank_y", 0, kMaxNocSide - 1);
  if (xs.size() != ys.size()) {
    reader.Refuse({"dram.bank_x", "dram.bank_y"},
                  absl::StrFormat("%d banks have an x and %d have a y", xs.size(), ys.size()),
                  "give both for each bank");
    return;
  }
  for (size_t bank = 0; bank < xs.size() && reader.status().ok(); ++bank) {
    const Node node{xs[bank], ys[bank]};
    const std::string subject = absl::StrFormat("bank %d, at (%d,%d),", bank, node.x, node.y);
    if (node.x >= device.noc.size_x || node.y >= device.noc.size_y) {
      reader.Refuse({"dram.bank_x", "dram.bank_y", "noc.size_x", "noc.size_y"},
                    subject + " is outside the NoC", "move the bank or enlarge the NoC");
    } else if ((Contains(x.built, node.x) && Contains(y.built, node.y)) ||
               std::ranges::count(device.dram.nodes, node) > 0) {
      reader.Refuse({"dram.bank_x", "dram.bank_y", "cores.columns", "cores.rows"},
                    subject + " shares its node with a core or a bank",
                    "give it a node of its own");
    }
    device.dram.nodes.push_back(node);
    device.dram.most_in_a_row =
        std::max<int32_t>(device.dram.most_in_a_row, std::ranges::count(ys, node.y));
  }
  device.dram_banks = static_cast<int32_t>(xs.size());
  device.dram_bank_bytes = reader.Number("dram.bank_bytes", 1 << 12, int64_t{1} << 38);
  device.dram_peak_bytes_per_second =
      device.dram_banks * reader.Number("dram.bank_bytes_per_second", 1e6, 1e15);
  device.dram.efficiency = reader.Number("dram.efficiency", 0.01, 1);
  device.dram.latency_cycles = Cycles(reader, "dram.latency_cycles");
  device.dram.request_cycles = Cycles(reader, "dram.request_cycles");
  device.dram_read_alignment = PowerOfTwo(reader, "dram.read_alignment", 4, 64);
  device.dram_write_alignment = PowerOfTwo(reader, "dram.write_alignment", 4, 64);
}

// Three fields make this rate, and each may be in range while a transfer overflows the clock.
void CheckBankRate(DescriptionReader& reader, const Device& device) {
  if (!reader.status().ok() || BankBytesPerCycle(device) >= kMinBytesPerCycle) return;
  reader.Refuse({"dram.bank_bytes_per_second", "dram.efficiency", "clock_hz"},
                absl::StrFormat("a bank would move %.3g bytes a cycle, and the least is %g",
                                BankBytesPerCycle(device), kMinBytesPerCycle),
                "make the banks faster, or the clock slower");
}

ScalarConstants ReadScalar(DescriptionReader& reader) {
  return {
      .multiply_cycles = Cycles(reader, "scalar.multiply_cycles"),
      .divide_cycles = Cycles(reader, "scalar.divide_cycles"),
      .branch_cycles = Cycles(reader, "scalar.branch_cycles"),
      .load_cycles = Cycles(reader, "scalar.load_cycles"),
      .store_cycles = Cycles(reader, "scalar.store_cycles"),
      .buffer_call_cycles = Cycles(reader, "scalar.buffer_call_cycles"),
  };
}

ComputeConstants ReadCompute(DescriptionReader& reader) {
  return {
      .phase_cycles = reader.Number("compute.phase_cycles", 0.01, kMaxCycles),
      .elementwise_cycles = Cycles(reader, "compute.elementwise_cycles"),
      .unpack_bytes_per_cycle = BytesPerCycle(reader, "compute.unpack_bytes_per_cycle"),
      .unpack_tile_cycles = Cycles(reader, "compute.unpack_tile_cycles"),
      .exposed_unpack_share = reader.Number("compute.exposed_unpack_share", 0, 1),
      .pack_bytes_per_cycle = BytesPerCycle(reader, "compute.pack_bytes_per_cycle"),
      .pack_tile_cycles = Cycles(reader, "compute.pack_tile_cycles"),
      .dst_handover_cycles = Cycles(reader, "compute.dst_handover_cycles"),
      .reconfigure_cycles = Cycles(reader, "compute.reconfigure_cycles"),
      .wide_shuffle_cycles = Cycles(reader, "compute.wide_shuffle_cycles"),
      .vector_call_cycles = Cycles(reader, "compute.vector_call_cycles"),
      .default_fidelity = static_cast<Fidelity>(reader.Number("compute.default_phases", 1, 4)),
  };
}

}  // namespace

absl::StatusOr<Device> ParseDevice(absl::string_view text, absl::string_view place) {
  DescriptionReader reader(text, place);
  Device device;
  // A variant must not pass for its base in a report.
  device.name = reader.Depth("name") == 0 ? reader.Text("name") : std::string(place);
  device.architecture = static_cast<Architecture>(reader.Number("architecture", 0, 1));
  device.clock_hz = reader.Number("clock_hz", 1e6, 1e12);
  const Axis x = ReadAxis(reader, "columns", "cores.grid_x", "noc.size_x");
  const Axis y = ReadAxis(reader, "rows", "cores.grid_y", "noc.size_y");
  device.columns = x.working;
  device.rows = y.working;
  device.grid_x = x.used;
  device.grid_y = y.used;
  ReadCoreLimits(reader, device);
  device.noc = ReadNoc(reader);
  ReadDram(reader, x, y, device);
  CheckBankRate(reader, device);
  device.scalar = ReadScalar(reader);
  device.compute = ReadCompute(reader);
  device.launch = {.gap_cycles = Cycles(reader, "launch.gap_cycles"),
                   .setup_cycles = Cycles(reader, "launch.setup_cycles"),
                   .stagger_cycles = Cycles(reader, "launch.stagger_cycles"),
                   .dispatch_cycles = Cycles(reader, "launch.dispatch_cycles"),
                   .group_cycles = Cycles(reader, "launch.group_cycles"),
                   .core_cycles = Cycles(reader, "launch.core_cycles"),
                   .argument_cycles = Cycles(reader, "launch.argument_cycles")};
  device.host = {.latency_seconds = reader.Number("host.latency_seconds", 0, 1),
                 .read_bytes_per_second = reader.Number("host.read_bytes_per_second", 1e3, 1e15),
                 .write_bytes_per_second = reader.Number("host.write_bytes_per_second", 1e3, 1e15)};
  device.has_mesh = reader.Has("mesh");
  device.warnings = reader.warnings();
  RETURN_IF_ERROR(reader.status());
  return device;
}

absl::StatusOr<Device> LoadDevice(absl::string_view name) {
  if (const std::optional<absl::string_view> text = BuiltInDescription(name)) {
    return ParseDevice(*text, name);
  }
  ASSIGN_OR_RETURN(const std::string text, ReadDescriptionFile(name));
  return ParseDevice(text, name);
}

absl::StatusOr<std::string> ReadDescriptionFile(absl::string_view path) {
  absl::StatusOr<std::string> text = ReadFile(path, kMaxDescriptionBytes);
  if (!absl::IsNotFound(text.status())) return text;
  return Error(
      absl::StatusCode::kNotFound, path, "there is no such built-in device or file",
      DidYouMean(path, {"wormhole", "blackhole", "n300", "t3k", "galaxy", "p300", "quietbox-bh"},
                 "use wormhole, blackhole or the path of a description"));
}

}  // namespace tilewright::tensix
