// The measured matmul is a real one, and so also a test of the whole simulator.

#include "backends/tensix/calibration/matmul_kernels.h"

#include <vector>

#include "backends/tensix/sim/simulator.h"
#include "gtest/gtest.h"
#include "xla/float_formats.h"

namespace tilewright::tensix {
namespace {

constexpr int kRows = 4 * 32;
constexpr int kDepth = 6 * 32;
constexpr int kColumns = 6 * 32;

int Left(int row, int k) { return (row * 7 + k * k) % 5 - 2; }
int Right(int k, int column) { return (k * 3 + column * column + k * column / 7) % 7 - 3; }

struct Result {
  std::vector<uint16_t> values;
  KernelProfile profile;
};

Result Multiply(const MatmulPlan& plan, const SimulatorOptions& options) {
  const Device device = LoadDevice("wormhole").value();
  Simulator simulator(device, options);
  const auto element = [&](Matrix matrix, int width, int row, int column) {
    const int page = row / 32 * (width / 32) + column / 32;
    const int64_t offset =
        page / device.dram_banks * 2048 + 2 * PositionInTile(row % 32, column % 32);
    return reinterpret_cast<uint16_t*>(
        simulator.Dram(page % device.dram_banks, DramAddress(device, plan, matrix) + offset, 2)
            ->data());
  };
  for (int k = 0; options.values && k < kDepth; ++k) {
    for (int i = 0; i < kRows; ++i) *element(Matrix::kLeft, kDepth, i, k) = FloatToBf16(Left(i, k));
    for (int j = 0; j < kColumns; ++j)
      *element(Matrix::kRight, kColumns, k, j) = FloatToBf16(Right(k, j));
  }
  const Experiment experiment = MulticastMatmul(device, plan);
  Result result{{}, simulator.Run("matmul", experiment.kernel, experiment.arguments).value()};
  for (int i = 0; options.values && i < kRows * kColumns; ++i) {
    result.values.push_back(*element(Matrix::kResult, kColumns, i / kColumns, i % kColumns));
  }
  return result;
}

TEST(MatmulKernelsTest, ValuesAreRightAndCyclesEqualInEveryMode) {
  std::vector<uint16_t> expected;
  for (int i = 0; i < kRows * kColumns; ++i) {
    int sum = 0;
    for (int k = 0; k < kDepth; ++k) sum += Left(i / kColumns, k) * Right(k, i % kColumns);
    expected.push_back(FloatToBf16(sum));
  }
  for (const bool packer_accumulates : {true, false}) {
    const MatmulPlan plan{.m = {2, 2, 2, 1},
                          .n = {3, 2, 1, 1},
                          .k = 6,
                          .k_block = 2,
                          .wide_dst = true,
                          .packer_accumulates = packer_accumulates};
    const KernelProfile timed = Multiply(plan, {.values = false}).profile;
    EXPECT_EQ(timed.tile_products, 4 * 6 * 6);
    for (const SimulatorOptions& options :
         {SimulatorOptions{}, {.host_threads = 2}, {.host_threads = 5}, {.poison = true}}) {
      const Result result = Multiply(plan, options);
      EXPECT_TRUE(result.values == expected);
      EXPECT_EQ(result.profile.cycles, timed.cycles);
      EXPECT_EQ(result.profile.units, timed.units);
    }
  }
}

}  // namespace
}  // namespace tilewright::tensix
