#include <map>

#include "backends/tensix/device/costs.h"
#include "backends/tensix/sim/test_rig.h"

namespace tilewright::tensix {
namespace {

using enum Op;

const SimulatorOptions kTimeAlone{.values = false};

double AfterLaunch(Rig& rig) { return rig.Run().value().cycles - LaunchCycles(Wormhole(), 1); }

double Stalled(const KernelProfile& profile, Unit unit, Stall stall) {
  return profile.units[static_cast<int>(unit)].stalled[static_cast<int>(stall)];
}

// Streams 100 tiles from DRAM through a long routine and back.
void EmitStream(Rig& rig) {
  rig.kernel.routines = {{.body = std::vector<VectorInstruction>(50)}};
  const int64_t in = rig.AddBuffer("in", DataFormat::kBf16, 2);
  const int64_t out = rig.AddBuffer("out", DataFormat::kBf16, 2);
  rig.reader.For(100, [&](Int i) {
    rig.reader.Emit(kReserveBack, {in, 1});
    rig.reader.Emit(kReadDram, {i % 12, 0, rig.reader.EmitWithResult(kWritePointer, {in}), 2048});
    rig.reader.Emit(kReadBarrier);
    rig.reader.Emit(kPushBack, {in, 1});
  });
  rig.compute.For(100, [&](Int /*i*/) {
    rig.compute.Emit(kWaitFront, {in, 1});
    rig.compute.Emit(kAcquireDst);
    rig.compute.Emit(kCopyTile, {in, 0, 0, 0, 0, 0});
    rig.compute.Emit(kPopFront, {in, 1});
    rig.compute.Emit(kRunRoutine, {0});
    rig.compute.Emit(kCommitDst);
    rig.compute.Emit(kReserveBack, {out, 1});
    rig.compute.Emit(kPackTile, {0, out, 0, 0});
    rig.compute.Emit(kPushBack, {out, 1});
    rig.compute.Emit(kReleaseDst);
  });
  rig.writer.For(100, [&](Int i) {
    rig.writer.Emit(kWaitFront, {out, 1});
    rig.writer.Emit(kWriteDram,
                    {i % 12, 4096, rig.writer.EmitWithResult(kReadPointer, {out}), 2048});
    rig.writer.Emit(kWriteBarrier);
    rig.writer.Emit(kPopFront, {out, 1});
  });
}

TEST(TimingTest, StagesOverlapAndTheProfileNamesTheLimit) {
  Rig rig(kTimeAlone);
  EmitStream(rig);
  const KernelProfile profile = rig.Run().value();
  EXPECT_NEAR(AfterLaunch(rig), 100 * RoutineCycles(Wormhole(), rig.kernel.routines[0]), 100 * 80);
  EXPECT_EQ(profile.limit, Resource::kVectorUnit);
  EXPECT_GT(profile.limit_share, 0.95);
  EXPECT_EQ(profile.dram_bytes, 200 * 2048);
  EXPECT_EQ(profile.dram_write_bytes, 100 * 2048);
  EXPECT_GT(Stalled(profile, Unit::kReader, Stall::kFullBuffer), profile.cycles / 2);
  EXPECT_GT(Stalled(profile, Unit::kPack, Stall::kMath), profile.cycles / 2);
  EXPECT_TRUE(profile.intervals.empty());
}

// The cycles of 50 rounds of products, with a routine before the commit, after it, or both.
double ProductsWithRoutines(bool on_math, bool on_pack) {
  Rig rig(kTimeAlone);
  rig.kernel.routines = {{.body = std::vector<VectorInstruction>(30)}};
  const int64_t in = rig.AddBuffer("in", DataFormat::kBf16, 1);
  rig.reader.Emit(kReserveBack, {in, 1});
  rig.reader.Emit(kPushBack, {in, 1});
  rig.compute.Emit(kWaitFront, {in, 1});
  rig.compute.For(50, [&](Int /*i*/) {
    rig.compute.Emit(kAcquireDst);
    if (on_math) rig.compute.Emit(kRunRoutine, {0});
    rig.compute.For(16, [&](Int /*k*/) { rig.compute.Emit(MatmulCall{in, in}); });
    rig.compute.Emit(kCommitDst);
    if (on_pack) rig.compute.Emit(kRunRoutine, {0});
    rig.compute.Emit(kReleaseDst);
  });
  rig.compute.Emit(kPopFront, {in, 1});
  return AfterLaunch(rig);
}

TEST(TimingTest, ARoutineOnPackHidesBehindProductsButNotBehindARoutine) {
  const double products = ProductsWithRoutines(false, false);
  const double routines = 50 * 30 * kPassesPerTile;
  EXPECT_GT(ProductsWithRoutines(true, false), products + routines);
  EXPECT_LT(ProductsWithRoutines(false, true), 1.05 * products);
  EXPECT_GT(ProductsWithRoutines(true, true), products + 2 * routines);
}

TEST(TimingTest, FullSyncMakesMathWaitForPack) {
  Rig rig(kTimeAlone);
  EmitStream(rig);
  const double overlapped = AfterLaunch(rig);
  rig.kernel.full_sync = true;
  EXPECT_GT(AfterLaunch(rig) - overlapped, 99 * PackCycles(Wormhole(), DataFormat::kBf16, false));
}

TEST(TimingTest, IntervalsCoverEachUnitAndAgreeWithItsTotals) {
  Rig rig(kTimeAlone);
  EmitStream(rig);
  const KernelProfile profile = rig.Run(100000).value();
  ASSERT_FALSE(profile.intervals_truncated);
  std::map<Unit, double> busy;
  std::map<Unit, double> reached;
  for (const Interval& interval : profile.intervals) {
    EXPECT_NEAR(interval.begin,
                reached.try_emplace(interval.unit, profile.cores[0].start).first->second, 1e-6);
    reached[interval.unit] = interval.end;
    if (!interval.stalled) busy[interval.unit] += interval.end - interval.begin;
  }
  ASSERT_EQ(busy.size(), kUnitCount);
  for (const auto& [unit, cycles] : busy)
    EXPECT_NEAR(cycles, profile.units[static_cast<int>(unit)].busy, 1e-3);
  EXPECT_NEAR(reached[Unit::kWriter], profile.cycles, 1);

  for (const size_t bound : {3, 5, 12, 50}) {
    const KernelProfile bounded = rig.Run(bound).value();
    EXPECT_LE(bounded.intervals.size(), bound);
    EXPECT_TRUE(bounded.intervals_truncated);
    EXPECT_EQ(bounded.cycles, profile.cycles);
  }
}

TEST(TimingTest, ATransferTakesWhatTheCostsSay) {
  const Device& device = Wormhole();
  Rig rig(kTimeAlone);
  rig.reader.Emit(kReadCore, {3, 5, kScratch, kScratch, 4096});
  rig.reader.Emit(kReadBarrier);
  EXPECT_NEAR(AfterLaunch(rig),
              IssueCycles(device, Direction::kRead, 4096) + CoreLatencyCycles(device) +
                  4096 / LinkBytesPerCycle(device, Direction::kRead),
              4);
}

TEST(TimingTest, NoLaunchIsQuickerThanItsDispatch) {
  Rig rig(kTimeAlone);
  rig.AddBuffer("unused", DataFormat::kBf16, 1);
  rig.arguments = {std::vector<int64_t>(200)};
  EXPECT_NEAR(rig.Run().value().cycles, 2010 + 22 + 200 * 0.5, 1);
}

TEST(TimingTest, ABankTakesTimeForEachRequest) {
  Rig rig(kTimeAlone);
  rig.kernel.workers.clear();
  for (int i = 0; i < 64; ++i) rig.AddCore({i % 8, i / 8});
  rig.reader.For(100, [&](Int /*i*/) { rig.reader.Emit(kReadDram, {0, 0, kScratch, 32}); });
  rig.reader.Emit(kReadBarrier);
  EXPECT_NEAR(AfterLaunch(rig), 6400 * Wormhole().dram.request_cycles, 1000);
}

TEST(TimingTest, FlowsContendOnlyWhereTheyShareALink) {
  const auto cycles = [](Core second) {
    Rig rig(kTimeAlone);
    rig.AddCore(second);
    rig.reader.Emit(kWriteCore, {rig.reader.RuntimeArgument(0) + 2, rig.reader.RuntimeArgument(1),
                                 kScratch, kScratch, 300000});
    rig.reader.Emit(kWriteBarrier);
    return AfterLaunch(rig);
  };
  EXPECT_NEAR(cycles({0, 1}), 10000, 500);
  EXPECT_NEAR(cycles({1, 0}), 19000 * (1 + Wormhole().noc.arbitration_loss), 1000);
}

TEST(TimingTest, ReadsAndWritesShareABank) {
  Rig rig(kTimeAlone);
  rig.reader.Emit(kReadDram, {0, 0, kScratch, 300000});
  rig.reader.Emit(kReadBarrier);
  rig.writer.Emit(kWriteDram, {0, 1 << 20, kScratch / 2, 300000});
  rig.writer.Emit(kWriteBarrier);
  EXPECT_NEAR(AfterLaunch(rig), 600000 / BankBytesPerCycle(Wormhole()), 1000);
  EXPECT_EQ(rig.Run()->limit, Resource::kDram);
}

TEST(TimingTest, EstimatesOfDramBandwidthAreNearTheSimulation) {
  for (const Direction direction : {Direction::kRead, Direction::kWrite}) {
    for (const int cores : {1, 4, 8, 16, 32, 64}) {
      Rig rig(kTimeAlone);
      for (int i = 1; i < cores; ++i) rig.AddCore({i % 8, i / 8});
      const bool reads = direction == Direction::kRead;
      ProgramBuilder& code = reads ? rig.reader : rig.writer;
      code.For(40, [&](Int /*block*/) {
        code.For(48, [&](Int i) {
          code.Emit(reads ? kReadDram : kWriteDram,
                    {(i + code.RuntimeArgument(0) * 5 + code.RuntimeArgument(1)) % 12, 0, kScratch,
                     2048});
        });
        code.Emit(reads ? kReadBarrier : kWriteBarrier);
      });
      const double simulated = cores * 40 * 48 * 2048 / AfterLaunch(rig);
      EXPECT_NEAR(DramBytesPerCycle(Wormhole(), direction, cores) / simulated, 1, 0.2)
          << cores << " cores reach " << simulated;
    }
  }
}

TEST(TimingTest, ASemaphoreTakesItsHopsToArrive) {
  Rig rig(kTimeAlone);
  rig.AddCore({1, 0});
  ProgramBuilder& code = rig.reader;
  const Int x = code.RuntimeArgument(0);
  code.For(100, [&](Int i) {
    code.Emit(kSemaphoreWaitMin, {0, i + x});
    code.Emit(kSemaphoreIncrement, {0, Int(1) - x, 0, 1});
  });
  const NocConstants& noc = Wormhole().noc;
  const double lap = noc.size_x * noc.hop_cycles + noc.endpoint_cycles + 2 * noc.write_issue_cycles;
  EXPECT_NEAR(AfterLaunch(rig) / 100, lap, 25);
}

TEST(TimingTest, ALoadSteersTimeOrGivesItsAssumedValue) {
  const auto run = [](const SimulatorOptions& options, int32_t assumed) {
    Rig rig(options);
    rig.reader.Emit(kFillWords, {kScratch, 1, 1000});
    rig.reader.Emit(kFillWords,
                    {kScratch, rig.reader.EmitWithResult(kLoad, {kScratch, 4, 0, assumed}), 0});
    return rig.Run().value();
  };
  EXPECT_EQ(run({}, 1).cycles, run(kTimeAlone, 1000).cycles);
  EXPECT_EQ(run({}, 1).cycles - run(kTimeAlone, 1).cycles, FillWordsCycles(Wormhole(), 999));
  EXPECT_TRUE(run(kTimeAlone, 1).assumed_data);
  EXPECT_FALSE(run({}, 1).assumed_data);
}

}  // namespace
}  // namespace tilewright::tensix
