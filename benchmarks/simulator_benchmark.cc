// The simulator's speed on this host: tile products with values, vector functions, and transfers
// when only time is kept.

#include <bit>
#include <random>
#include <utility>
#include <vector>

#include "backends/tensix/calibration/matmul_kernels.h"
#include "backends/tensix/kernel/program_builder.h"
#include "backends/tensix/sim/simulator.h"
#include "backends/tensix/vector/assembler.h"
#include "backends/tensix/vector/library.h"
#include "benchmark/benchmark.h"

namespace tilewright::tensix {
namespace {

using enum Op;

void Measure(benchmark::State& state, Simulator& simulator, const Experiment& experiment,
             const char* unit, int64_t count) {
  for ([[maybe_unused]] auto iteration : state) {
    const absl::Status status =
        simulator.Run("benchmark", experiment.kernel, experiment.arguments).status();
    if (!status.ok()) return state.SkipWithError(status.ToString().c_str());
  }
  state.counters[unit] = {static_cast<double>(count),
                          benchmark::Counter::kIsIterationInvariantRate};
}

// bf16 2048 x 2048 x 2048 on 64 cores, in 2x2 sub-blocks at HiFi3. The arguments are the host's
// threads, and whether the arithmetic is ideal.
void Matmul2048(benchmark::State& state) {
  const Device device = LoadDevice("wormhole").value();
  const MatmulPlan plan{.fidelity = Fidelity::kHiFi3,
                        .m = {8, 8, 8, 2},
                        .n = {8, 8, 8, 2},
                        .k = 64,
                        .k_block = 8,
                        .wide_dst = true};
  Simulator simulator(device, {.ideal_arithmetic = state.range(1) != 0,
                               .host_threads = static_cast<int>(state.range(0))});
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  for (int32_t bank = 0; bank < device.dram_banks; ++bank) {
    const absl::Span<std::byte> operands =
        simulator.Dram(bank, 0, DramAddress(device, plan, Matrix::kResult)).value();
    for (size_t i = 0; i + 1 < operands.size(); i += 2) {
      const auto bits = std::bit_cast<uint32_t>(normal(random));
      operands[i] = static_cast<std::byte>(bits >> 16);
      operands[i + 1] = static_cast<std::byte>(bits >> 24);
    }
  }
  Measure(state, simulator, MulticastMatmul(device, plan), "tile_products", 64 * 64 * 64);
}
BENCHMARK(Matmul2048)
    ->ArgNames({"threads", "ideal"})
    ->ArgsProduct({{1, 2}, {0, 1}})
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);

// Each of 64 cores gathers `tiles` tiles in `pieces` reads each, applies `function`, and writes
// them.
Experiment Stream(const Device& device, int64_t tiles, int64_t pieces, VectorFunction function) {
  Experiment experiment;
  for (int32_t i = 0; i < 64; ++i) experiment.AddCore({i % 8, i / 8}, {i * tiles});
  const int64_t in = experiment.AddBuffer(device, "in", DataFormat::kBf16, 2);
  const int64_t out = experiment.AddBuffer(device, "out", DataFormat::kBf16, 2);
  const int64_t bytes = 2048 / pieces;
  ProgramBuilder reader;
  reader.For(tiles, [&](Int tile) {
    reader.Emit(kReserveBack, {in, 1});
    const Int to = reader.EmitWithResult(kWritePointer, {in});
    reader.For(pieces, [&](Int piece) {
      // The index arithmetic of a strided window, some 20 statements.
      const Int pixel = (reader.RuntimeArgument(0) + tile) * pieces + piece;
      const Int row = pixel / 3136 * 12544 + pixel / 56 % 56 * 224 + pixel % 56 * 2;
      const Int page = row / 32;
      reader.Emit(kReadDram,
                  {page % 12, page / 12 * 2048 + row % pieces * bytes, to + piece * bytes, bytes});
    });
    reader.Emit(kReadBarrier);
    reader.Emit(kPushBack, {in, 1});
  });
  ProgramBuilder compute;
  compute.For(tiles, [&](Int /*tile*/) {
    compute.Emit(kWaitFront, {in, 1});
    compute.Emit(kAcquireDst);
    compute.Emit(kCopyTile, {in, 0, 0, 0, 0, 0});
    compute.Emit(kPopFront, {in, 1});
    compute.Emit(kRunRoutine, {0});
    compute.Emit(kCommitDst);
    compute.Emit(kReserveBack, {out, 1});
    compute.Emit(kPackTile, {0, out, 0, 0});
    compute.Emit(kPushBack, {out, 1});
    compute.Emit(kReleaseDst);
  });
  ProgramBuilder writer;
  writer.For(tiles, [&](Int tile) {
    const Int page = writer.RuntimeArgument(0) + tile;
    writer.Emit(kWaitFront, {out, 1});
    writer.Emit(kWriteDram, {page % 12, page / 12 * 2048 + (1 << 29),
                             writer.EmitWithResult(kReadPointer, {out}), 2048});
    writer.Emit(kWriteBarrier);
    writer.Emit(kPopFront, {out, 1});
  });
  experiment.kernel.routines = {lanes::AssembleFormula(device.architecture, 1, [&](auto operands) {
    return lanes::Apply(function, Leeway::kNone, operands);
  })};
  experiment.kernel.jobs[0].reader = std::move(reader).Finish();
  experiment.kernel.jobs[0].compute = std::move(compute).Finish();
  experiment.kernel.jobs[0].writer = std::move(writer).Finish();
  return experiment;
}

// The argument is the reads for each tile.
void TimeAlone(benchmark::State& state) {
  const Device device = LoadDevice("wormhole").value();
  const int64_t pieces = state.range(0);
  const int64_t tiles = 16384 / (pieces + 1);
  Simulator simulator(device, {.values = false});
  Measure(state, simulator, Stream(device, tiles, pieces, VectorFunction::kLog), "transfers",
          64 * tiles * (pieces + 1));
}
BENCHMARK(TimeAlone)->Arg(1)->Arg(64)->Unit(benchmark::kMillisecond);

void Function(benchmark::State& state, VectorFunction function) {
  const Device device = LoadDevice("wormhole").value();
  Simulator simulator(device, {});
  Measure(state, simulator, Stream(device, 128, 1, function), "tiles", 64 * 128);
}
BENCHMARK_CAPTURE(Function, exp, VectorFunction::kExp)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(Function, tanh, VectorFunction::kTanh)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(Function, erf, VectorFunction::kErf)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace tilewright::tensix

BENCHMARK_MAIN();
