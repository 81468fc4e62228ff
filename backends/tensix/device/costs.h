#ifndef TILEWRIGHT_BACKENDS_TENSIX_DEVICE_COSTS_H_
#define TILEWRIGHT_BACKENDS_TENSIX_DEVICE_COSTS_H_

#include <cstdint>

#include "backends/tensix/device/device.h"
#include "backends/tensix/kernel/kernel.h"

// What statements cost when nothing is in their way, in cycles. The simulator adds the waiting and
// the contention; a planner can estimate from the same figures.

namespace tilewright::tensix {

// Compute. Unpack, math and pack overlap, so a loop runs at the pace of the busiest of the three,
// and its scalar code runs beside them. A routine's time counts for the thread that runs it.

struct UnpackAndMath {
  double unpack = 0;
  double math = 0;
};

double UnpackCycles(const Device& device, DataFormat format);  // A tile's bytes alone.
UnpackAndMath CopyTileCycles(const Device& device, DataFormat format, Broadcast broadcast,
                             bool transpose);
UnpackAndMath TilizeCycles(const Device& device, DataFormat format);  // A copy from plain rows.
inline bool TilizesOnVectorUnit(const Device& device) {
  return device.architecture == Architecture::kBlackhole;
}
UnpackAndMath MatmulBlockCycles(const Device& device, DataFormat a, DataFormat b, Fidelity fidelity,
                                int64_t rows, int64_t columns);
// `op` is one of kAddTiles to kAccumulateProducts.
UnpackAndMath ElementwiseCycles(const Device& device, Op op, DataFormat a, DataFormat b,
                                Fidelity fidelity);
double RoutineCycles(const Device& device, const VectorRoutine& routine);
double PackCycles(const Device& device, DataFormat format, bool accumulate);
double UntilizeCycles(const Device& device, DataFormat format);  // A pack into plain rows.
// Math pays this at each commit, and pack at each release.
inline double DstHandoverCycles(const Device& device) { return device.compute.dst_handover_cycles; }
// Unpack and math pay this when a statement differs from the last that unpacked in its operation or
// formats, and pack when the format or the accumulation changes.
inline double ReconfigureCycles(const Device& device) { return device.compute.reconfigure_cycles; }

// Scalar code.

// What a statement takes of its RISC-V core, besides the costs that have functions of their own.
// A kEnd is priced as a loop's.
double ScalarCycles(const Device& device, const Statement& statement);
double FillWordsCycles(const Device& device, int64_t words);
double CopyElementsCycles(const Device& device, int64_t count, int64_t element_bytes);

// Transfers. n of them and a barrier take about latency + n * max(issue, bytes / rate).

enum class Direction : uint8_t { kRead, kWrite };

// How long the program is held up; a long transfer is issued as several packets.
double IssueCycles(const Device& device, Direction direction, int64_t bytes);
// From the issue of a small transfer to the end of its barrier, for nodes that share no row or
// column. It is the same for reads and writes, and for near and far, as the reply completes a lap.
double CoreLatencyCycles(const Device& device);
double DramLatencyCycles(const Device& device);
// Between one core's L1 and the NoC.
double LinkBytesPerCycle(const Device& device, Direction direction);
double BankBytesPerCycle(const Device& device);
// What `cores` cores achieve together on pages interleaved over all banks, reading on NoC 0 and
// writing on NoC 1. Shared links keep it below the sum of the banks.
double DramBytesPerCycle(const Device& device, Direction direction, int64_t cores);

// To reserve the path of a multicast whose furthest receiver is `hops` away.
inline double MulticastReserveCycles(const Device& device, int64_t hops) {
  return 2 * device.noc.hop_cycles * static_cast<double>(hops);
}
// How long a multicast to a rectangle of cores keeps its sender's port, if the sender is at the
// corner where its NoC enters. Linked packets reserve their path once. Add CoreLatencyCycles for
// the barrier, or about half of it for the arrival.
double MulticastCycles(const Device& device, int64_t bytes, int64_t width, int64_t height,
                       bool linked);

// From the end of one kernel to the first statement on the last of the next one's `cores` cores.
double LaunchCycles(const Device& device, int64_t cores);
// The least that a launch with circular buffers takes, if each core gets so many arguments.
double DispatchCycles(const Device& device, int64_t groups, int64_t cores, int64_t arguments);

// For the host to read or to write a tensor.
double HostTransferSeconds(const Device& device, Direction direction, int64_t bytes);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_DEVICE_COSTS_H_
