#include "backends/tensix/plan/distribution.h"

#include <set>

#include "gtest/gtest.h"

namespace tilewright::tensix {
namespace {

constexpr CoreOrder kRowsOfEight = {.across = 8};

void ExpectAHomeForEachPage(const Distribution& distribution) {
  SCOPED_TRACE(distribution.ToString());
  std::set<std::pair<int64_t, int64_t>> taken;
  for (int64_t row = 0; row < distribution.pages.rows; ++row) {
    for (int64_t column = 0; column < distribution.pages.columns; ++column) {
      const auto [place, slot] = distribution.Locate(row, column);
      ASSERT_TRUE(place >= 0 && place < distribution.places) << row << "," << column;
      ASSERT_TRUE(slot >= 0 && slot < distribution.slots()) << row << "," << column;
      ASSERT_TRUE(taken.emplace(place, slot).second) << row << "," << column;
    }
  }
}

TEST(Distribution, GivesEachPageAHomeOfItsOwn) {
  for (const int64_t rows : {1, 2, 7, 24}) {
    for (const int64_t columns : {1, 3, 12, 25}) {
      const PageGrid pages = {rows, columns};
      for (const int64_t places : {1, 7, 8, 12, 64}) {
        ExpectAHomeForEachPage(Distribution::InDram(pages, places));
        ExpectAHomeForEachPage(Distribution::InRuns(pages, places, kRowsOfEight));
        ExpectAHomeForEachPage(
            Distribution::Interleaved(pages, MemoryKind::kL1, places, kRowsOfEight, 3));
      }
      for (const Shards shards : {Shards{5, 25, 1, 0}, {24, 4, 0, 1}, {4, 4, 8, 1}, {4, 4, 1, 6}})
        ExpectAHomeForEachPage(Distribution::Sharded(pages, MemoryKind::kL1, shards, kRowsOfEight));
    }
  }
}

TEST(Distribution, SpreadsAColumnOverAllBanksWhateverTheirNumber) {
  for (const int64_t banks : {7, 8, 12}) {
    const Distribution distribution = Distribution::InDram({banks, 168}, banks);
    std::set<int64_t> used;
    for (int64_t row = 0; row < banks; ++row) used.insert(distribution.Locate(row, 0).place);
    EXPECT_EQ(std::ssize(used), banks);
  }
}

TEST(Distribution, KeepsAShardRowByRow) {
  const auto blocks = Distribution::Sharded({8, 6}, MemoryKind::kL1, {4, 3, 8, 1}, kRowsOfEight);
  const auto [place, slot] = blocks.Locate(5, 4);
  EXPECT_EQ(blocks.cores.CoreAt(place), (Core{1, 1}));
  EXPECT_EQ(slot, 4);
  EXPECT_EQ(blocks.ShareOn({1, 1}, {.top = 4, .bottom = 8, .left = 0, .right = 6}), 0.5);
}

TEST(CoreOrder, FillsOneRectangleBeforeTheNext) {
  constexpr CoreOrder kOrder = {.width = 2, .height = 3, .across = 4};
  EXPECT_EQ(kOrder.CoreAt(5), (Core{1, 2}));
  EXPECT_EQ(kOrder.CoreAt(6), (Core{2, 0}));
  EXPECT_EQ(kOrder.CoreAt(24), (Core{0, 3}));
  for (int64_t number = 0; number < 48; ++number)
    EXPECT_EQ(kOrder.NumberOf(kOrder.CoreAt(number)), number);
  EXPECT_EQ(kOrder.NumberOf({8, 0}), std::nullopt);
}

}  // namespace
}  // namespace tilewright::tensix
