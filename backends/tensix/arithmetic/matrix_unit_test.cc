#include "backends/tensix/arithmetic/matrix_unit.h"

#include <algorithm>
#include <cmath>
#include <memory>

#include "backends/tensix/arithmetic/test_hosts.h"

namespace tilewright::tensix {
namespace {

using MatrixUnitTest = OnEveryHost;
INSTANTIATE_TEST_SUITE_P(Hosts, MatrixUnitTest, testing::ValuesIn(InstructionSets()));

Tile Filled(float value) {
  Tile tile;
  std::ranges::fill(tile.words, Bits(value));
  return tile;
}

// bf16 values whose exponents lie up to `broadcast` on either side of 0.
Tile Random(int seed, int broadcast) {
  std::mt19937 random(seed);
  Tile tile;
  for (uint32_t& word : tile.words) {
    const uint32_t exponent = 127 - broadcast + random() % (2 * broadcast + 1);
    word = random() % 16 == 0 ? 0 : (random() & 0x807f0000) | exponent << 23;
  }
  return tile;
}

int64_t Multiply(const MatrixUnit& unit, const Tile& left, const Tile& right, Fidelity fidelity,
                 Tile& sum, Extent extent = {}) {
  const auto a = std::make_unique<Factor>();
  const auto b = std::make_unique<Factor>();
  a->tile = left;
  b->tile = right;
  a->Prepare(Factor::Side::kLeft, fidelity);
  b->Prepare(Factor::Side::kRight, fidelity);
  return unit.MultiplyAccumulate(*a, *b, fidelity, extent, sum);
}

// What follows says in doubles, which round nothing here, what the unit does in integers.

// The bits of x that a phase takes, and the place of their last.
std::pair<double, double> Part(float x, int high_bits, bool is_low) {
  if (x == 0) return {0, 0};
  const double place = std::ldexp(1, std::ilogb(x) + 1 - high_bits);
  const double high = std::trunc(x / place) * place;
  return is_low ? std::pair(x - high, std::ldexp(place, -high_bits)) : std::pair(high, place);
}

// The sum of eight terms, and the largest of their places.
std::pair<double, double> Group(const uint32_t* row, const uint32_t* column, int phase) {
  double terms[8];
  double place = 0;
  for (int k = 0; k < 8; ++k) {
    const auto [a, place_of_a] = Part(Value(row[k]), 7, phase >= 2);
    const auto [b, place_of_b] = Part(Value(column[k * kTileSide]), 5, phase % 2 == 1);
    terms[k] = a * b;
    place = std::max(place, place_of_a * place_of_b);
  }
  double sum = 0;
  for (const double term : terms) sum += term == 0 ? 0 : std::round(term / place) * place;
  return {sum, place};
}

double Instruction(const uint32_t* row, const uint32_t* column, int phase, double held) {
  const auto [first, place_of_first] = Group(row, column, phase);
  const auto [second, place_of_second] = Group(row + 8, column + 8 * kTileSide, phase);
  const double place = std::max(std::max(place_of_first, place_of_second) * 0x1p-13,
                                held == 0 ? 0 : std::ldexp(1, std::ilogb(held) - 23));
  if (place == 0) return 0;
  const double total =
      std::floor(first / place + 0.5) + std::floor(second / place + 0.5) + std::round(held / place);
  if (total == 0) return 0;
  const double last = std::ldexp(1, std::ilogb(total) - 23);
  return std::round(total / last) * last * place;
}

TEST_P(MatrixUnitTest, ProductsFollowThePublishedSteps) {
  for (const int broadcast : {0, 1, 3, 8, 20, 45, 60}) {
    for (int phases = 1; phases <= 4; ++phases) {
      const Tile left = Random(phases, broadcast);
      const Tile right = Random(10 + phases, broadcast);
      const Tile start = Random(20 + phases, broadcast);
      Tile sum = start;
      Multiply({}, left, right, static_cast<Fidelity>(phases), sum);
      for (int i = 0; i < kTileElements; ++i) {
        double expected = Value(start.words[i]);
        for (int phase = 0; phase < phases; ++phase) {
          for (const int k : {0, 16}) {
            expected = Instruction(left.words + i / kTileSide * kTileSide + k,
                                   right.words + k * kTileSide + i % kTileSide, phase, expected);
          }
        }
        ASSERT_EQ(Value(sum.words[i]), expected) << broadcast << " " << phases << " " << i;
      }
    }
  }
}

TEST_P(MatrixUnitTest, SmallTermsVanishBesideALargeOneUnlessArithmeticIsIdeal) {
  Tile left = {};
  std::fill_n(left.words, 8, Bits(1));
  left.words[0] = Bits(4096);
  Tile sum = {};
  Multiply({}, left, Filled(1), Fidelity::kHiFi4, sum);
  EXPECT_EQ(Value(sum.words[0]), 4096);
  sum = {};
  MultiplyAccumulateIdeally(left, Filled(1), /*wide_dst=*/true, sum);
  EXPECT_EQ(Value(sum.words[0]), 4103);
}

TEST_P(MatrixUnitTest, OnlyWormholeHasTheErratumAndPaddingDoesNotCount) {
  Tile left = {};
  left.words[0] = Bits(-1);
  left.words[8] = Bits(-0x1p-23F);
  left.words[16] = Bits(1);
  for (const bool has_erratum : {true, false}) {
    Tile sum = {};
    const int64_t errata =
        Multiply({.has_erratum = has_erratum}, left, Filled(1), Fidelity::kLoFi, sum, {1, 3});
    EXPECT_EQ(errata, has_erratum ? 3 : 0);
    EXPECT_EQ(Value(sum.words[0]), has_erratum ? -16 : -0x1p-23F);
  }
}

TEST_P(MatrixUnitTest, InfinityIsALargeNumber) {
  Tile left = {};
  left.words[0] = Bits(INFINITY);
  Tile sum = {};
  Multiply({}, left, Filled(0x1p-100F), Fidelity::kHiFi3, sum);
  EXPECT_EQ(Value(sum.words[0]), 0x1p28F);
}

TEST_P(MatrixUnitTest, AnElementwiseSumKeepsElevenBits) {
  for (const auto& [small, expected] : {std::pair(0x1p-10F, 1 + 0x1p-10F), {0x1p-12F, 1}}) {
    Tile sum = {};
    MatrixUnit().AccumulateSums(Filled(1), Filled(small), {}, sum);
    EXPECT_EQ(Value(sum.words[0]), expected);
  }
}

}  // namespace
}  // namespace tilewright::tensix
