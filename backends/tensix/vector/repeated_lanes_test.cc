#include "backends/tensix/vector/repeated_lanes.h"

#include "backends/tensix/vector/test_bench.h"
#include "gtest/gtest.h"

namespace tilewright::tensix::lanes {
namespace {

// Two slots that repeat as they are asked to, and two to spare.
std::vector<Tile> Operands(Repetition repetition) {
  std::vector<Tile> dst(4);
  for (int64_t i = 0; i < kTileElements; ++i) {
    const int64_t row = repetition.down_rows ? 0 : i / kTileSide;
    const int64_t column = repetition.across_columns ? 0 : i % kTileSide;
    dst[0].words[i] = BitsOf(1 + static_cast<float>(row * kTileSide + column));
    dst[1].words[i] = BitsOf(3 + static_cast<float>(row + column));
  }
  return dst;
}

TEST(RepeatedLanesTest, GivesTheSameTileInUnderHalfTheTime) {
  for (const Architecture architecture : {Architecture::kWormhole, Architecture::kBlackhole}) {
    const VectorRoutine looped = AssembleFormula(architecture, 2, [](absl::Span<const Vec> x) {
      return Apply(VectorFunction::kDivide, Leeway::kNone, x);
    });
    for (const Repetition repetition : {Repetition{true, false}, {false, true}, {true, true}}) {
      const VectorRoutine straight = WithoutRepeatedPasses(looped, repetition).value_or(looped);
      std::vector<Tile> expected = Operands(repetition);
      std::vector<Tile> actual = expected;
      VectorUnit{architecture}.Run(looped, {}, expected.data());
      VectorUnit{architecture}.Run(straight, {}, actual.data());
      EXPECT_TRUE(std::ranges::equal(actual[0].words, expected[0].words));
      EXPECT_LT(2 * straight.Cycles(), looped.Cycles());
    }
  }
}

TEST(RepeatedLanesTest, LeavesARoutineThatKnowsItsPosition) {
  Code code(Architecture::kWormhole);
  code.Store(code.Row(), 0);
  EXPECT_FALSE(WithoutRepeatedPasses(Assemble(code, 0).value_or(Assembled{}).routine,
                                     {.across_columns = true}));
}

}  // namespace
}  // namespace tilewright::tensix::lanes
