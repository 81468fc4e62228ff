#include "hlo/index/index_expr.h"

#include <array>
#include <functional>
#include <random>

#include "gtest/gtest.h"
#include "hlo/index/tiling.h"

namespace tilewright {
namespace {

TEST(IndexExpr, ReshapeAndBackIsTheIdentity) {
  const IndexExpr position = IndexExpr::Variable(0, 7 * 11 * 90);
  EXPECT_EQ(Linearize(Delinearize(position, {7, 11, 6, 15}), {7, 11, 6, 15}), position);
}

TEST(IndexExpr, LanesPassThroughAnAlignedDivision) {
  const IndexExpr tile = IndexExpr::Variable(0, 24);
  const IndexExpr lane = IndexExpr::Variable(1, 32);
  EXPECT_EQ((tile * 32 + lane).FloorDiv(64), tile.FloorDiv(2));
  EXPECT_EQ((tile * 32 + lane).Mod(64), tile.Mod(2) * 32 + lane);
}

using Point = std::array<int64_t, 3>;
constexpr Point kSizes = {12, 5, 32};

// An expression, and the same arithmetic with no simplification.
struct Sample {
  IndexExpr expr;
  std::function<int64_t(const Point&)> value;
};

Sample RandomSample(std::mt19937& random, int depth) {
  if (depth == 0) {
    const int id = random() % 3;
    return {IndexExpr::Variable(id, kSizes[id]), [=](const Point& p) { return p[id]; }};
  }
  const Sample a = RandomSample(random, depth - 1);
  const int64_t n = std::array{2, 3, 4, 5, 6, 8, 12, 32}[random() % 8];
  const int64_t m = static_cast<int64_t>(random() % 9) - 4;
  switch (random() % 5) {
    case 0:
      return {a.expr.FloorDiv(n), [=](const Point& p) { return FloorDivide(a.value(p), n); }};
    case 1:
      return {a.expr.Mod(n), [=](const Point& p) { return (a.value(p) % n + n) % n; }};
    case 2:
      return {a.expr * m + n, [=](const Point& p) { return a.value(p) * m + n; }};
    case 3:
      return {a.expr.FloorDiv(n).Mod(3) * n + a.expr.Mod(n),
              [=](const Point& p) { return (a.value(p) % (3 * n) + 3 * n) % (3 * n); }};
    default:
      const Sample b = RandomSample(random, depth - 1);
      return {a.expr * n + b.expr, [=](const Point& p) { return a.value(p) * n + b.value(p); }};
  }
}

TEST(IndexExpr, SimplifyingKeepsEveryValueWithinItsBounds) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    const Sample sample = RandomSample(random, 1 + trial % 5);
    for (int i = 0; i < 30; ++i) {
      Point point;
      for (int d = 0; d < 3; ++d) point[d] = static_cast<int64_t>(random() % kSizes[d]);
      const int64_t value = sample.expr.Evaluate([&](int32_t id) { return point[id]; });
      ASSERT_EQ(value, sample.value(point)) << trial;
      ASSERT_GE(value, sample.expr.min());
      ASSERT_LE(value, sample.expr.max());
    }
  }
}

TEST(Tiling, MergedColumnsNeedNoPadding) {
  const Tiling tiling{{0, 1, 2}, 1, 2};
  const Shape shape = Shape(ElementType::kBf16, {768, 12, 64}).WithLayout(tiling.ToLayout());
  EXPECT_EQ(shape.ToString(true), "bf16[768,12,64]{2,1,0:T(32,*,32)}");
  EXPECT_EQ(Tiling::Of(shape), tiling);
  EXPECT_EQ(tiling.PaddedElements(shape.dims()), 768 * 768);
}

}  // namespace
}  // namespace tilewright
