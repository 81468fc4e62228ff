// The export's vector code, on the stand-in for the vector unit, against the simulator's.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>
#include <vector>

#include "absl/strings/str_format.h"
#include "backends/tensix/sim/compute_engine.h"
#include "backends/tensix/sim/vector_math.h"
#include "gtest/gtest.h"

constexpr bool DST_ACCUM_MODE = true;
#include "backends/tensix/metalium/support/tiles.hpp"

namespace tilewright::tensix {
namespace {

constexpr int kTiles = 24;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

uint32_t Bits(float value) { return std::bit_cast<uint32_t>(value); }
float Float(uint32_t word) { return std::bit_cast<float>(word); }
uint32_t Flushed(uint32_t word) { return (word & 0x7f800000) == 0 ? word & 0x80000000 : word; }

uint32_t& InSlot(int slot, int64_t element) {
  const int64_t position = PositionInTile(element / kTileSide, element % kTileSide);
  return standin::unit.dst[slot * 64 + position / kFaceSide][position % kFaceSide];
}

void Put(int slot, const Tile& tile) {
  for (int64_t i = 0; i < kTileElements; ++i) InSlot(slot, i) = tile.words[i];
}

enum class Kind : uint8_t { kFloat, kInteger };

// Tile 0 pairs each special value with each. The others have ever wider ranges of exponents.
Tile Operands(Kind kind, int number, int side) {
  const uint32_t integers[] = {0,          1,    2,      7,         31,         32,
                               2047,       2048, 65535,  0x1000001, 0x3fffffff, 0x7fffff80,
                               0x7fffffff, 3,    0x7c00, 0x80000000};
  const float floats[] = {0,  1,     0.5,   2,    3,       2.5,     1e-30, 1e30,
                          88, 65504, 65520, 3e38, 0x1p31F, 0x1p23F, NAN,   kInfinity};
  std::mt19937 random(2 * number + side);
  Tile tile;
  for (int i = 0; i < kTileElements; ++i) {
    const int special = side == 0 ? i / 32 : i % 32;
    const uint32_t word = random();
    if (kind == Kind::kInteger) {
      tile.words[i] = number == 0 ? integers[special / 2] * (1 - special % 2 * 2)
                                  : static_cast<int32_t>(word) >> random() % 32;
      continue;
    }
    const uint32_t reach = number < kTiles - 4 ? number : 126;
    const uint32_t exponent = 127 - reach + random() % (2 * reach + 1);
    tile.words[i] = number == 0 ? Bits(floats[special / 2]) ^ static_cast<uint32_t>(special) << 31
                                : (word & 0x807fffff) | exponent << 23;
  }
  return tile;
}

// NaNs are all alike, as are zeros and subnormals.
int64_t Ulps(uint32_t a, uint32_t b) {
  if (std::isnan(Float(a)) || std::isnan(Float(b)))
    return std::isnan(Float(a)) && std::isnan(Float(b)) ? 0 : INT32_MAX;
  const auto rank = [](uint32_t word) {
    return int64_t{Flushed(word) & 0x7fffffff} * (word >> 31 == 0 ? 1 : -1);
  };
  return std::abs(rank(a) - rank(b));
}

bool Always(float /*a*/, float /*b*/) { return true; }

struct Bound {
  Kind operands = Kind::kFloat;
  Kind result = Kind::kFloat;
  int64_t ulps = 0;
  bool (*holds_for)(float, float) = Always;
};

// `run` leaves in slot 1 the function of slots 1 and 2, and `simulate` in its first operand.
template <typename Run, typename Simulate>
void ExpectAgreement(absl::string_view name, const Bound& bound, Run run, Simulate simulate) {
  int64_t worst = 0;
  std::string where;
  for (int number = 0; number < kTiles; ++number) {
    const Tile a = Operands(bound.operands, number, 0);
    const Tile b = Operands(bound.operands, number, 1);
    Put(1, a);
    Put(2, b);
    run();
    Tile expected = a;
    simulate(expected, b);
    for (int i = 0; i < kTileElements; ++i) {
      const uint32_t actual = InSlot(1, i);
      const int64_t error = bound.result == Kind::kFloat ? Ulps(actual, expected.words[i])
                                                         : actual != expected.words[i];
      if (error <= worst || !bound.holds_for(Float(a.words[i]), Float(b.words[i]))) continue;
      worst = error;
      where = absl::StrFormat("(%#x = %g, %#x = %g) is %#x, not %#x", a.words[i], Float(a.words[i]),
                              b.words[i], Float(b.words[i]), actual, expected.words[i]);
    }
  }
  EXPECT_LE(worst, bound.ulps) << name << where;
}

template <typename Operation>
void ExpectOp(VectorOp op, const Bound& bound, Operation operation) {
  const auto run = [&] {
    const tw::VectorScope scope;
    TW_FOR_EACH_PASS(pass) tw::store(operation(tw::load(1), tw::load(2)), 1);
  };
  ExpectAgreement(Name(op), bound, run, [&](Tile& a, const Tile& b) {
    ApplyVectorOp(op, a.words, b.words, a.words, a.words);
  });
}

void ExpectFunction(VectorFunction function, const Bound& bound, void (*run)()) {
  ExpectAgreement(Name(function), bound, run,
                  [&](Tile& a, const Tile& b) { ApplyVectorFunction(function, a, b); });
}

#define EXPECT_OP(op, expression, ...)  \
  ExpectOp(VectorOp::op, {__VA_ARGS__}, \
           [](const tw::Vec& a, [[maybe_unused]] const tw::Vec& b) { return (expression); })
#define EXPECT_UNARY(function, name, ...) \
  ExpectFunction(VectorFunction::function, {__VA_ARGS__}, [] { tw::apply<tw::name>(1); })
#define EXPECT_BINARY(function, name, ...) \
  ExpectFunction(VectorFunction::function, {__VA_ARGS__}, [] { tw::apply<tw::name, 1, 2>(); })

using enum Kind;

TEST(MetaliumVectorTest, OperationsAreExact) {
  EXPECT_OP(kSubtract, a - b);
  EXPECT_OP(kMultiply, a * b);
  EXPECT_OP(kMinimum, tw::minimum(a, b));
  EXPECT_OP(kMaximum, tw::maximum(a, b));
  EXPECT_OP(kLess, tw::less(a, b), kFloat, kInteger);
  EXPECT_OP(kLessEqual, tw::less_equal(a, b), kFloat, kInteger);
  EXPECT_OP(kEqual, tw::equal(a, b), kFloat, kInteger);
  EXPECT_OP(kFloor, tw::floor(a));
  EXPECT_OP(kCeil, tw::ceil(a));
  EXPECT_OP(kRoundEven, tw::round_even(a));
  EXPECT_OP(kRoundToF16, tw::round_to_f16(a));
  EXPECT_OP(kFloatToInt, tw::float_to_int(a), kFloat, kInteger);
  EXPECT_OP(kFloatToUint, tw::float_to_uint(a), kFloat, kInteger);
  EXPECT_OP(kIntToFloat, tw::int_to_float(a), kInteger, kInteger);
  EXPECT_OP(kUintToFloat, tw::uint_to_float(a), kInteger, kInteger);
  EXPECT_OP(kIntMinimum, tw::int_minimum(a, b), kInteger, kInteger);
  EXPECT_OP(kIntMaximum, tw::int_maximum(a, b), kInteger, kInteger);
  EXPECT_OP(kIntLess, tw::int_less(a, b), kInteger, kInteger);
  EXPECT_OP(kUintLess, tw::uint_less(a, b), kInteger, kInteger);
  EXPECT_OP(kIntEqual, tw::int_equal(a, b), kInteger, kInteger);
  EXPECT_OP(kShiftLeft, tw::shift_left(a, b), kInteger, kInteger);
  EXPECT_OP(kShiftRight, tw::shift_right(a, b), kInteger, kInteger);
  EXPECT_OP(kShiftRightSigned, tw::shift_right_signed(a, b), kInteger, kInteger);
  EXPECT_OP(kSelect, tw::select(a, b, a), kInteger, kInteger);
}

TEST(MetaliumVectorTest, IntegerFunctionsAreExact) {
  EXPECT_BINARY(kIntMultiply, int_multiply, kInteger, kInteger);
  EXPECT_BINARY(kUintMultiplyHigh, uint_multiply_high, kInteger, kInteger);
  EXPECT_BINARY(kIntDivide, int_divide, kInteger, kInteger);
  EXPECT_BINARY(kIntRemainder, int_remainder, kInteger, kInteger);
  EXPECT_BINARY(kUintDivide, uint_divide, kInteger, kInteger);
  EXPECT_BINARY(kUintRemainder, uint_remainder, kInteger, kInteger);
  EXPECT_UNARY(kF16ToBits, f16_to_bits, kFloat, kInteger, 0,
               [](float a, float /*b*/) { return !std::isnan(a); });
  EXPECT_UNARY(kBitsToF16, bits_to_f16, kInteger, kFloat);
}

// docs/metalium.md gives these bounds.
TEST(MetaliumVectorTest, FloatFunctionsAreWithinTheirBounds) {
  const auto is_within_reach = [](float a, float /*b*/) { return !(std::abs(a) >= 0x1p22F); };
  EXPECT_BINARY(kRemainder, remainder, .ulps = 0);
  EXPECT_BINARY(kDivide, divide, .ulps = 1);
  EXPECT_UNARY(kReciprocal, reciprocal, .ulps = 1);
  EXPECT_UNARY(kSqrt, sqrt, .ulps = 1);
  EXPECT_UNARY(kRsqrt, rsqrt, .ulps = 1);
  EXPECT_UNARY(kCbrt, cbrt, .ulps = 1);
  EXPECT_UNARY(kExp, exp, .ulps = 1);
  EXPECT_UNARY(kExpMinusOne, exp_minus_one, .ulps = 1);
  EXPECT_UNARY(kLog, log, .ulps = 1);
  EXPECT_UNARY(kLogPlusOne, log_plus_one, .ulps = 1);
  EXPECT_UNARY(kLogistic, logistic, .ulps = 2);
  EXPECT_UNARY(kErf, erf, .ulps = 1);
  EXPECT_UNARY(kSinh, sinh, .ulps = 2);
  EXPECT_UNARY(kCosh, cosh, .ulps = 1);
  EXPECT_UNARY(kTanh, tanh, .ulps = 2);
  EXPECT_UNARY(kAsinh, asinh, .ulps = 2);
  EXPECT_UNARY(kAcosh, acosh, .ulps = 1);
  EXPECT_UNARY(kAtanh, atanh, .ulps = 2);
  EXPECT_UNARY(kAsin, asin, .ulps = 4);
  EXPECT_UNARY(kAcos, acos, .ulps = 4);
  EXPECT_BINARY(kAtan2, atan2, .ulps = 2);
  EXPECT_BINARY(kPower, power, .ulps = 1);
  EXPECT_UNARY(kSin, sin, .ulps = 2, .holds_for = is_within_reach);
  EXPECT_UNARY(kCos, cos, .ulps = 2, .holds_for = is_within_reach);
  EXPECT_UNARY(kTan, tan, .ulps = 4, .holds_for = is_within_reach);
}

TEST(MetaliumVectorTest, FoldsAddInTheSimulatorsOrder) {
  for (const bool across : {false, true}) {
    ExpectAgreement(
        "fold", {}, [&] { across ? tw::fold_across<tw::add>(1) : tw::fold_down<tw::add>(1); },
        [&](Tile& a, const Tile& /*b*/) {
          std::vector<std::byte> bytes(sizeof a);
          Pack(a, DataFormat::kF32, bytes.data());
          ComputeEngine engine(Kernel(), &a);
          engine.Copy({DataFormat::kF32, bytes.data()}, 0, Spread::kNone, false);
          engine.Fold(0, VectorOp::kAdd, across);
        });
  }
}

TEST(MetaliumVectorTest, SpreadsAndLanesFollowTheTilesLayout) {
  ExpectAgreement(
      "row", {kInteger, kInteger}, [] { tw::spread_first_row(1); },
      [](Tile& a, const Tile& /*b*/) { ApplySpread(Spread::kFirstRow, a); });
  ExpectAgreement(
      "column", {kInteger, kInteger}, [] { tw::spread_first_column(1); },
      [](Tile& a, const Tile& /*b*/) { ApplySpread(Spread::kFirstColumn, a); });
  {
    const tw::VectorScope scope;
    TW_FOR_EACH_PASS(pass) tw::store((tw::lane_row(pass) << 5) | tw::lane_column(pass), 0);
  }
  for (int i = 0; i < kTileElements; ++i) ASSERT_EQ(InSlot(0, i), i);
}

}  // namespace
}  // namespace tilewright::tensix
