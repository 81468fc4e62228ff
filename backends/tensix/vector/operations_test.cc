// What must be exact, against the host's arithmetic.

#include <numeric>

#include "backends/tensix/vector/lane_reduction.h"
#include "backends/tensix/vector/test_bench.h"
#include "gtest/gtest.h"
#include "xla/float_formats.h"

namespace tilewright::tensix::lanes {
namespace {

using enum VectorOp;
using Fn = VectorFunction;
using Truth = uint32_t (*)(uint32_t, uint32_t);
using Formula = std::function<Vec(Vec, Vec)>;

float Number(uint32_t bits) { return WithoutSubnormal(AsFloat(bits)); }
int64_t Signed(uint32_t bits) { return static_cast<int32_t>(bits); }

uint32_t Saturated(float x, double low, double high) {
  return std::isnan(x) ? 0 : static_cast<int64_t>(std::clamp<double>(x, low, high));
}

uint32_t Extreme(uint32_t a, uint32_t b, bool wants_greater) {
  if (std::isunordered(AsFloat(a), AsFloat(b))) return BitsOf(NAN);
  const bool is_less = AsFloat(a) == AsFloat(b) ? a > b : AsFloat(a) < AsFloat(b);
  return is_less == wants_greater ? b : a;
}

#define TRUTH(expression) \
  []([[maybe_unused]] uint32_t a, [[maybe_unused]] uint32_t b) -> uint32_t { return (expression); }

const std::pair<VectorOp, Truth> kOfOne[] = {
    {kFloor, TRUTH(BitsOf(std::floor(Number(a))))},
    {kCeil, TRUTH(BitsOf(std::ceil(Number(a))))},
    {kRoundEven, TRUTH(BitsOf(std::nearbyint(Number(a))))},
    {kRoundToBf16, TRUTH(BitsOf(Bf16ToFloat(FloatToBf16(AsFloat(a)))))},
    {kRoundToF16, TRUTH(BitsOf(F16ToFloat(FloatToF16(AsFloat(a)))))},
    {kLeadingZeros, TRUTH(std::countl_zero(a))},
    {kIntToFloat, TRUTH(BitsOf(static_cast<float>(Signed(a))))},
    {kUintToFloat, TRUTH(BitsOf(static_cast<float>(a)))},
    {kFloatToInt, TRUTH(Saturated(AsFloat(a), INT32_MIN, INT32_MAX))},
    {kFloatToUint, TRUTH(Saturated(AsFloat(a), 0, UINT32_MAX))},
};

const std::pair<VectorOp, Truth> kOfTwo[] = {
    {kMinimum, TRUTH(Extreme(a, b, false))},
    {kMaximum, TRUTH(Extreme(a, b, true))},
    {kLess, TRUTH(Number(a) < Number(b))},
    {kLessEqual, TRUTH(Number(a) <= Number(b))},
    {kEqual, TRUTH(Number(a) == Number(b))},
    {kIntSubtract, TRUTH(a - b)},
    {kIntMinimum, TRUTH(std::min(Signed(a), Signed(b)))},
    {kIntMaximum, TRUTH(std::max(Signed(a), Signed(b)))},
    {kIntLess, TRUTH(Signed(a) < Signed(b))},
    {kUintLess, TRUTH(a < b)},
    {kIntEqual, TRUTH(a == b)},
    {kShiftLeft, TRUTH(a << b % 32)},
    {kShiftRight, TRUTH(a >> b % 32)},
    {kShiftRightSigned, TRUTH(Signed(a) >> b % 32)},
};

const std::pair<Fn, Truth> kFunctions[] = {
    {Fn::kIntMultiply, TRUTH(a* b)},
    {Fn::kUintMultiplyHigh, TRUTH(uint64_t{a} * b >> 32)},
    {Fn::kIntDivide, TRUTH(b == 0 ? -1 : Signed(a) / Signed(b))},
    {Fn::kIntRemainder, TRUTH(b == 0 ? a : Signed(a) % Signed(b))},
    {Fn::kUintDivide, TRUTH(b == 0 ? ~0U : a / b)},
    {Fn::kUintRemainder, TRUTH(b == 0 ? a : a % b)},
};

class OperationsTest : public testing::TestWithParam<Architecture> {
 protected:
  static Bench Of(const Formula& formula) {
    return {GetParam(), 2, [&](absl::Span<const Vec> x) { return formula(x[0], x[1]); }};
  }

  static void Check(const Formula& formula, const std::vector<Words>& pairs, Truth truth,
                    bool is_float) {
    const Words results = Of(formula)(pairs);
    for (size_t i = 0; i < results.size(); ++i) {
      const uint32_t wanted = truth(pairs[0][i], pairs[1][i]);
      if (is_float && std::isnan(AsFloat(wanted)) && std::isnan(AsFloat(results[i]))) continue;
      ASSERT_EQ(results[i], wanted) << std::hex << pairs[0][i] << ", " << pairs[1][i];
    }
  }

  // A constant on either side has code of its own.
  static void CheckAllForms(const Formula& formula, Truth truth, bool is_float) {
    Check(formula, PairsOfWords(1 << 17), truth, is_float);
    const Words edges = EdgeWords();
    for (const uint32_t word : edges) {
      const Words same(edges.size(), word);
      Check([&](Vec a, Vec /*b*/) { return formula(a, Bits(word)); }, {edges, same}, truth,
            is_float);
      Check([&](Vec /*a*/, Vec b) { return formula(Bits(word), b); }, {same, edges}, truth,
            is_float);
      if (HasFailure()) return;
    }
  }
};

TEST_P(OperationsTest, OperationsAreExact) {
  for (const auto& row : kOfOne) {
    SCOPED_TRACE(int(row.first));
    Check([&](Vec a, Vec /*b*/) { return Apply(row.first, {a}); }, PairsOfWords(1 << 17),
          row.second, GivesFloat(row.first));
  }
  for (const auto& row : kOfTwo) {
    SCOPED_TRACE(int(row.first));
    CheckAllForms([&](Vec a, Vec b) { return Apply(row.first, {a, b}); }, row.second,
                  GivesFloat(row.first));
  }
}

TEST_P(OperationsTest, IntegerFunctionsAreExact) {
  for (const auto& row : kFunctions) {
    SCOPED_TRACE(int(row.first));
    CheckAllForms([&](Vec a, Vec b) { return Apply(row.first, Leeway::kNone, {a, b}); }, row.second,
                  false);
  }
}

TEST_P(OperationsTest, AMultiplicationCostsWhatThePublishedOneDoes) {
  const Bench bench =
      Of([](Vec a, Vec b) { return Apply(Fn::kIntMultiply, Leeway::kNone, {a, b}); });
  EXPECT_LE(bench.CyclesPerPass(), 1.2 * (GetParam() == Architecture::kWormhole ? 31 : 13));
}

TEST_P(OperationsTest, EveryF16SurvivesDecodingAndEncoding) {
  Words halves;
  for (uint32_t bits = 0; bits < 0x10000; ++bits) halves.push_back(bits << 16);
  Check([](Vec a, Vec /*b*/) { return Decoded(a, DataFormat::kF16); }, {halves, halves},
        TRUTH(BitsOf(F16ToFloat(a >> 16))), true);
  Check([](Vec a, Vec /*b*/) { return Encoded(Decoded(a, DataFormat::kF16), DataFormat::kF16); },
        {halves, halves}, TRUTH(a), false);
}

TEST_P(OperationsTest, ANanOfArithmeticSurvivesRoundingToBf16) {
  const Bench bench =
      Of([](Vec a, Vec b) { return Encoded(Apply(kSubtract, {a, b}), DataFormat::kBf16); });
  EXPECT_TRUE(std::isnan(Bf16ToFloat(bench({{BitsOf(kInfinity)}, {BitsOf(kInfinity)}})[0] >> 16)));
}

TEST_P(OperationsTest, ValuesThatOutnumberTheRegistersWaitInDst) {
  // Each of nine values is needed again after all have been summed.
  const Formula formula = [](Vec a, Vec b) {
    std::vector<Vec> terms = {a};
    Vec sum = b;
    for (int i = 0; i < 8; ++i) {
      terms.push_back(Apply(kIntSubtract, {sum, terms.back()}));
      sum = Apply(kXor, {sum, Apply(kShiftLeft, {terms.back(), Bits(1)})});
    }
    for (const Vec& term : terms) sum = Apply(kIntAdd, {Apply(kShiftRight, {sum, Bits(1)}), term});
    return sum;
  };
  const std::vector<Words> pairs = PairsOfWords(0);
  const Words results = Of(formula)(pairs);
  for (size_t i = 0; i < results.size(); i += 97)
    ASSERT_EQ(results[i], formula(Bits(pairs[0][i]), Bits(pairs[1][i])).constant());
}

TEST_P(OperationsTest, LaneReductionsCombineWholeRowsAndColumns) {
  const LaneReduction reduction{GetParam(), 1, kIntAdd, {}, DataFormat::kU32};
  for (const bool across : {true, false}) {
    std::vector<Tile> dst(2);
    std::iota(dst[1].words, dst[1].words + kTileElements, 0);
    VectorUnit{GetParam()}.Run(across ? reduction.AcrossColumns() : reduction.DownRows(), {},
                               dst.data());
    for (int i = 0; i < kTileElements; ++i)
      ASSERT_EQ(dst[1].words[i], across ? i / 32 * 1024 + 496 : i % 32 * 32 + 496 * 32) << i;
  }
}

TEST_P(OperationsTest, LanesKnowTheirRowsAndColumns) {
  Code code(GetParam());
  code.Store(Apply(kIntAdd, {Apply(kShiftLeft, {code.Row(), code.Scalar(0)}), code.Column()}), 0);
  std::vector<Tile> dst(1);
  VectorUnit{GetParam()}.Run(Assemble(code, 0).value_or(Assembled{}).routine, {5}, dst.data());
  for (int i = 0; i < kTileElements; ++i) ASSERT_EQ(dst[0].words[i], i);
}

INSTANTIATE_TEST_SUITE_P(Chips, OperationsTest,
                         testing::Values(Architecture::kWormhole, Architecture::kBlackhole));

}  // namespace
}  // namespace tilewright::tensix::lanes
