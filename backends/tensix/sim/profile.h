#ifndef TILEWRIGHT_BACKENDS_TENSIX_SIM_PROFILE_H_
#define TILEWRIGHT_BACKENDS_TENSIX_SIM_PROFILE_H_

#include <array>
#include <cstdint>
#include <vector>

#include "absl/strings/string_view.h"
#include "backends/tensix/device/device.h"
#include "backends/tensix/kernel/kernel.h"

// Where a kernel's time went. Times are cycles since the end of the kernel before it.

namespace tilewright::tensix {

// A core's five RISC-V threads. The last three run the compute program between them.
enum class Unit : uint8_t { kReader, kWriter, kUnpack, kMath, kPack };
inline constexpr int kUnitCount = 5;

// What a unit is waiting for.
enum class Stall : uint8_t {
  kEmptyBuffer,
  kFullBuffer,
  kReads,
  kWrites,
  kSemaphore,
  kUnpack,
  kMath,
  kPack,
  kScalarCode,
};
inline constexpr int kStallCount = 9;

enum class Resource : uint8_t {
  kLatency,  // Nothing is busy for half of the time.
  kLaunch,
  kDram,
  kNoc,
  kReader,  // Issuing transfers and running scalar code, as is kWriter.
  kWriter,
  kUnpack,
  kMatrixUnit,
  kVectorUnit,
  kPack,
};

absl::string_view Name(Unit unit);
absl::string_view Name(Stall stall);
absl::string_view Name(Resource resource);

struct UnitCycles {
  double busy = 0;
  std::array<double, kStallCount> stalled = {};
  bool operator==(const UnitCycles&) const = default;
};

struct CoreProfile {
  Core core;
  double start = 0;
  double finish = 0;
  std::array<UnitCycles, kUnitCount> units = {};
  // The vector unit's cycles. They count among the busy ones of kMath, but for those of kPack.
  double vector_cycles = 0;
  double vector_cycles_on_pack = 0;
};

struct LinkLoad {
  int32_t noc = 0;
  Node from;
  bool along_x = false;
  double busy = 0;
};

struct Interval {
  Core core;
  Unit unit = Unit::kReader;
  bool stalled = false;
  Stall cause = Stall::kEmptyBuffer;  // If stalled.
  double begin = 0;
  double end = 0;
};

struct KernelProfile {
  int64_t cycles = 0;  // With the gap before the launch.
  int64_t dram_bytes = 0;
  int64_t noc_bytes = 0;  // All that was sent, to and from DRAM too. A multicast counts once.
  int64_t dram_write_bytes = 0;  // Part of dram_bytes.
  int64_t transfers = 0;
  int64_t tile_products = 0;
  // Whether time alone was kept and a kLoad gave its assumed value.
  bool assumed_data = false;

  // The busiest resource, and for what share of the cycles the busiest of its kind is busy.
  Resource limit = Resource::kLatency;
  double limit_share = 0;
  std::array<UnitCycles, kUnitCount> units = {};  // The mean over the cores.
  std::vector<CoreProfile> cores;
  std::vector<double> bank_busy;
  std::vector<LinkLoad> links;  // Those that were used.

  // On request. By core, then unit, then time; a unit that outlasts its share of the bound has only
  // its beginning here.
  std::vector<Interval> intervals;
  bool intervals_truncated = false;
};

// Fills in `units`, `limit` and `limit_share` from the rest, and from the busiest port on the NoC.
void Summarize(double port_busy, KernelProfile& profile);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_SIM_PROFILE_H_
