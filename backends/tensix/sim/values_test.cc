#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "backends/tensix/sim/test_rig.h"
#include "xla/float_formats.h"

namespace tilewright::tensix {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using enum Op;

std::vector<float> Counting(int64_t tiles, int period = 1 << 20) {
  std::vector<float> values(tiles * kTileElements);
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i % period);
  return values;
}

std::vector<float> Filled(float value) { return std::vector<float>(kTileElements, value); }

std::vector<int32_t> Words(Rig& rig, int64_t count, Core core = {}) {
  return Rig::Get<int32_t>(rig.simulator.L1(core, kScratch, 4 * count).value());
}

TEST(ValuesTest, ScalarCodeAgreesWithTheBuildersFolding) {
  const auto formulas = [](ProgramBuilder& code, Int a, Int b) {
    return std::vector<Int>{a * 3 + b, a - b, a / 7, a % 7,       a / 8,
                            a % 8,     a / b, a % b, Min(a, b),   Max(a, b),
                            a & b,     a ^ b, a < b, Equal(a, b), code.Select(a < 0, b, a)};
  };
  for (const int64_t a : {-100LL, 0LL, 5LL, 2147483647LL}) {
    Rig rig;
    rig.arguments = {{a, 5}};
    std::vector<int32_t> expected;
    for (const Int value : formulas(rig.reader, a, 5)) expected.push_back(value.constant());
    int64_t address = kScratch;
    for (const Int value :
         formulas(rig.reader, rig.reader.RuntimeArgument(0), rig.reader.RuntimeArgument(1))) {
      rig.reader.Emit(kFillWords, {std::exchange(address, address + 4), 1, value});
    }
    ASSERT_EQ(rig.Fault(), "");
    EXPECT_EQ(Words(rig, expected.size()), expected) << a;
  }
}

TEST(ValuesTest, RefusesToCompareWhatARegisterCannotHold) {
  Rig rig;
  rig.arguments = {{1 << 20}};
  const Int side = rig.reader.RuntimeArgument(0);
  rig.reader.Emit(kFillWords, {kScratch, 1, side * side < 5});
  const absl::Status status = rig.Run().status();
  EXPECT_TRUE(absl::IsUnimplemented(status)) << status;
  EXPECT_THAT(status.message(), testing::HasSubstr("does not fit a register of 32 bits"));
}

TEST(ValuesTest, TheUnpackerTakesATileOutOfAStrip) {
  Rig rig;
  const int64_t strip = rig.AddInput(Counting(2));
  rig.kernel.buffers[strip].strip_tiles = 2;
  Rig::Put(rig.simulator.L1({}, rig.kernel.buffers[strip].address, 8192).value(), Counting(2));
  rig.compute.Emit(kAcquireDst);
  rig.compute.Emit(kCopyTile, {strip, 1, 0, 0, 0, 0});
  const std::vector<float> tile = rig.RunForSlots();
  for (int64_t i = 0; i < kTileElements; ++i) ASSERT_EQ(tile[i], i / 32 * 64 + 32 + i % 32) << i;
}

TEST(ValuesTest, ThePackerWritesATileIntoAStripUpToACeiling) {
  Rig rig;
  std::vector<float> values = Counting(1, 32);
  for (float& value : values) value -= 4;
  const int64_t in = rig.AddInput(values);
  const int64_t strip = rig.AddBuffer("strip", DataFormat::kF32, 2);
  rig.kernel.buffers[strip].strip_tiles = 2;
  rig.compute.Emit(kAcquireDst);
  rig.compute.Emit(kCopyTile, {in, 0, 0, 0, 0, 0});
  rig.compute.Emit(kCommitDst);
  rig.compute.Emit(kReserveBack, {strip, 2});
  rig.compute.Emit(kPackTile, {0, strip, 0, PackMode().Encode()});
  rig.compute.Emit(kPackTile, {0, strip, 1, PackMode{Packing::kRelu, FloatToBf16(6)}.Encode()});
  rig.compute.Emit(kReleaseDst);
  ASSERT_EQ(rig.Fault(), "");
  const std::vector<float> rows =
      Rig::Get<float>(rig.simulator.L1({}, rig.kernel.buffers[strip].address, 8192).value());
  for (size_t i = 0; i < rows.size(); ++i)
    ASSERT_EQ(rows[i], i % 64 < 32 ? values[i % 32] : std::clamp(values[i % 32], 0.0F, 6.0F)) << i;
}

TEST(ValuesTest, LoopsAndBranches) {
  Rig rig;
  ProgramBuilder& code = rig.writer;
  const ProgramBuilder::Variable digits = code.Declare(0);
  const auto append = [&](Int digit) { code.Assign(digits, code.Read(digits) * 10 + digit); };
  code.For(code.RuntimeArgument(0), [&](Int /*never*/) { append(7); });
  code.ForRuns(0, 9, [&](Int i) {
    code.If(i & 1, [&] { append(i); }, [&] { append(9); });
    return i + 1;
  });
  code.Emit(kFillWords, {kScratch, 1, code.Read(digits)});
  ASSERT_EQ(rig.Fault(), "");
  EXPECT_THAT(Words(rig, 1), ElementsAre(9137));
}

TEST(ValuesTest, LoadsAndCopiesElements) {
  Rig rig;
  Rig::Put(rig.simulator.L1({}, kScratch + 64, 4).value(), std::vector<int16_t>{-2, 3});
  for (const int is_signed : {0, 1}) {
    rig.reader.Emit(kFillWords,
                    {kScratch + 4 * is_signed, 1,
                     rig.reader.EmitWithResult(kLoad, {kScratch + 64, 2, is_signed, 0})});
  }
  rig.reader.Emit(kCopyElements, {kScratch + 8, kScratch + 66, 2, 2, 2, -2});
  ASSERT_EQ(rig.Fault(), "");
  EXPECT_THAT(Words(rig, 3), ElementsAre(0xfffe, -2, 0xfffe0003));
}

TEST(ValuesTest, TransfersReachCoresThatDoNotRunTheKernel) {
  Rig rig;
  Rig::Put(rig.simulator.L1({7, 7}, kScratch, 4).value(), std::vector<int32_t>{42});
  rig.reader.Emit(kFillWords, {kScratch, 1, 5});
  rig.reader.Emit(kReadCore, {7, 7, kScratch, kScratch + 16, 4});
  rig.reader.Emit(kReadBarrier);
  rig.reader.Emit(kWriteMulticast, {0, 0, 1, 1, kScratch, kScratch + 16, 4, 0});
  rig.reader.Emit(kWriteDram, {11, (1 << 30) - 16, kScratch + 16, 4});
  rig.reader.Emit(kWriteBarrier);
  ASSERT_EQ(rig.Fault(), "");
  EXPECT_THAT(Words(rig, 1, {1, 1}), ElementsAre(42));
  EXPECT_THAT(Words(rig, 1, {0, 0}), ElementsAre(5));
  EXPECT_THAT(Words(rig, 1, {2, 1}), ElementsAre(-1));
  EXPECT_THAT(Rig::Get<int32_t>(rig.simulator.Dram(11, (1 << 30) - 16, 4).value()),
              ElementsAre(42));
}

TEST(ValuesTest, CopyBroadcastsAndThenTransposes) {
  for (const Broadcast broadcast : {Broadcast::kNone, Broadcast::kFirstRow, Broadcast::kFirstColumn,
                                    Broadcast::kFirstElement}) {
    Rig rig;
    const int64_t in = rig.AddInput(Counting(2));
    rig.compute.Emit(kAcquireDst);
    for (const int transpose : {0, 1})
      rig.compute.Emit(kCopyTile, {in, 1, transpose, static_cast<int>(broadcast), transpose, 0});
    const std::vector<float> out = rig.RunForSlots(3);
    for (int i = 0; i < kTileElements; ++i) {
      const int row =
          broadcast == Broadcast::kNone || broadcast == Broadcast::kFirstColumn ? i / 32 : 0;
      const int column =
          broadcast == Broadcast::kNone || broadcast == Broadcast::kFirstRow ? i % 32 : 0;
      ASSERT_EQ(out[i], 1024 + row * 32 + column);
      ASSERT_EQ(out[1024 + i % 32 * 32 + i / 32], out[i]);
      ASSERT_EQ(out[2048 + i], 0);
    }
  }
}

TEST(ValuesTest, MatmulBlockFollowsItsStride) {
  const std::vector<float> a = Counting(4, 13);
  const std::vector<float> b = Counting(3, 7);
  for (const int transpose : {0, 1}) {
    Rig rig;
    const int64_t left = rig.AddInput(a);
    const int64_t right = rig.AddInput(b);
    rig.compute.Emit(kAcquireDst);
    rig.compute.Emit(kMatmulBlock, {left, right, 1, 1, 0, 2, 2, 2, transpose});
    rig.compute.Emit(kMatmulBlock, {left, right, 99, 99, 0, 0, 2, 2, transpose});
    const std::vector<float> out = rig.RunForSlots(4);
    for (int i = 0; i < 4 * kTileElements; ++i) {
      const int slot = i / 1024;
      float sum = 0;
      for (int k = 0; k < 32; ++k) {
        sum += a[(1 + slot / 2 * 2) * 1024 + i % 1024 / 32 * 32 + k] *
               b[(1 + slot % 2) * 1024 + (transpose != 0 ? i % 32 * 32 + k : k * 32 + i % 32)];
      }
      ASSERT_EQ(out[i], sum) << i;
    }
  }
}

TEST(ValuesTest, EachFidelityPhaseAddsItsPartialProduct) {
  // Each has a high part of 1, a low part, and bits that never count.
  const float narrow = 1 + 0x1p-5F + 0x1p-10F;
  const float wide = 1 + 0x1p-7F + 0x1p-11F;
  float expected = 0;
  int phases = 0;
  for (const float partial : {1.0F, 0x1p-5F, 0x1p-7F, 0x1p-12F}) {
    expected += partial;
    Rig rig;
    rig.kernel.fidelity = static_cast<Fidelity>(++phases);
    const int64_t source_a = rig.AddInput(Filled(narrow));
    const int64_t source_b = rig.AddInput(Filled(wide));
    rig.compute.Emit(kAcquireDst);
    rig.compute.Emit(kMatmulBlock, {source_b, source_a, 0, 0, 0, 1, 1, 1, 0});
    rig.compute.Emit(kMultiplyTiles, {source_a, source_b, 0, 0, 1, 0});
    rig.compute.Emit(kSubtractTiles, {source_a, source_b, 0, 0, 2, 0});
    const std::vector<float> out = rig.RunForSlots(3);
    EXPECT_EQ(out[0], 32 * expected);
    EXPECT_EQ(out[1024], expected);
    EXPECT_EQ(out[2048], narrow - (1 + 0x1p-7F));
  }
}

TEST(ValuesTest, AccumulatingKeepsTheSlotsBitsAndIgnoresTheFidelity) {
  Rig rig;
  rig.kernel.fidelity = Fidelity::kLoFi;
  const float x = 1 + 0x1p-7F;
  const int64_t start = rig.AddInput(Filled(0x1p-20F));
  const int64_t term = rig.AddInput(Filled(x));
  rig.compute.Emit(kAcquireDst);
  rig.compute.Emit(kCopyTile, {start, 0, 0, 0, 0, 0});
  rig.compute.Emit(kAccumulateProducts, {term, term, 0, 0, 0, 0});
  rig.compute.Emit(kAccumulateSums, {term, term, 0, 0, 0, 0});
  EXPECT_THAT(rig.RunForSlots(), Each(0x1p-20F + x * x + 2 * x));
}

TEST(ValuesTest, NarrowDstRoundsEverySixteenTerms) {
  std::vector<float> b = Filled(0x1p-12F);
  std::fill_n(b.begin(), 8 * 32, 0.125F);
  std::fill_n(b.begin() + 28 * 32, 4 * 32, 0);
  for (const bool wide : {true, false}) {
    Rig rig;
    rig.kernel.wide_dst = wide;
    const int64_t ones = rig.AddInput(Filled(1));
    const int64_t right = rig.AddInput(b);
    rig.compute.Emit(kAcquireDst);
    rig.compute.Emit(kMatmulBlock, {ones, right, 0, 0, 0, 1, 1, 1, 0});
    // Rounded only once, the sum would be 1 + 2^-7.
    EXPECT_THAT(rig.RunForSlots(), Each(wide ? 1 + 20 * 0x1p-12F : 1));
  }
}

TEST(ValuesTest, RoutineKeepsALoadedValueAcrossAStoreToItsSlot) {
  using V = VectorOpcode;
  Rig rig;
  rig.kernel.routines = {
      {.setup = {{V::kLoadScalarHigh, 7}, {V::kLoadScalarLow, 7}},
       .body = {{V::kLoad, 0},
                {.opcode = V::kMultiplyAdd, .d = 1, .a = 0, .b = 7, .c = kOneRegister},
                {V::kStore, kOneRegister},
                {.opcode = V::kStore, .d = 1, .immediate = kPassesPerTile},
                {.opcode = V::kStore, .d = 0, .immediate = 2 * kPassesPerTile}}}};
  const int64_t in = rig.AddInput(Counting(1));
  rig.compute.Emit(kAcquireDst);
  rig.compute.Emit(kCopyTile, {in, 0, 0, 0, 0, 0});
  rig.compute.Emit(kRunRoutine, {0, std::bit_cast<uint32_t>(2.0F)});
  const std::vector<float> out = rig.RunForSlots(3);
  for (int i = 0; i < kTileElements; ++i) {
    ASSERT_EQ(out[i], 1);
    ASSERT_EQ(out[1024 + i], 2 * i + 1);
    ASSERT_EQ(out[2048 + i], i);
  }
}

TEST(ValuesTest, NotesAnInfinityInAProductUnlessItIsPadding) {
  std::vector<float> a = Filled(1);
  a[9 * 32] = INFINITY;
  for (const int rows : {9, 10}) {
    Rig rig;
    const int64_t left = rig.AddInput(a);
    const int64_t right = rig.AddInput(Filled(1));
    rig.compute.Emit(kAcquireDst);
    rig.compute.Emit(kNoteExtent, {rows, 32});
    rig.compute.Emit(kMatmulBlock, {left, right, 0, 0, 0, 1, 1, 1, 0});
    EXPECT_EQ(rig.RunForSlots()[0], 32);
    EXPECT_EQ(rig.simulator.TakeHazards().has_non_finite, rows == 10);
  }
}

TEST(ValuesTest, ComputeAccumulatesIntoABufferThatItThenReads) {
  Rig rig;
  const int64_t in = rig.AddInput(Filled(1.5F));
  const int64_t sums = rig.AddBuffer("sums", DataFormat::kBf16, 1);
  rig.compute.Emit(kReserveBack, {sums, 1});
  rig.compute.For(3, [&](Int i) {
    rig.compute.Emit(kAcquireDst);
    rig.compute.Emit(kCopyTile, {in, 0, 0, 0, 0, 0});
    rig.compute.Emit(kCommitDst);
    rig.compute.Emit(kPackTile, {0, sums, 0, Int(0) < i});
    rig.compute.Emit(kReleaseDst);
  });
  rig.compute.Emit(kPushBack, {sums, 1});
  rig.compute.Emit(kWaitFront, {sums, 1});
  rig.compute.Emit(kAcquireDst);
  rig.compute.Emit(kCopyTile, {sums, 0, 0, 0, 0, 0});
  EXPECT_THAT(rig.RunForSlots(), Each(4.5F));
}

}  // namespace
}  // namespace tilewright::tensix
