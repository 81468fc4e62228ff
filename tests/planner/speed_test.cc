// Simulated cycles are the same on every host, so a plan that gets slower fails here.

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "tests/planner/harness.h"

namespace tilewright::tensix {
namespace {

using modules::Attention;
using modules::Convolution;
using modules::Dot;
using modules::GroupNorm;
using modules::LayerNorm;
using modules::Softmax;

// A gain is recorded too, or it could be lost again unseen.
constexpr double kMostDrift = 0.02;

struct Case {
  absl::string_view name;
  std::string module;
  int64_t wormhole_cycles = 0;
  int64_t blackhole_cycles = 0;
};

std::string Unary(absl::string_view operand, absl::string_view result) {
  return modules::Entry(
      absl::StrCat("x = ", operand, " parameter(0)\nzero = f32[] constant(0)\n", "y = ", result));
}

std::vector<Case> Cases() {
  return {
      {"square product", Dot("bf16", {1, 1024, 1024, 1024}), 47760, 39911},
      {"product of one row of tiles", Dot("bf16", {1, 32, 2048, 4096}), 69117, 56354},
      {"product of one row", Dot("bf16", {1, 1, 4096, 1024}), 41356, 43048},
      {"deep product", Dot("bf16", {1, 64, 16384, 64}), 36077, 30833},
      {"tall product", Dot("bf16", {1, 16384, 128, 128}), 36197, 27386},
      {"ragged product", Dot("bf16", {1, 1000, 700, 300}), 21770, 13219},
      {"batched product", Dot("bf16", {48, 128, 64, 128}), 13902, 10887},
      {"transposed product", Dot("bf16", {1, 768, 2048, 768, true, true}), 56653, 55449},
      {"linear layer", Dot("bf16", {1, 2048, 768, 1536, false, false, true}), 100621, 75259},
      {"f32 product", Dot("f32", {1, 512, 512, 512}), 105957, 89854},
      {"1x1 convolution", Convolution("bf16", {8, 28, 256, 128}), 25021, 20568},
      {"3x3 convolution", Convolution("bf16", {16, 14, 128, 128, 3, 1, 1}), 48192, 85338},
      {"convolution of one image", Convolution("bf16", {1, 56, 64, 64, 3, 1, 1}), 16154, 35465},
      {"strided convolution", Convolution("bf16", {4, 32, 64, 128, 3, 2, 1}), 20808, 20184},
      {"convolution of colours", Convolution("bf16", {2, 96, 3, 32, 7, 2, 3}), 33324, 66210},
      {"depthwise convolution", Convolution("bf16", {4, 28, 1, 1, 3, 1, 1, 1, 96}), 24754, 35689},
      {"softmax", Softmax("bf16", "4096", "512"), 88650, 74422},
      {"softmax of few rows", Softmax("f32", "32", "32000"), 83249, 81520},
      {"layer norm", LayerNorm("bf16", 4096, 768), 72248, 71866},
      {"layer norm of few rows", LayerNorm("bf16", 32, 4096), 24264, 21954},
      {"group norm", GroupNorm("bf16", 2, 1024, 32, 10), 56826, 49134},
      {"attention", Attention("bf16", 16, 384, 64), 64582, 48892},
      {"long attention", Attention("bf16", 4, 2048, 64), 392433, 257219},
      {"tanh", Unary("bf16[4096,1024]", "bf16[4096,1024] tanh(x)"), 65520, 47821},
      {"narrow tensor", Unary("f32[65536,64]", "f32[65536,64] negate(x)"), 130005, 92582},
      {"vector", Unary("f32[1000000]", "f32[1000000] abs(x)"), 32690, 86570},
      {"transpose", Unary("bf16[2048,1024]", "bf16[1024,2048] transpose(x), dimensions={1,0}"),
       33489, 24504},
      {"slice", Unary("f32[1024,1024]", "f32[1000,900] slice(x), slice={[3:1003], [5:905]}"),
       221961, 182191},
      {"concatenation",
       Unary("bf16[512,512]", "bf16[512,2048] concatenate(x, x, x, x), dimensions={1}"), 19213,
       14590},
      {"sums of columns",
       Unary("f32[16384,64]", "f32[64] reduce(x, zero), dimensions={0}, to_apply=sum"), 26094,
       21658},
      {"sum of all",
       Unary("f32[2048,1024]", "f32[] reduce(x, zero), dimensions={0,1}, to_apply=sum"), 43207,
       36960},
      {"pool",
       Unary("f32[8,56,56,64]",
             "f32[8,28,28,64] reduce-window(x, zero), window={size=1x2x2x1 stride=1x2x2x1}, "
             "to_apply=max"),
       64477, 112374},
  };
}

void ExpectSpeeds(const std::string& device, int64_t Case::* recorded) {
  Options options;
  options.tensix_device = device;
  std::vector<double> errors;
  std::string far_off;
  for (const Case& test : Cases()) {
    const DeviceProgram program = Must(Compile(test.module, options));
    const Execution run = Must(Execute(program, {}, {.timing_only = true}));
    double cycles = 0;
    for (size_t s = 0; s < run.steps.size(); ++s) {
      if (program.steps[s].kernel == nullptr) continue;
      const auto simulated = static_cast<double>(run.steps[s].cycles);
      errors.push_back(std::abs(program.steps[s].kernel->plans[0].estimate.cycles / simulated - 1));
      if (errors.back() > 0.25) {
        absl::StrAppend(&far_off, "\n", test.name, ": ",
                        program.steps[s].kernel->plans[0].estimate.cycles, " for ", simulated);
      }
      cycles += simulated;
    }
    EXPECT_NEAR(cycles, static_cast<double>(test.*recorded), kMostDrift * cycles) << test.name;
  }
  std::ranges::sort(errors);
  EXPECT_LE(errors[errors.size() / 2], 0.10) << "the estimate's median error";
  EXPECT_LE(errors[errors.size() * 9 / 10], 0.25) << "its error at the 90th percentile" << far_off;
}

TEST(SpeedTest, OnWormhole) { ExpectSpeeds("wormhole", &Case::wormhole_cycles); }
TEST(SpeedTest, OnBlackhole) { ExpectSpeeds("blackhole", &Case::blackhole_cycles); }

}  // namespace
}  // namespace tilewright::tensix
