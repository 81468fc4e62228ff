#include "backends/tensix/device/costs.h"

#include <algorithm>
#include <bit>

#include "xla/division.h"

namespace tilewright::tensix {
namespace {

bool IsWide(DataFormat format) { return format == DataFormat::kF32 || format == DataFormat::kU32; }

bool IsPowerOfTwo(const Argument& argument) {
  return !argument.is_register && std::has_single_bit(static_cast<uint64_t>(argument.value));
}

double DivisionCycles(const ScalarConstants& scalar, const Statement& statement) {
  const Argument& divisor = statement.arguments[1];
  if (divisor.is_register) return scalar.divide_cycles;
  if (IsPowerOfTwo(divisor)) return 1;
  // A multiply and a shift; for the remainder, also a multiply and a subtraction.
  return (scalar.multiply_cycles + 1) * (statement.op == Op::kMod ? 2 : 1);
}

double Packets(const Device& device, int64_t bytes) {
  return std::max<int64_t>(1, CeilDivide(bytes, device.noc.max_packet_bytes));
}

// The physical distance across the first `count` of `lines`.
int64_t Extent(const std::vector<int32_t>& lines, int64_t count) {
  return lines[std::clamp<int64_t>(count, 1, std::ssize(lines)) - 1] - lines[0];
}

}  // namespace

double UnpackCycles(const Device& device, DataFormat format) {
  return TileBytes(format) / device.compute.unpack_bytes_per_cycle;
}

UnpackAndMath CopyTileCycles(const Device& device, DataFormat format, Broadcast broadcast,
                             bool transpose) {
  const ComputeConstants& compute = device.compute;
  const double unpack = compute.unpack_tile_cycles + UnpackCycles(device, format);
  const int shuffles = (broadcast != Broadcast::kNone ? 1 : 0) + (transpose ? 1 : 0);
  // The source registers are too narrow for 32 bits, so such a tile goes straight to DST while math
  // waits, and is rearranged there.
  if (IsWide(format)) return {unpack, unpack + shuffles * compute.wide_shuffle_cycles};
  // The unpacker transposes. A broadcast goes back to a source register, and from there to DST in
  // eight moves along rows, or sixteen along columns.
  const int passes = broadcast == Broadcast::kNone                      ? 1
                     : broadcast == Broadcast::kFirstElement            ? 3
                     : (broadcast == Broadcast::kFirstRow) != transpose ? 2
                                                                        : 4;
  return {unpack, passes * compute.elementwise_cycles};
}

UnpackAndMath TilizeCycles(const Device& device, DataFormat format) {
  constexpr int kFaces = kTileElements / kFaceElements;
  const double unpack = kFaces * device.compute.unpack_tile_cycles + UnpackCycles(device, format);
  if (IsWide(format)) return {unpack, unpack};
  // Blackhole's vector unit then sorts the rows. For each quarter of the tile that takes 16 loads
  // and stores, two transpositions and four swaps of three cycles.
  const int sorting = TilizesOnVectorUnit(device) ? kFaces * (16 + 2 + 4 * 3) : 0;
  return {unpack, device.compute.elementwise_cycles + sorting};
}

UnpackAndMath MatmulBlockCycles(const Device& device, DataFormat a, DataFormat b, Fidelity fidelity,
                                int64_t rows, int64_t columns) {
  if (rows <= 0 || columns <= 0) return {};
  const double unpack_a = UnpackCycles(device, a);
  const double unpack_b = UnpackCycles(device, b);
  const double streamed = columns >= rows ? unpack_b : unpack_a;
  const double product = device.compute.phase_cycles * static_cast<int>(fidelity) +
                         device.compute.exposed_unpack_share * streamed;
  return {rows * unpack_a + columns * unpack_b, rows * columns * product};
}

UnpackAndMath ElementwiseCycles(const Device& device, Op op, DataFormat a, DataFormat b,
                                Fidelity fidelity) {
  if (op == Op::kAccumulateProducts) fidelity = Fidelity::kHiFi4;
  const bool multiplies = op == Op::kMultiplyTiles || op == Op::kAccumulateProducts;
  const int passes = multiplies ? static_cast<int>(fidelity) : 1;
  return {device.compute.unpack_tile_cycles + UnpackCycles(device, a) + UnpackCycles(device, b),
          passes * device.compute.elementwise_cycles};
}

double RoutineCycles(const Device& device, const VectorRoutine& routine) {
  return device.compute.vector_call_cycles + static_cast<double>(routine.Cycles());
}

double PackCycles(const Device& device, DataFormat format, bool accumulate) {
  return device.compute.pack_tile_cycles +
         (accumulate ? 2 : 1) * TileBytes(format) / device.compute.pack_bytes_per_cycle;
}

double UntilizeCycles(const Device& device, DataFormat format) {
  // Each row is a pack of its own. Wormhole's four packers take two rows at once.
  const int64_t packs = device.architecture == Architecture::kWormhole ? kFaceSide : kTileSide;
  return static_cast<double>(packs - 1) * device.compute.pack_tile_cycles +
         PackCycles(device, format, false);
}

double ScalarCycles(const Device& device, const Statement& statement) {
  const ScalarConstants& scalar = device.scalar;
  switch (statement.op) {
    case Op::kMultiply:
      return IsPowerOfTwo(statement.arguments[1]) ? 1 : scalar.multiply_cycles;
    case Op::kFloorDiv:
    case Op::kMod:
      return DivisionCycles(scalar, statement);
    case Op::kMin:
    case Op::kMax:
    case Op::kSelect:
    case Op::kFor:
      return 1 + scalar.branch_cycles;
    case Op::kIf:
      return scalar.branch_cycles;
    case Op::kEnd:  // An addition, and a branch that is predicted.
    case Op::kWritePointer:
    case Op::kReadPointer:
      return 2;
    case Op::kReserveBack:
    case Op::kPushBack:
    case Op::kWaitFront:
    case Op::kPopFront:
      return scalar.buffer_call_cycles;
    case Op::kArgument:
    case Op::kLoad:
    case Op::kSemaphoreWait:
    case Op::kSemaphoreWaitMin:
      return scalar.load_cycles;
    case Op::kNoteExtent:
      return 0;
    case Op::kSemaphoreSet:
      return scalar.store_cycles;
    default:
      return 1;
  }
}

double FillWordsCycles(const Device& device, int64_t words) {
  return words * device.scalar.store_cycles;
}

double CopyElementsCycles(const Device& device, int64_t count, int64_t element_bytes) {
  // Unrolled, four loads overlap; stores do not.
  const int64_t words = count * ((element_bytes + 3) / 4);
  return words * (device.scalar.store_cycles + device.scalar.load_cycles / 4);
}

double IssueCycles(const Device& device, Direction direction, int64_t bytes) {
  return Packets(device, bytes) * (direction == Direction::kRead ? device.noc.read_issue_cycles
                                                                 : device.noc.write_issue_cycles);
}

double CoreLatencyCycles(const Device& device) {
  return device.noc.endpoint_cycles +
         device.noc.hop_cycles * (device.noc.size_x + device.noc.size_y);
}

double DramLatencyCycles(const Device& device) {
  return CoreLatencyCycles(device) + device.dram.latency_cycles;
}

double LinkBytesPerCycle(const Device& device, Direction direction) {
  return direction == Direction::kRead ? device.noc.read_bytes_per_cycle
                                       : device.noc.write_bytes_per_cycle;
}

double BankBytesPerCycle(const Device& device) {
  return device.dram_peak_bytes_per_second / device.dram_banks / device.clock_hz *
         device.dram.efficiency;
}

double DramBytesPerCycle(const Device& device, Direction direction, int64_t cores) {
  // The link beside a bank carries all of its data, and half of that of each other bank in its row.
  const double link = device.noc.flit_bytes / (1 + device.noc.arbitration_loss);
  const double bank =
      std::min(BankBytesPerCycle(device), link * 2 / (device.dram.most_in_a_row + 1));
  return std::min(cores * LinkBytesPerCycle(device, direction), device.dram_banks * bank);
}

double MulticastCycles(const Device& device, int64_t bytes, int64_t width, int64_t height,
                       bool linked) {
  const double packets = Packets(device, bytes);
  const double reserve =
      MulticastReserveCycles(device, Extent(device.columns, width) + Extent(device.rows, height));
  const double acknowledge = device.noc.acknowledge_cycles * (width * height - 1);
  return bytes / device.noc.write_bytes_per_cycle +
         (linked ? reserve + (packets - 1) * acknowledge : packets * reserve);
}

double LaunchCycles(const Device& device, int64_t cores) {
  return device.launch.gap_cycles + device.launch.setup_cycles +
         device.launch.stagger_cycles * std::max<int64_t>(cores - 1, 0);
}

double DispatchCycles(const Device& device, int64_t groups, int64_t cores, int64_t arguments) {
  const LaunchConstants& launch = device.launch;
  const double each = arguments > 0 ? launch.core_cycles + launch.argument_cycles * arguments : 0;
  return launch.dispatch_cycles + launch.group_cycles * (groups - 1) + each * cores;
}

double HostTransferSeconds(const Device& device, Direction direction, int64_t bytes) {
  const HostConstants& host = device.host;
  return host.latency_seconds + bytes / (direction == Direction::kRead
                                             ? host.read_bytes_per_second
                                             : host.write_bytes_per_second);
}

}  // namespace tilewright::tensix
