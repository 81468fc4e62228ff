#include <map>

#include "backends/tensix/listings/launch_config.h"
#include "tests/planner/harness.h"
#include "xla/literal_ops.h"

namespace tilewright::tensix {
namespace {

using modules::Entry;
using testing::HasSubstr;

constexpr absl::string_view kRows = R"(
  x = f32[<=2048,96] parameter(0)
  w = f32[96,80] parameter(1)
  product = f32[<=2048,80] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  y = f32[<=2048,80] abs(product))";

// Every dynamic dimension takes the same size.
void ExpectRightAtEachSize(const std::string& text, int64_t bound, const Options& options) {
  const DeviceProgram program = Must(Compile(text, options));
  EXPECT_THAT(ToJson(Must(GetLaunchConfig(program))),
              testing::ContainsRegex("\"arguments\": [^}]*n0"));
  const std::vector<Literal> whole = InputsFor(text);
  std::map<int64_t, int64_t> cycles;
  for (const int64_t size : Dims{0, 1, 31, 33, 100, bound}) {
    SCOPED_TRACE(testing::Message() << "size " << size);
    std::vector<Literal> arguments;
    for (const Literal& argument : whole) {
      const Shape& shape = program.tensors[program.arguments[arguments.size()]].shape;
      Dims sizes = shape.dims();
      for (int64_t d = 0; d < shape.rank(); ++d) sizes[d] = shape.is_dynamic(d) ? size : sizes[d];
      arguments.push_back(Resize(argument, sizes, 1));
    }
    cycles[size] = ExpectRight(program, text, arguments);
  }
  EXPECT_LT(cycles[0], cycles[100]);
  EXPECT_LT(cycles[100], cycles[bound]);
}

void ExpectRightOnAnyMachine(const std::string& text, int64_t bound) {
  ExpectRightAtEachSize(text, bound, {});
  for (int seed = 0; seed < SeedCount(2); ++seed) {
    const Options options = Random(seed).Machine();
    SCOPED_TRACE(Flags(options));
    ExpectRightAtEachSize(text, bound, options);
  }
}

TEST(DynamicTest, RowsOfADot) { ExpectRightOnAnyMachine(Entry(kRows), 2048); }

TEST(DynamicTest, AllSidesOfADot) {
  ExpectRightOnAnyMachine(Entry(R"(
      a = f32[<=400,<=400] parameter(0)
      b = f32[<=400,<=400] parameter(1)
      c = f32[<=400,<=400] dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={0})"),
                          400);
}

TEST(DynamicTest, TheReducedDimensionOfASoftmax) {
  ExpectRightOnAnyMachine(modules::Softmax("f32", "70", "<=3000"), 3000);
}

TEST(DynamicTest, TheRowsOfASoftmax) {
  ExpectRightOnAnyMachine(modules::Softmax("bf16", "<=3000", "70"), 3000);
}

TEST(LaunchConfigTest, EvaluatesForGivenSizes) {
  const LaunchConfig config = Must(GetLaunchConfig(Must(Compile(Entry(kRows))), {{"n0", 100}}));
  std::vector<std::pair<int64_t, int64_t>> axes;
  for (const LaunchConfig::Axis& axis : config.kernels.back().axes)
    axes.emplace_back(std::get<int64_t>(axis.elements), std::get<int64_t>(axis.steps));
  EXPECT_THAT(axes, testing::Contains(testing::Pair(100, 4)));
  for (const std::vector<LaunchConfig::Number>& arguments : config.kernels.back().arguments)
    EXPECT_THAT(arguments, testing::Each(testing::VariantWith<int64_t>(testing::Ge(0))));
}

TEST(LaunchConfigTest, ASizeKeepsItsNameFromKernelToKernel) {
  Options options;
  options.disable_hlo_passes = {"fusion"};
  const LaunchConfig config = Must(GetLaunchConfig(Must(Compile(Entry(kRows), options))));
  EXPECT_GT(config.kernels.size(), 1);
  ASSERT_EQ(config.sizes.size(), 1);
  EXPECT_EQ(config.sizes[0].tensor, "x");
}

TEST(LaunchConfigTest, RefusesSizesByName) {
  const DeviceProgram program = Must(Compile(Entry(kRows)));
  EXPECT_THAT(
      GetLaunchConfig(program, {{"n0", 2049}}).status().ToString(),
      HasSubstr("n0, dimension 0 of %x, is 2049, which is not between 0 and its bound of 2048"));
  EXPECT_THAT(GetLaunchConfig(program, {{"rows", 1}}).status().ToString(),
              HasSubstr("no dynamic size named 'rows'"));
}

}  // namespace
}  // namespace tilewright::tensix
