#include "tuning/precision/rounding.h"

#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/index/tiling.h"
#include "xla/literal_ops.h"

namespace tilewright::tuning {
namespace {

using ::testing::ElementsAre;

std::vector<double> Rounded(const std::vector<double>& values, Rounding rounding,
                            const Dims& order) {
  Shape shape(ElementType::kF32, {2, 2});
  const Literal array = FromLanes(shape, values);
  shape.layout() = Tiling{order, 1, 1}.ToLayout();
  return ToLanes<double>(Round(array, rounding, shape, /*threads=*/1));
}

TEST(RoundingTest, TheLayoutSaysWhichElementsShareAnExponent) {
  EXPECT_THAT(Rounded({64, 1, 2, 3}, Rounding::kBfp4, {0, 1}), ElementsAre(64, 0, 2, 3));
  EXPECT_THAT(Rounded({64, 1, 2, 3}, Rounding::kBfp4, {1, 0}), ElementsAre(64, 1, 0, 3));
  EXPECT_THAT(Rounded({64, 1.25, 2, 3}, Rounding::kBfp8, {0, 1}), ElementsAre(64, 1, 2, 3));
}

TEST(RoundingTest, LoFiKeepsSevenBitsOfTheLeftFactorAndFiveOfTheRight) {
  const std::vector<double> values = {255, -255, 31, 0};
  EXPECT_THAT(Rounded(values, Rounding::kLeftFactorAtLoFi, {0, 1}), ElementsAre(254, -254, 31, 0));
  EXPECT_THAT(Rounded(values, Rounding::kRightFactorAtLoFi, {0, 1}), ElementsAre(248, -248, 31, 0));
}

}  // namespace
}  // namespace tilewright::tuning
