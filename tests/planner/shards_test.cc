#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "backends/tensix/listings/wording.h"
#include "tests/planner/harness.h"

namespace tilewright::tensix {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// An elementwise kernel, a norm, a product, a residual sum, and one more to write the result.
std::string Chain(int64_t rows, int64_t columns) {
  constexpr absl::string_view kBody = R"(
    x = bf16[$R,$C] parameter(0)
    w = bf16[$C,$C] parameter(1)
    first = bf16[$R,$C] tanh(x)
    a = bf16[$R,$C] opt-barrier(first)
    wide = f32[$R,$C] convert(a)
    zero = f32[] constant(0)
    square = f32[$R,$C] multiply(wide, wide)
    total = f32[$R] reduce(square, zero), dimensions={1}, to_apply=sum
    scale = f32[$R] rsqrt(total)
    scales = f32[$R,$C] broadcast(scale), dimensions={0}
    scaled = f32[$R,$C] multiply(wide, scales)
    normal = bf16[$R,$C] convert(scaled)
    b = bf16[$R,$C] opt-barrier(normal)
    product = bf16[$R,$C] dot(b, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    c = bf16[$R,$C] opt-barrier(product)
    both = bf16[$R,$C] add(c, a)
    d = bf16[$R,$C] opt-barrier(both)
    last = bf16[$R,$C] negate(d))";
  return modules::Entry(
      absl::StrReplaceAll(kBody, {{"$R", absl::StrCat(rows)}, {"$C", absl::StrCat(columns)}}));
}

std::vector<int64_t> OfEachKernel(const DeviceProgram& program, int64_t StepRecord::* figure) {
  std::vector<int64_t> figures;
  for (const StepRecord& step : Must(Execute(program, {}, {.timing_only = true})).steps)
    figures.push_back(step.*figure);
  return figures;
}

TEST(ShardsTest, AChainMovesOnlyItsArgumentsAndItsResult) {
  constexpr int64_t kMatrix = 4096 * 256 * 2;
  constexpr int64_t kWeights = 256 * 256 * 2;
  const DeviceProgram program = Must(Compile(Chain(4096, 256)));
  EXPECT_THAT(OfEachKernel(program, &StepRecord::dram_bytes),
              ElementsAre(kMatrix, 0, kWeights, 0, kMatrix));
  // The weights are read, and then multicast.
  EXPECT_THAT(OfEachKernel(program, &StepRecord::noc_bytes),
              ElementsAre(kMatrix, 0, testing::Lt(3 * kWeights), 0, kMatrix));
}

TEST(ShardsTest, KernelsAreRightWhereverTheirTensorsArePinned) {
  // Its edges are ragged, and no shard divides its 7x3 pages.
  const std::string text = Chain(200, 90);
  const DeviceProgram unpinned = Must(Compile(text));
  for (const auto& [pin, expected] : {
           std::pair("L1 shards { rows: 2 }", "height shards of 2x3 pages on 4 cores"),
           {"L1 shards { columns: 2 }", "width shards of 7x2 pages on 2 cores"},
           {"L1 shards { rows: 3 columns: 2 }", "block shards of 3x2 pages on 6 cores"},
           {"L1 shards { rows: 1 columns: 1 row_step: 1 column_step: 8 } cores { height: 2 }",
            "block shards of 1x1 pages on 21 cores"},
           {"L1 interleaved { run: 2 places: 5 }", "interleaved over 5 cores in runs of 2 pages"},
           {"DRAM shards { rows: 2 columns: 2 }", "block shards of 2x2 pages on 8 banks"},
           {"DRAM interleaved { places: 5 }", "interleaved over 5 banks"},
       }) {
    SCOPED_TRACE(pin);
    std::string pins;
    for (const NamedKernel& kernel : KernelsOf(unpinned)) {
      if (kernel.step == &unpinned.steps.back()) continue;
      absl::StrAppend(&pins, "kernel { name: \"", kernel.name,
                      "\" result { number: 0 memory: ", pin, " } }\n");
    }
    const DeviceProgram program = Must(Compile(text, {}, pins));
    EXPECT_EQ(program.tensors[program.steps[2].outputs[0]].placement.distribution.ToString(),
              expected);
    ExpectRight(program, text);
  }
}

TEST(ShardsTest, RefusesShardsThatTheChipCannotHold) {
  const std::string text = Chain(4096, 64);
  for (const auto& [pin, cause] : {
           std::pair("L1 shards { rows: 1 }", "it takes 128 cores"),
           {"DRAM shards { rows: 8 }", "it takes 16 banks, and there are 12"},
           {"L1 shards { rows: 64 columns: 1 row_step: 1 column_step: 1 }",
            "keep the shards apart"},
       }) {
    const std::string pins =
        absl::StrCat("kernel { name: \"tanh_fusion\" result { number: 0 memory: ", pin, " } }");
    EXPECT_THAT(Compile(text, {}, pins).status().ToString(), HasSubstr(cause)) << pin;
  }
}

}  // namespace
}  // namespace tilewright::tensix
