#include "tuning/precision/budget.h"

#include <cmath>
#include <limits>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tuning/precision/split.h"
#include "xla/literal_ops.h"

namespace tilewright::tuning {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using enum Measure;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Literal Array(const Dims& dims, const std::vector<double>& values) {
  return FromLanes(Shape(ElementType::kF32, dims), values);
}

Samples SamplesOf(const Literal& array) {
  Samples samples;
  samples.Append(array);
  return samples;
}

Score Scored(Measure measure, const Literal& actual, const Literal& reference) {
  return ScoreOf(measure, {SamplesOf(actual)}, {SamplesOf(reference)});
}

double Figure(Measure measure, const Literal& actual, const Literal& reference) {
  return FigureOf(measure, Scored(measure, actual, reference).loss);
}

TEST(BudgetTest, GivesEachMeasuresFigure) {
  const Literal reference = Array({2, 2}, {1, 2, 3, 4});
  const Literal swapped = Array({2, 2}, {2, 1, 3, 4});
  EXPECT_NEAR(Figure(kCorrelation, swapped, reference), 0.8, 1e-12);
  EXPECT_NEAR(Figure(kRelativeError, swapped, reference), std::sqrt(2.0 / 30), 1e-12);
  EXPECT_EQ(Figure(kAgreement, swapped, reference), 0.5);

  const Literal stretched = Array({2, 2}, {3, 5, 7, 9});
  EXPECT_NEAR(Figure(kCorrelation, stretched, reference), 1, 1e-12);
  EXPECT_GT(Figure(kRelativeError, stretched, reference), 1);
}

TEST(BudgetTest, IntegersAgreeIfTheyAreEqual) {
  const auto tokens = [](const std::vector<double>& values) {
    return Convert(Array({4}, values), ElementType::kS32, 1);
  };
  EXPECT_EQ(Figure(kAgreement, tokens({7, 1, 2, 9}), tokens({7, 1, 3, 9})), 0.75);
}

TEST(BudgetTest, AMaskDoesNotCountButANewInfinityDoes) {
  const Literal masked = Array({4}, {1, -kInfinity, 3, 4});
  EXPECT_NEAR(Figure(kCorrelation, masked, masked), 1, 1e-12);
  const Literal overflowed = Array({4}, {1, -kInfinity, kInfinity, 4});
  EXPECT_NEAR(Figure(kCorrelation, overflowed, masked), 0, 1e-12);
  EXPECT_NEAR(Figure(kRelativeError, overflowed, masked), 1, 1e-12);
}

TEST(BudgetTest, CautionGrowsWithTheSpreadOfTheSamples) {
  const std::vector<double> ones(100, 1);
  std::vector<double> one_off = ones;
  one_off[3] = 2;
  const Score even =
      Scored(kRelativeError, Array({100}, std::vector(100, 1.1)), Array({100}, ones));
  const Score uneven = Scored(kRelativeError, Array({100}, one_off), Array({100}, ones));
  EXPECT_NEAR(even.loss, uneven.loss, 1e-6);
  EXPECT_NEAR(even.cautious_loss / even.loss, 1.02, 1e-6);
  EXPECT_NEAR(uneven.cautious_loss / uneven.loss, 2, 1e-6);
}

TEST(SplitTest, HoldsOutTheLaterHalfOfTheSetsOrOfTheBatch) {
  const Literal result = Array({3, 2}, {1, 2, 3, 4, 5, 6});
  const Split of_sets = *SplitInputs(kCorrelation, {result, result, result}, {});
  EXPECT_THAT(of_sets.searched.sets, ElementsAre(0, 1));
  EXPECT_THAT(of_sets.held_out.sets, ElementsAre(2));

  const Split of_batch = *SplitInputs(kCorrelation, {result}, {});
  EXPECT_THAT(of_batch.searched.Gather({result})[0].values, ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(of_batch.held_out.Gather({result})[0].values, ElementsAre(5, 6));
}

TEST(SplitTest, JudgesTheFloatsThatCanBeMeasured) {
  const Literal varied = Array({2, 2}, {1, 2, 3, 4});
  const Literal result =
      Literal::Tuple({Convert(varied, ElementType::kS32, 1), Array({2}, {5, 5}), varied});
  EXPECT_THAT(SplitInputs(kCorrelation, {result}, {})->searched.leaves, ElementsAre(2));
  EXPECT_THAT(SplitInputs(kCorrelation, {result}, {0})->searched.leaves, ElementsAre(0));
  EXPECT_THAT(SplitInputs(kCorrelation, {result}, {1}).status().message(),
              HasSubstr("not defined"));
  EXPECT_THAT(SplitInputs(kCorrelation, {result}, {3}).status().message(), HasSubstr("no such"));
}

TEST(SplitTest, RefusesASingleSample) {
  EXPECT_THAT(SplitInputs(kCorrelation, {Array({1, 2}, {1, 2})}, {}).status().message(),
              HasSubstr("two or more sets"));
}

}  // namespace
}  // namespace tilewright::tuning
