#include "tuning/precision/search.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_replace.h"
#include "flags/xla_flags.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/evaluator/checking/seeded_inputs.h"
#include "hlo/module_reader.h"
#include "passes/option_patterns.h"
#include "tuning/precision/judge.h"
#include "tuning/precision/loss_model.h"

namespace tilewright::tuning {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

// Both layers wait for their weights. The second adds to the first only as much as `gain` says.
constexpr char kBranches[] = R"(HloModule branches
ENTRY main {
  x = bf16[32,256] parameter(0)
  w1 = bf16[256,1024] parameter(1)
  w2 = bf16[1024,1024] parameter(2)
  gain = bf16[] parameter(3)
  first = bf16[32,1024] dot(x, w1), lhs_contracting_dims={1}, rhs_contracting_dims={0},
    metadata={op_name="jit(f)/main's, [1]/dot_general"}
  kept = bf16[32,1024] opt-barrier(first)
  second = bf16[32,1024] dot(kept, w2), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  gains = bf16[32,1024] broadcast(gain), dimensions={}
  scaled = bf16[32,1024] multiply(second, gains)
  ROOT sum = bf16[32,1024] add(kept, scaled)
})";

// Both calls have the same names inside.
constexpr char kCalledTwice[] = R"(HloModule twice
layer {
  x = bf16[32,64] parameter(0)
  w = bf16[64,64] parameter(1)
  product = bf16[32,64] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0},
    metadata={op_name="dot_general"}
  ROOT kept = bf16[32,64] opt-barrier(product)
}
ENTRY main {
  input = bf16[32,64] parameter(0)
  w1 = bf16[64,64] parameter(1)
  w2 = bf16[64,64] parameter(2)
  a = bf16[32,64] call(input, w1), to_apply=layer, metadata={op_name="f/FIRST"}
  ROOT b = bf16[32,64] call(a, w2), to_apply=layer, metadata={op_name="f/SECOND"}
})";

std::unique_ptr<Module> Read(absl::string_view text) {
  std::unique_ptr<Module> module = std::move(ReadModule(text, "m.hlo")->module);
  RecordWrittenNames(*module);
  return module;
}

Build Built(const Module& module, const Options& options) {
  return *Build::Of(module, options, {}, {});
}

std::vector<std::string> LibertiesOf(const Build& build) {
  std::vector<std::string> liberties;
  for (const Report::Liberty& liberty : build.report.liberties())
    liberties.push_back(liberty.what() + " in " + liberty.place());
  return liberties;
}

class SearchTest : public ::testing::Test {
 protected:
  InputSet Inputs(uint64_t seed, double gain) const {
    InputSet inputs = *MakeSeededInputs(*module_, {.seed = seed});
    inputs[3] = Literal::FromDouble(ElementType::kBf16, gain);
    return inputs;
  }

  PrecisionSearch Search() const { return SearchPrecision(*module_, Options(), request_).value(); }

  // Of the options as their file has them.
  Build BuiltFrom(const PrecisionSearch& search) const {
    Options options;
    std::vector<std::string> warnings;
    EXPECT_TRUE(ApplyFlags(search.options(), options, warnings).ok());
    return Built(*module_, options);
  }

  double LossOn(const std::vector<InputSet>& sets, const Build& build) const {
    const Judge judge = *Judge::Create(*module_, request_.budget, sets, {}, {});
    return judge.Try(build.program, Judge::Margin::kNone, {})->searched.loss;
  }

  const std::unique_ptr<Module> module_ = Read(kBranches);
  SearchRequest request_ = {.budget = {Measure::kCorrelation, 0.999},
                            .input_sets = {Inputs(1, 0.1), Inputs(2, 0.1)},
                            .interpreter_runs = 20};
};

TEST_F(SearchTest, NarrowsOnlyTheLayerThatCanBearIt) {
  const PrecisionSearch search = Search();
  ASSERT_EQ(search.layers_size(), 2);
  EXPECT_EQ(search.layers(0).name(), "main's, [1]");
  EXPECT_THAT(search.layers(0).precision(), HasSubstr("bfp8 weights"));
  EXPECT_THAT(search.layers(1).precision(), HasSubstr("bfp4 weights"));
  EXPECT_NEAR(search.layers(1).error_of_bfp4_weights() / search.layers(0).error_of_bfp4_weights(),
              0.1, 0.05);
  const double seconds = search.trials(search.best()).device_seconds();
  EXPECT_LT(seconds, search.trials(search.best_uniform()).device_seconds());

  const Build build = BuiltFrom(search);
  EXPECT_EQ(build.seconds(), seconds);
  EXPECT_LT(LossOn({Inputs(3, 0.1), Inputs(4, 0.1)}, build), 0.001);
  EXPECT_EQ(Search().SerializeAsString(), search.SerializeAsString());
}

TEST_F(SearchTest, DropsWhatFailsOnTheHeldOutInputs) {
  request_.input_sets[1] = Inputs(2, 10);
  const PrecisionSearch search = Search();
  EXPECT_GT(std::ranges::count(search.trials(), "not confirmed", &PrecisionSearch::Trial::outcome),
            0);
  EXPECT_THAT(search.options(), Not(HasSubstr("bfp4")));
  EXPECT_LT(LossOn({Inputs(3, 10), Inputs(4, 10)}, BuiltFrom(search)), 0.001);
}

TEST_F(SearchTest, KeepsItsBestResultWhenItIsCancelled) {
  int trials = 0;
  request_.after_trial = [&](const PrecisionSearch&) { return ++trials, absl::OkStatus(); };
  request_.watch = [&](const Progress&) {
    return trials < 2 ? absl::OkStatus() : absl::CancelledError();
  };
  const PrecisionSearch search = Search();
  EXPECT_TRUE(search.ended_early());
  EXPECT_EQ(search.trials_size(), 2);
  EXPECT_LT(BuiltFrom(search).seconds(), search.trials(0).device_seconds());

  EXPECT_TRUE(absl::IsCancelled(SearchPrecision(*module_, Options(), request_).status()));
}

TEST_F(SearchTest, FindsNothingIfTheDefaultMissesTheBudget) {
  request_.budget = {Measure::kRelativeError, 1e-6};
  const PrecisionSearch search = Search();
  EXPECT_FALSE(search.has_best());
  EXPECT_EQ(search.trials(0).outcome(), "over budget");
}

TEST_F(SearchTest, TheLossModelComesNearTheChip) {
  request_.budget = {Measure::kRelativeError, 1};
  request_.input_sets = {Inputs(1, 1), Inputs(2, 1)};
  const Build lowest = Built(*module_, WithPrecision({}, kLowestPrecision));
  const Layers layers(lowest);
  const LossModel model(
      layers.all(), *MeasureSensitivities(
                        *lowest.optimized, layers.all(),
                        {Measure::kRelativeError, request_.input_sets, {{0}, {}, {0}}, 20, {}}));
  const double least = LossOn(request_.input_sets, Built(*module_, {}));
  using enum Options::Format;
  constexpr auto kLoFi = Options::MathFidelity::kLoFi;
  for (const Precision& precision : {Precision{.fidelity = kLoFi},
                                     {.weights = kBfp8},
                                     {.activations = kBfp8},
                                     {.fidelity = kLoFi, .weights = kBfp8},
                                     kLowestPrecision}) {
    const double loss = LossOn(request_.input_sets, Built(*module_, WithPrecision({}, precision)));
    EXPECT_NEAR(model.Of(layers.Uniform(precision)) / (loss - least), 1, 0.35)
        << Describe(precision);
  }
}

TEST(LayersTest, TellsCallsApartByTheirOpNames) {
  const std::unique_ptr<Module> module = Read(kCalledTwice);
  const Layers layers(Built(*module, WithPrecision({}, kLowestPrecision)));
  ASSERT_EQ(layers.all().size(), 2);
  const Mix mix = {{}, {.weights = Options::Format::kBfp4}};
  EXPECT_THAT(LibertiesOf(Built(*module, layers.WithMix({}, mix))),
              ElementsAre("bfp4 weights in w2"));
}

TEST(LayersTest, JoinsThoseThatNoPatternTellsApartOrThatShareAWeight) {
  for (const auto& [from, to] : {std::pair("SECOND", "FIRST"), {"call(a, w2)", "call(a, w1)"}}) {
    const std::unique_ptr<Module> module = Read(absl::StrReplaceAll(kCalledTwice, {{from, to}}));
    EXPECT_EQ(Layers(Built(*module, WithPrecision({}, kLowestPrecision))).all().size(), 1) << to;
  }
}

}  // namespace
}  // namespace tilewright::tuning
