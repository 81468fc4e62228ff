#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>
#include <vector>

#include "backends/tensix/sim/tile_math.h"
#include "backends/tensix/sim/vector_math.h"
#include "gtest/gtest.h"
#include "hwy/targets.h"
#include "xla/float_formats.h"

namespace tilewright::tensix {
namespace {

constexpr float kInf = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

uint32_t Bits(float value) { return std::bit_cast<uint32_t>(value); }
float Value(uint32_t bits) { return std::bit_cast<float>(bits); }
uint32_t Canonical(uint32_t bits) { return std::isnan(Value(bits)) ? Bits(kNan) : bits; }

// Special values, then ordinary ones, then any bits.
Tile Awkward(int seed) {
  const float specials[] = {0,     -0.0F, 1,      -1,      kInf,     -kInf,   kNan,  0.5F,
                            -0.5F, 2.5F,  1e-42F, 0x1p31F, -0x1p31F, 0x1p32F, 88.8F, -103};
  std::mt19937 random(seed);
  Tile tile;
  for (int i = 0; i < kTileElements; ++i) {
    const float ordinary = static_cast<float>(static_cast<int32_t>(random())) * 0x1p-28F;
    tile.words[i] = i < 256   ? Bits(specials[seed % 2 == 0 ? i % 16 : i / 16])
                    : i < 768 ? Bits(ordinary)
                              : random();
  }
  return tile;
}

// Runs each test on every instruction set that this host has.
class ArithmeticTest : public testing::TestWithParam<int64_t> {
 protected:
  ArithmeticTest() { hwy::SetSupportedTargetsForTest(GetParam()); }
  ~ArithmeticTest() override { hwy::SetSupportedTargetsForTest(0); }
};

std::vector<int64_t> Targets() {
  std::vector<int64_t> targets = {HWY_STATIC_TARGET};
  for (const int64_t target : {HWY_AVX2, HWY_AVX3}) {
    if ((hwy::SupportedTargets() & target) != 0) targets.push_back(target | HWY_STATIC_TARGET);
  }
  return targets;
}
INSTANTIATE_TEST_SUITE_P(Hosts, ArithmeticTest, testing::ValuesIn(Targets()));

TEST_P(ArithmeticTest, UnpackThenPackKeepsEveryBit) {
  using enum DataFormat;
  for (const DataFormat format : {kF32, kBf16, kF16, kU32, kU16, kU8}) {
    for (int first = 0; first < 65536; first += 512) {
      std::vector<uint16_t> in(TileBytes(format) / 2);
      for (size_t i = 0; i < in.size(); ++i) in[i] = first + i;
      std::vector<uint16_t> out(in.size());
      Tile tile;
      Unpack(format, reinterpret_cast<std::byte*>(in.data()), tile);
      Pack(tile, format, reinterpret_cast<std::byte*>(out.data()));
      ASSERT_EQ(in, out) << Name(format);
    }
  }
}

TEST_P(ArithmeticTest, UnpacksBlockFloatsAsTheHostDecodesThem) {
  const Tile bytes = Awkward(3);
  for (const DataFormat format : {DataFormat::kBfp8, DataFormat::kBfp4}) {
    const auto* stored = reinterpret_cast<const std::byte*>(bytes.words + 740);
    float decoded[kTileElements];
    Tile tile;
    DecodeBlockFloatTile(format, stored, decoded);
    Unpack(format, stored, tile);
    for (int i = 0; i < kTileElements; ++i) {
      ASSERT_EQ(Canonical(tile.words[i]), Canonical(Bits(decoded[PositionInTile(i / 32, i % 32)])));
    }
  }
}

TEST_P(ArithmeticTest, ProductsAreSummedInOrderAndFused) {
  const Tile a = Awkward(0);
  Tile b = Awkward(1);
  std::memcpy(b.words, b.words + 256, 1024);
  std::memcpy(b.words + 768, b.words + 300, 1024);
  Tile sum = b;
  MultiplyAccumulate(a, b, true, sum);
  for (int i = 0; i < kTileElements; ++i) {
    float expected = Value(b.words[i]);
    for (int k = 0; k < 32; ++k)
      expected =
          std::fma(Value(a.words[i / 32 * 32 + k]), Value(b.words[k * 32 + i % 32]), expected);
    ASSERT_EQ(Canonical(sum.words[i]), Canonical(Bits(expected)));
  }
}

uint32_t Reference(VectorOp op, uint32_t a, uint32_t b, uint32_t c) {
  using enum VectorOp;
  const float x = Value(a);
  const float y = Value(b);
  const auto i = static_cast<int32_t>(a);
  const auto j = static_cast<int32_t>(b);
  const bool is_below = x < y || (x == y && std::signbit(x));
  switch (op) {
    case kAdd:
      return Bits(x + y);
    case kSubtract:
      return Bits(x - y);
    case kMultiply:
      return Bits(x * y);
    case kMultiplyAdd:
      return Bits(std::fma(x, y, Value(c)));
    case kMinimum:
      return std::isunordered(x, y) ? Bits(kNan) : is_below ? a : b;
    case kMaximum:
      return std::isunordered(x, y) ? Bits(kNan) : is_below ? b : a;
    case kNegate:
      return Bits(-x);
    case kAbs:
      return Bits(std::abs(x));
    case kCopySign:
      return Bits(std::copysign(x, y));
    case kLess:
      return x < y;
    case kLessEqual:
      return x <= y;
    case kEqual:
      return x == y;
    case kFloor:
      return Bits(std::floor(x));
    case kCeil:
      return Bits(std::ceil(x));
    case kRoundEven:
      return Bits(std::nearbyint(x));
    case kRoundToBf16:
      return Bits(Bf16ToFloat(FloatToBf16(x)));
    case kRoundToF16:
      return Bits(DecodeFloat(ElementType::kF16, EncodeFloat(ElementType::kF16, x)));
    case kIntAdd:
      return a + b;
    case kIntSubtract:
      return a - b;
    case kIntMinimum:
      return std::min(i, j);
    case kIntMaximum:
      return std::max(i, j);
    case kIntLess:
      return i < j;
    case kUintLess:
      return a < b;
    case kIntEqual:
      return a == b;
    case kAnd:
      return a & b;
    case kOr:
      return a | b;
    case kXor:
      return a ^ b;
    case kNot:
      return ~a;
    case kShiftLeft:
      return a << b % 32;
    case kShiftRight:
      return a >> b % 32;
    case kShiftRightSigned:
      return i >> b % 32;
    case kLeadingZeros:
      return 32 - std::bit_width(a);
    case kSelect:
      return a != 0 ? b : c;
    case kIntToFloat:
      return Bits(i);
    case kUintToFloat:
      return Bits(a);
    case kFloatToInt:
      return std::isnan(x) ? 0 : static_cast<int64_t>(std::clamp<double>(x, INT32_MIN, INT32_MAX));
    default:
      return std::isnan(x) ? 0 : static_cast<int64_t>(std::clamp<double>(x, 0, UINT32_MAX));
  }
}

TEST_P(ArithmeticTest, VectorOpsMatchScalarCode) {
  const Tile a = Awkward(0);
  const Tile b = Awkward(1);
  const Tile c = Awkward(2);
  for (int index = static_cast<int>(VectorOp::kAdd); index < kVectorOpCount; ++index) {
    const auto op = static_cast<VectorOp>(index);
    Tile result = a;
    ApplyVectorOp(op, result.words, b.words, c.words, result.words);
    const auto seen = [&](uint32_t bits) {
      return op < VectorOp::kIntAdd ? Canonical(bits) : bits;
    };
    for (int i = 0; i < kTileElements; ++i) {
      ASSERT_EQ(seen(result.words[i]), seen(Reference(op, a.words[i], b.words[i], c.words[i])))
          << Name(op) << " of " << Value(a.words[i]) << " and " << Value(b.words[i]);
    }
  }
}

TEST_P(ArithmeticTest, FunctionsAreWithinOneUnitAndTheSameOnEveryHost) {
  using enum VectorFunction;
  const std::pair<VectorFunction, double (*)(double)> references[] = {
      {kExp, std::exp},
      {kExpMinusOne, std::expm1},
      {kLog, std::log},
      {kTanh, std::tanh},
      {kErf, std::erf},
      {kSqrt, std::sqrt},
      {kSin, std::sin},
      {kLogPlusOne, std::log1p},
      {kLogistic, [](double x) { return 1 / (1 + std::exp(-x)); }},
      {kRsqrt, [](double x) { return 1 / std::sqrt(x); }},
      {kReciprocal, [](double x) { return 1 / x; }}};
  for (const auto& [function, reference] : references) {
    for (int seed = 0; seed < 8; ++seed) {
      const Tile in = Awkward(seed);
      Tile out = in;
      Tile portable = in;
      hwy::SetSupportedTargetsForTest(HWY_STATIC_TARGET);
      ApplyVectorFunction(function, portable, in);
      hwy::SetSupportedTargetsForTest(GetParam());
      ApplyVectorFunction(function, out, in);
      for (int i = 0; i < kTileElements; ++i) {
        const int64_t expected = Canonical(Bits(reference(Value(in.words[i]))));
        ASSERT_LE(std::abs(Canonical(out.words[i]) - expected), 1)
            << Name(function) << " " << Value(in.words[i]);
        ASSERT_EQ(Canonical(out.words[i]), Canonical(portable.words[i]));
      }
    }
  }
}

TEST(IntegerFunctionTest, DivisionFollowsHlo) {
  const auto apply = [](VectorFunction function, int32_t x, int32_t y) {
    Tile a = {{static_cast<uint32_t>(x)}};
    ApplyVectorFunction(function, a, {{static_cast<uint32_t>(y)}});
    return static_cast<int32_t>(a.words[0]);
  };
  EXPECT_EQ(apply(VectorFunction::kIntDivide, -7, 2), -3);
  EXPECT_EQ(apply(VectorFunction::kIntDivide, 5, 0), -1);
  EXPECT_EQ(apply(VectorFunction::kIntDivide, INT32_MIN, -1), INT32_MIN);
  EXPECT_EQ(apply(VectorFunction::kIntRemainder, 5, 0), 5);
  EXPECT_EQ(apply(VectorFunction::kIntRemainder, INT32_MIN, -1), 0);
  EXPECT_EQ(apply(VectorFunction::kUintMultiplyHigh, -1, -1), -2);
}

}  // namespace
}  // namespace tilewright::tensix
