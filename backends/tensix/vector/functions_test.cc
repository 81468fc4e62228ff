// The accuracy and the price of each function, on both chips. To try every f32 operand, which takes
// minutes for each function, give --test_env=OPERAND_STEP=1.

#include <cstdlib>
#include <iostream>
#include <string>

#include "absl/strings/str_format.h"
#include "backends/tensix/vector/test_bench.h"
#include "gtest/gtest.h"

namespace tilewright::tensix::lanes {
namespace {

using enum VectorFunction;

struct Subject {
  const char* name;
  VectorFunction function;
  double (*truth)(double);
  // The cycles for a pass of the vendor's routine of that accuracy, on Wormhole and on Blackhole,
  // from tenstorrent/tt-metal's pull requests. 0 where none is published.
  std::array<double, 2> vendor_f32 = {};
  std::array<double, 2> vendor_bf16 = {};
};

const Subject kSubjects[] = {
    {"exp", kExp, std::exp, {73, 79.6}},
    {"exp2", kExp2, std::exp2, {28, 28}, {27, 27}},
    {"expm1", kExpMinusOne, std::expm1},
    {"log", kLog, std::log, {87, 82.9}, {45, 45}},
    {"log2", kLog2, std::log2},
    {"log1p", kLogPlusOne, std::log1p},
    {"logistic", kLogistic, [](double x) { return 1 / (1 + std::exp(-x)); }, {}, {39, 39}},
    {"reciprocal", kReciprocal, [](double x) { return 1 / x; }, {}, {34.1, 0}},
    {"sqrt", kSqrt, std::sqrt, {27, 27}, {28, 28}},
    {"rsqrt", kRsqrt, [](double x) { return 1 / std::sqrt(x); }, {31, 31}, {32, 32}},
    {"cbrt", kCbrt, std::cbrt},
    {"erf", kErf, std::erf},
    {"sin", kSin, std::sin},
    {"cos", kCos, std::cos},
    {"tan", kTan, std::tan},
    {"asin", kAsin, std::asin},
    {"acos", kAcos, std::acos},
    {"atan", kAtan, std::atan, {}, {0, 52.2}},
    {"sinh", kSinh, std::sinh, {59, 54}, {45, 45}},
    {"cosh", kCosh, std::cosh, {51, 46}, {40, 35}},
    {"tanh", kTanh, std::tanh, {45, 42}, {24, 23.9}},
    {"asinh", kAsinh, std::asinh},
    {"acosh", kAcosh, std::acosh},
    {"atanh", kAtanh, std::atanh},
};

// In units of the last place of a float with `mantissa_bits`. Below the normal range, 0 is right
// too.
double Distance(float actual, double truth, int mantissa_bits) {
  if (std::isnan(truth) || std::isnan(actual))
    return std::isnan(truth) == std::isnan(actual) ? 0 : 1e9;
  if (std::isinf(truth)) return actual == truth ? 0 : 1e9;
  const double value = std::isinf(actual) ? std::copysign(0x1p128, actual) : actual;
  truth = std::clamp(truth, -0x1p128, 0x1p128);
  const double unit = std::ldexp(1, std::clamp(std::ilogb(truth), -126, 127) - mantissa_bits);
  if (std::abs(actual) <= 0x1p-126F && std::abs(truth) <= 0x1p-126) return 0;
  if (actual == 0) return std::max(std::abs(truth) - 0x1p-126, 0.0) / unit;
  return std::abs(value - truth) / unit;
}

struct Worst {
  void Note(double own, uint32_t first, uint32_t second = 0) {
    if (own > distance) *this = {own, first, second};
  }
  std::string Place() const { return absl::StrFormat("at %.9g, %.9g", AsFloat(a), AsFloat(b)); }

  double distance = 0;
  uint32_t a = 0;
  uint32_t b = 0;
};

void Measure(const Bench& bench, const Words& operands, double (*truth)(double), int mantissa_bits,
             Worst& worst) {
  const Words results = bench({operands});
  for (size_t i = 0; i < operands.size(); ++i) {
    const uint32_t kept = results[i] & ~0U << (23 - mantissa_bits);
    worst.Note(
        Distance(AsFloat(kept), truth(WithoutSubnormal(AsFloat(operands[i]))), mantissa_bits),
        operands[i]);
  }
}

Words EveryBf16() {
  Words words;
  for (uint32_t bits = 0; bits < 0x10000; ++bits) words.push_back(bits << 16);
  return words;
}

class FunctionsTest : public testing::TestWithParam<Architecture> {
 protected:
  static Bench Of(VectorFunction function, Leeway leeway, int operands = 1) {
    return {GetParam(), operands,
            [&](absl::Span<const Vec> x) { return Apply(function, leeway, x); }};
  }

  // With the load, the rounding of the result and the store.
  static Bench OfBf16(VectorFunction function, int operands = 1) {
    return {GetParam(), operands, [&](absl::Span<const Vec> x) {
              for (const Vec& operand : x) Decoded(operand, DataFormat::kBf16);
              return Encoded(Apply(function, Leeway::kRough, x), DataFormat::kBf16);
            }};
  }

  static void Report(const char* name, const Bench& bench, const Worst& worst, double bound,
                     std::array<double, 2> vendor) {
    std::cout << absl::StrFormat("%-12s %5.2f ulp %6.1f cycles a pass\n", name, worst.distance,
                                 bench.CyclesPerPass());
    EXPECT_LE(worst.distance, bound) << name << " " << worst.Place();
    const double price = vendor[static_cast<int>(GetParam())];
    EXPECT_TRUE(price == 0 || bench.CyclesPerPass() <= 1.2 * price) << name << " is too slow";
  }
};

TEST_P(FunctionsTest, F32IsWithinThreeUnits) {
  const char* const given = std::getenv("OPERAND_STEP");
  const uint64_t step = given != nullptr ? std::stoull(given) : 4099;
  constexpr uint64_t kBatch = 1 << 16;
  for (const Subject& subject : kSubjects) {
    const Bench bench = Of(subject.function, Leeway::kNone);
    Worst worst;
    Measure(bench, EdgeWords(), subject.truth, 23, worst);
    // Of all floats, these are the nearest to a multiple of pi / 2, and at the ends of exp.
    Measure(bench, {0x6f79be45, 0x50a3e87f, 0x437ce5f1, 0x42b17217, 0x42b17218, 0xc2aeac4f},
            subject.truth, 23, worst);
    for (uint64_t first = 0; first <= UINT32_MAX; first += kBatch * step) {
      Words operands;
      for (uint64_t i = 0; i < kBatch; ++i) operands.push_back(first + i * step);
      Measure(bench, operands, subject.truth, 23, worst);
    }
    Report(subject.name, bench, worst, 3, subject.vendor_f32);
  }
}

TEST_P(FunctionsTest, EveryBf16IsWithinOneUnit) {
  for (const Subject& subject : kSubjects) {
    const Bench bench = OfBf16(subject.function);
    Worst worst;
    Measure(bench, EveryBf16(), subject.truth, 7, worst);
    Report(subject.name, bench, worst, 1, subject.vendor_bf16);
  }
  Worst worst;
  Measure(OfBf16(kErfc), EveryBf16(), std::erfc, 7, worst);
  Report("erfc", OfBf16(kErfc), worst, 1, {});
}

TEST_P(FunctionsTest, ExactGeluIsWithinHalfAStepOfBf16OrWhatItsFormulaLoses) {
  const Words operands = EveryBf16();
  const Words results = Of(kExactGelu, Leeway::kRough)({operands});
  for (size_t i = 0; i < operands.size(); ++i) {
    const double x = WithoutSubnormal(AsFloat(operands[i]));
    const double truth = x * (0.5 * std::erfc(-x / std::sqrt(2.0)));
    const double bound = std::max({std::abs(truth) / 256, std::abs(x) * 0x1p-25, 0x1p-125});
    ASSERT_TRUE(Distance(AsFloat(results[i]), truth, 23) == 0 ||
                std::abs(AsFloat(results[i]) - truth) <= bound)
        << x;
  }
}

TEST_P(FunctionsTest, GeluIsNearerThanItsRoundedFormula) {
  const Words operands = EveryBf16();
  const Words results = Of(kGelu, Leeway::kRough)({operands});
  for (size_t i = 0; i < operands.size(); ++i) {
    const double x = WithoutSubnormal(AsFloat(operands[i]));
    const double truth = x * (0.5 + 0.5 * std::tanh(0.7978845608 * (x + 0.044715 * x * x * x)));
    ASSERT_TRUE(Distance(AsFloat(results[i]), truth, 23) == 0 ||
                std::abs(AsFloat(results[i]) - truth) <= std::max(std::abs(x) / 1024, 0x1p-125))
        << x;
  }
}

TEST_P(FunctionsTest, FunctionsOfTwoAreWithinTheirBounds) {
  const struct {
    const char* name;
    VectorFunction function;
    double (*truth)(double, double);
    double bound;
    std::array<double, 2> vendor_bf16 = {};
  } subjects[] = {{"divide", kDivide, [](double a, double b) { return a / b; }, 0.51, {42.1, 0}},
                  {"remainder", kRemainder, std::fmod, 0},
                  {"power", kPower, std::pow, 3},
                  {"atan2", kAtan2, std::atan2, 3}};
  std::vector<Words> pairs = PairsOfWords(1 << 20);
  // Powers that end near the ends of the range.
  for (size_t i = 0, count = pairs[0].size(); i < count; i += 3) {
    pairs[0].push_back(pairs[0][i]);
    pairs[1].push_back(BitsOf((i % 2 == 0 ? 120 : -120) / std::log2(AsFloat(pairs[0][i]))));
    const float near_one = 0.5F + static_cast<float>(i % 100003) / 66000;
    pairs[0].push_back(BitsOf(near_one));
    pairs[1].push_back(BitsOf(127 / std::log2(near_one)));
  }
  for (const int mantissa_bits : {23, 7}) {
    const uint32_t mask = ~0U << (23 - mantissa_bits);
    for (Words& words : pairs) {
      for (uint32_t& word : words) word &= mask;
    }
    for (const auto& [name, function, truth, bound, vendor] : subjects) {
      const bool is_f32 = mantissa_bits == 23;
      const Bench bench = is_f32 ? Of(function, Leeway::kNone, 2) : OfBf16(function, 2);
      const Words results = bench(pairs);
      Worst worst;
      for (size_t i = 0; i < results.size(); ++i) {
        const double wanted =
            truth(WithoutSubnormal(AsFloat(pairs[0][i])), WithoutSubnormal(AsFloat(pairs[1][i])));
        worst.Note(Distance(AsFloat(results[i] & mask), wanted, mantissa_bits), pairs[0][i],
                   pairs[1][i]);
      }
      Report(name, bench, worst, is_f32 ? bound : 1, is_f32 ? std::array<double, 2>{} : vendor);
    }
  }
}

TEST_P(FunctionsTest, ExactPointsAreExact) {
  const struct {
    VectorFunction function;
    float x;
    float y;
  } points[] = {{kExp, 0, 1},
                {kExp, -kInfinity, 0},
                {kExp2, 10, 1024},
                {kExp2, -126, 0x1p-126F},
                {kExp2, -3, 0.125F},
                {kExpMinusOne, 0, 0},
                {kExpMinusOne, -99, -1},
                {kLog, 1, 0},
                {kLog2, 1024, 10},
                {kLogPlusOne, 0, 0},
                {kLogistic, 0, 0.5F},
                {kLogistic, 99, 1},
                {kLogistic, -99, 0},
                {kReciprocal, 8, 0.125F},
                {kRsqrt, 16, 0.25F},
                {kRsqrt, 1, 1},
                {kTanh, 0, 0},
                {kTanh, 20, 1},
                {kTanh, -20, -1},
                {kErf, 9, 1},
                {kSin, 0, 0},
                {kCos, 0, 1},
                {kAcos, 1, 0},
                {kCosh, 0, 1},
                {kAcosh, 1, 0},
                {kSinh, 0, 0}};
  for (const Leeway leeway : {Leeway::kNone, Leeway::kRough}) {
    for (const auto& [function, x, y] : points)
      EXPECT_EQ(AsFloat(Of(function, leeway)({{BitsOf(x)}})[0]), y)
          << static_cast<int>(function) << " of " << x;
  }
}

TEST_P(FunctionsTest, NoRoutineLeavesItsRangeOrCrossesItsExactPoint) {
  Words operands = EveryBf16();
  for (const uint32_t word : EveryBf16()) operands.push_back(word + 0x5a5a);
  const auto holds = [&](VectorFunction function, Leeway leeway, auto is_right) {
    const Words results = Of(function, leeway)({operands});
    for (size_t i = 0; i < operands.size(); ++i) {
      if (std::isnan(AsFloat(operands[i]))) continue;
      ASSERT_TRUE(is_right(AsFloat(operands[i]), AsFloat(results[i])))
          << static_cast<int>(function) << " of " << AsFloat(operands[i]) << " is "
          << AsFloat(results[i]);
    }
  };
  holds(kExp, Leeway::kRoughOfNegative,
        [](float x, float y) { return x > 0 || (y >= 0 && y <= 1); });
  for (const Leeway leeway : {Leeway::kNone, Leeway::kRough}) {
    holds(kExp, leeway, [](float x, float y) { return x < 0 ? y >= 0 && y <= 1 : y >= 1; });
    holds(kLog, leeway, [](float x, float y) { return x < 0 || (x < 1 ? y < 0 : y >= 0); });
    holds(kLogistic, leeway,
          [](float x, float y) { return x < 0 ? y >= 0 && y <= 0.5F : y >= 0.5F && y <= 1; });
    holds(kCosh, leeway, [](float /*x*/, float y) { return y >= 1; });
    for (const VectorFunction function : {kTanh, kErf, kSin, kCos})
      holds(function, leeway, [](float x, float y) { return std::isinf(x) || std::abs(y) <= 1; });
  }
}

TEST_P(FunctionsTest, ExactQuotientsRootsAndPowersAreExact) {
  Words products;
  Words factors;
  Words others;
  for (int a = 1; a < 4096; ++a) {
    for (int b = 1; b < 4096; b += 37) {
      products.push_back(BitsOf(static_cast<float>(a * b)));
      factors.push_back(BitsOf(static_cast<float>(a)));
      others.push_back(BitsOf(static_cast<float>(b)));
    }
  }
  EXPECT_TRUE(Of(kDivide, Leeway::kNone, 2)({products, factors}) == others);
  const Bench by_reciprocal(GetParam(), 2, [](absl::Span<const Vec> x) {
    const Vec reciprocal = Apply(kReciprocal, Leeway::kNone, {x[1]});
    return Apply(kDivideByReciprocal, Leeway::kNone,
                 {x[0], Apply(VectorOp::kNegate, {x[1]}), reciprocal});
  });
  EXPECT_TRUE(by_reciprocal({products, factors}) == others);
  for (int exponent = 1; exponent <= 24; ++exponent) {
    Words bases;
    Words powers;
    for (int base = 1; base < 4096 && std::pow(base, exponent) <= 0x1p24; ++base) {
      bases.push_back(BitsOf(static_cast<float>(base)));
      powers.push_back(BitsOf(static_cast<float>(std::pow(base, exponent))));
    }
    const Words exponents(bases.size(), BitsOf(static_cast<float>(exponent)));
    EXPECT_TRUE(Of(kPower, Leeway::kNone, 2)({bases, exponents}) == powers) << exponent;
    if (exponent == 2 || exponent == 3) {
      EXPECT_TRUE(Of(exponent == 2 ? kSqrt : kCbrt, Leeway::kNone)({powers}) == bases) << exponent;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Chips, FunctionsTest,
                         testing::Values(Architecture::kWormhole, Architecture::kBlackhole));

}  // namespace
}  // namespace tilewright::tensix::lanes
