#ifndef TILEWRIGHT_BACKENDS_TENSIX_SIM_TEST_RIG_H_
#define TILEWRIGHT_BACKENDS_TENSIX_SIM_TEST_RIG_H_

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "backends/tensix/kernel/program_builder.h"
#include "backends/tensix/sim/simulator.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace tilewright::tensix {

inline const Device& Wormhole() {
  static const Device device = LoadDevice("wormhole").value();
  return device;
}

// Free L1, above the buffers of any test.
inline constexpr int64_t kScratch = 1 << 20;

// A kernel under construction, on one core at first, and a simulator to run it.
struct Rig {
  explicit Rig(const SimulatorOptions& options = {.poison = true})
      : simulator(Wormhole(), options) {
    AddCore({0, 0});
    kernel.semaphore_count = 2;
  }

  void AddCore(Core core, Duty duty = {}) { kernel.workers.push_back({core, duty}); }

  int64_t AddBuffer(const std::string& name, DataFormat format, int64_t pages) {
    kernel.buffers.push_back({name, format, pages, free_address});
    free_address += pages * TileBytes(format);
    return std::ssize(kernel.buffers) - 1;
  }

  // A buffer that the reader has filled with these f32 tiles, and that compute has waited for.
  int64_t AddInput(const std::vector<float>& values) {
    const int64_t pages = std::ssize(values) / kTileElements;
    std::vector<float> tiled(values.size());
    for (int64_t i = 0; i < std::ssize(values); ++i) tiled[Tiled(i)] = values[i];
    Put(simulator.L1({0, 0}, free_address, pages * 4096).value(), tiled);
    const int64_t buffer = AddBuffer("in", DataFormat::kF32, pages);
    reader.Emit(Op::kReserveBack, {buffer, pages});
    reader.Emit(Op::kPushBack, {buffer, pages});
    compute.Emit(Op::kWaitFront, {buffer, pages});
    return buffer;
  }

  // Commits DST, runs the kernel, and returns the first slots row by row.
  std::vector<float> RunForSlots(int64_t slots = 1) {
    const int64_t address = free_address;
    const int64_t out = AddBuffer("out", DataFormat::kF32, slots);
    compute.Emit(Op::kCommitDst);
    compute.Emit(Op::kReserveBack, {out, slots});
    for (int64_t slot = 0; slot < slots; ++slot) compute.Emit(Op::kPackTile, {slot, out, slot, 0});
    compute.Emit(Op::kReleaseDst);
    EXPECT_EQ(Fault(), "");
    const std::vector<float> tiled =
        Get<float>(simulator.L1({0, 0}, address, slots * 4096).value());
    std::vector<float> values(tiled.size());
    for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = tiled[Tiled(i)];
    return values;
  }

  // Unless there are `arguments`, each core gets its x and its y.
  absl::StatusOr<KernelProfile> Run(int64_t max_intervals = 0) {
    if (!std::exchange(is_finished, true)) {
      kernel.jobs[0].reader = std::move(reader).Finish();
      kernel.jobs[0].compute = std::move(compute).Finish();
      kernel.jobs[0].writer = std::move(writer).Finish();
    }
    for (size_t i = arguments.size(); i < kernel.workers.size(); ++i) {
      arguments.push_back({kernel.workers[i].core.x, kernel.workers[i].core.y});
    }
    return simulator.Run("k", kernel, arguments, max_intervals);
  }

  std::string Fault() {
    const absl::Status status = Run().status();
    EXPECT_TRUE(status.ok() || absl::IsInternal(status)) << status;
    return std::string(status.message());
  }

  static int64_t Tiled(int64_t i) {
    return i / kTileElements * kTileElements +
           PositionInTile(i % kTileElements / kTileSide, i % kTileSide);
  }

  template <typename T>
  static void Put(absl::Span<std::byte> bytes, const std::vector<T>& values) {
    std::memcpy(bytes.data(), values.data(), bytes.size());
  }

  template <typename T>
  static std::vector<T> Get(absl::Span<std::byte> bytes) {
    std::vector<T> values(bytes.size() / sizeof(T));
    std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }

  Kernel kernel;
  ProgramBuilder reader;
  ProgramBuilder compute;
  ProgramBuilder writer;
  std::vector<std::vector<int64_t>> arguments;
  Simulator simulator;
  int64_t free_address = Wormhole().l1_reserved_bytes;
  bool is_finished = false;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_SIM_TEST_RIG_H_
