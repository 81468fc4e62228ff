#include "hlo/evaluator/evaluator.h"

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "hlo/module_reader.h"
#include "hlo/text/literal_printer.h"
#include "xla/literal_ops.h"
#include "xla/status.h"

namespace tilewright {
namespace {

using testing::HasSubstr;

constexpr absl::string_view kCallees = R"(
sum { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT r = add(a, b) }
half_sum { a = bf16[] parameter(0)  b = bf16[] parameter(1)  ROOT r = add(a, b) }
digits { a = f32[] parameter(0)  b = f32[] parameter(1)
         ROOT r = add(multiply(a, f32[] constant(10)), b) }
sum_by_dot { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT r = add(a, f32[] dot(b, b)) }
at_least { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT r = compare(a, b), direction=GE }
running { x = f32[] parameter(0)  c = f32[] parameter(1)  s = add(x, c)  ROOT r = tuple(s, s) }
doubled { x = f32[] parameter(0)  ROOT r = add(x, x) }
positive { x = f32[] parameter(0)  ROOT r = compare(x, f32[] constant(0)), direction=GT }
small { x = f32[] parameter(0)  ROOT r = compare(x, f32[] constant(100)), direction=LT }
ENTRY main {
  zero = f32[] constant(0)
  one = f32[] constant(1)
  two = s32[] constant(2)
  v = f32[4] constant({1, 2, 3, 4})
  m = f32[2,3] constant({{1, 2, 3}, {4, 5, 6}})
)";

absl::StatusOr<Literal> Value(absl::string_view body) {
  ASSIGN_OR_RETURN(const LoadedModule loaded, ReadModule(absl::StrCat(kCallees, body, "}"), "t"));
  return Evaluate(loaded.module->entry(), {}, {.limits = {.steps = 10'000}});
}

std::string Text(absl::string_view body) {
  const absl::StatusOr<Literal> value = Value(body);
  if (!value.ok()) return value.status().ToString();
  std::string text = value->shape().ToString() + " ";
  AppendLiteral(*value, text);
  return text;
}

void Expect(absl::string_view body, absl::string_view shape, absl::string_view elements) {
  const std::string constant = absl::StrCat("e = ", shape, " constant(", elements, ")");
  ASSERT_TRUE(Value(constant).ok()) << constant;
  EXPECT_EQ(Text(body), Text(constant)) << body;
}

TEST(Evaluator, IntegersWrapAndNeverTrap) {
  const std::string pair = "a = s8[3] constant({-128, 7, -7})  b = s8[3] constant({-1, 0, 2}) r = ";
  Expect(pair + "divide(a, b)", "s8[3]", "{-128, -1, -3}");
  Expect(pair + "remainder(a, b)", "s8[3]", "{0, 7, -1}");
  Expect(pair + "shift-right-logical(a, b)", "s8[3]", "{0, 7, 62}");
  Expect(pair + "count-leading-zeros(b)", "s8[3]", "{0, 8, 6}");
}

TEST(Evaluator, FloatsKeepTheirSpecialValues) {
  const std::string pair =
      "a = f16[3] constant({-0.0, nan, 1})  b = f16[3] constant({0, 1, 2}) r = ";
  Expect(pair + "maximum(a, b)", "f16[3]", "{0, nan, 2}");
  Expect(pair + "minimum(b, a)", "f16[3]", "{-0.0, nan, 1}");
  Expect(pair + "compare(a, b), direction=LT, type=TOTALORDER", "pred[3]", "{1, 0, 1}");
}

TEST(Evaluator, LongSumsStayAccurate) {
  Expect(
      "x = bf16[4096] broadcast(bf16[] constant(1))"
      "r = reduce(x, bf16[] constant(0)), dimensions={0}, to_apply=half_sum",
      "bf16[]", "4096");
  const auto dot = Value(
      "x = f32[1000000] broadcast(f32[] constant(0.1))  y = f32[1000000] broadcast(one)"
      "r = dot(x, y), lhs_contracting_dims={0}, rhs_contracting_dims={0}");
  EXPECT_NEAR(dot->GetDouble(0), 1e5, 0.5);
}

TEST(Evaluator, ProductsCrossBlockEdges) {
  const auto product = Value(
      "a = f32[197,131] iota(), iota_dimension=0  b = f32[131,261] iota(), iota_dimension=1 "
      "r = dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={0}");
  for (int64_t i = 0; i < 197 * 261; ++i) {
    ASSERT_EQ(product->GetInteger(i), 131 * (i / 261) * (i % 261));
  }
}

TEST(Evaluator, AVastWindowTakesNoLongerThanItsElements) {
  Expect(
      "r = reduce-window(v, zero), window={size=1000000000000001 pad=1000000000000000_0},"
      "to_apply=digits",
      "f32[4]", "{1, 12, 123, 1234}");
}

TEST(Evaluator, WindowsReduceInOrderAndSkipPadding) {
  Expect("r = reduce(m, zero), dimensions={0,1}, to_apply=digits", "f32[]", "123456");
  Expect("r = reduce-window(m, zero), window={size=2x2 pad=0_0x1_0}, to_apply=digits", "f32[1,3]",
         "{{14, 1245, 2356}}");
  Expect("r = reduce(m, zero), dimensions={1}, to_apply=sum_by_dot", "f32[2]", "{14, 77}");
  Expect(
      "r = convolution(f32[1,4,1] reshape(v), f32[2,1,1] constant({{{1}}, {{10}}})),"
      "window={size=2 stride=3 pad=1_0 lhs_dilate=2}, dim_labels=b0f_0io->b0f",
      "f32[1,3,1]", "{{{10}, {2}, {40}}}");
  Expect(
      "r = select-and-scatter(v, f32[2] constant({7, 8}), zero), window={size=3},"
      "select=at_least, scatter=sum",
      "f32[4]", "{0, 0, 7, 8}");
}

TEST(Evaluator, GatherClampsAndScatterSkips) {
  const std::string indices = "i = s32[3] constant({9, 1, 1}) r = ";
  Expect(indices +
             "gather(v, i), offset_dims={}, collapsed_slice_dims={0}, start_index_map={0},"
             "index_vector_dim=1, slice_sizes={1}",
         "f32[3]", "{4, 2, 2}");
  Expect(indices +
             "scatter(v, i, f32[3] constant({5, 6, 7})), update_window_dims={},"
             "inserted_window_dims={0}, scatter_dims_to_operand_dims={0},"
             "index_vector_dim=1, to_apply=digits",
         "f32[4]", "{1, 267, 3, 4}");
}

TEST(Evaluator, UpdatesLeaveSharedValuesAlone) {
  Expect(
      "n = negate(v)  u = f32[4] dynamic-update-slice(n, f32[1] constant({9}), two) "
      "r = add(u, n)",
      "f32[4]", "{-2, -4, 6, -8}");
}

TEST(Evaluator, BitcastFollowsTheLayouts) {
  Expect("r = f32[3,2]{0,1} bitcast(m)", "f32[3,2]", "{{1, 4}, {2, 5}, {3, 6}}");
  Expect("r = f32[6] bitcast(f32[2,3]{0,1} copy(m))", "f32[6]", "{1, 4, 2, 5, 3, 6}");
  Expect("r = s4[2] bitcast-convert(u8[] constant(47))", "s4[2]", "{-1, 2}");
}

TEST(Evaluator, DynamicDimensionsHaveTheirActualSize) {
  const std::string cut = "d = f32[<=4] set-dimension-size(v, two), dimensions={0} r = ";
  Expect(cut + "add(d, f32[<=4] broadcast(one))", "f32[2]", "{2, 3}");
  Expect(cut + "reduce(d, zero), dimensions={0}, to_apply=sum", "f32[]", "3");
  Expect(cut + "f32[<=2,2] reshape(d)", "f32[1,2]", "{{1, 2}}");
  Expect(cut + "pad(d, zero), padding=1_0_1", "f32[4]", "{0, 1, 0, 2}");
}

TEST(Evaluator, RunsControlFlow) {
  Expect("r = while(one), condition=small, body=doubled", "f32[]", "128");
  Expect("r = (f32[4], f32[]) scan(v, zero), dimensions={0}, to_apply=running, is_reverse=true",
         "(f32[4], f32[])", "({10, 9, 7, 4}, 10)");
  Expect("r = sort(v), dimensions={0}, to_apply=at_least", "f32[4]", "{4, 3, 2, 1}");
  Expect("r = f32[4] all-reduce(v), replica_groups={{0}}, to_apply=sum", "f32[4]", "{1, 2, 3, 4}");
}

TEST(Evaluator, RaggedAndScaledDots) {
  const std::string contraction = "lhs_contracting_dims={1}, rhs_contracting_dims={1}";
  Expect(
      "r = f32[4,1] ragged-dot(f32[4,1] reshape(v), f32[2,1,1] constant({{{10}}, {{100}}}),"
      "s32[2] constant({1, 2})), lhs_ragged_dims={0}, rhs_group_dims={0}," +
          contraction,
      "f32[4,1]", "{{10}, {200}, {300}, {0}}");
  Expect(
      "x = f32[1,4] reshape(v)  s = f32[1,2] constant({{1, 2}}) "
      "r = f32[1,1] scaled-dot(x, x, s, s)," +
          contraction,
      "f32[1,1]", "{{105}}");
}

// The known answers of the generators' authors, for a key and a counter of zero.
TEST(Evaluator, RandomBitsAreTheStandardOnes) {
  const std::string zeros =
      "s = u64[2] constant({0, 0})  r = (u64[2], u32[2]) rng-bit-generator(s),";
  Expect(zeros + "algorithm=rng_three_fry", "(u64[2], u32[2])",
         "({0, 1}, {1797259609, 2579123966})");
  Expect(zeros + "algorithm=rng_philox", "(u64[2], u32[2])", "({0, 1}, {1713891541, 3781805453})");
}

TEST(Evaluator, RunsTheCustomCallsOfJax) {
  Expect(R"(r = (f32[2], s32[2]) custom-call(v), custom_call_target="TopK")", "(f32[2], s32[2])",
         "({4, 3}, {3, 2})");
  const std::string square = "a = f32[2,2] constant({{2, 1}, {1, 2}}) t = ";
  Expect(square + R"((f32[2,2], s32[2], s32[]) custom-call(a),
                     custom_call_target="lapack_sgetrf_ffi")",
         "(f32[2,2], s32[2], s32[])", "({{2, 1}, {0.5, 1.5}}, {1, 2}, 0)");
  Expect(square + R"((f32[2,2], f32[2], s32[]) custom-call(a),
                     custom_call_target="lapack_ssyevd_ffi"  r = get-tuple-element(t), index=1)",
         "f32[2]", "{1, 3}");
  Expect(square + R"((f32[2,2], f32[2], f32[2,2], f32[2,2], s32[]) custom-call(a),
                     custom_call_target="lapack_sgesdd_ffi"  r = get-tuple-element(t), index=1)",
         "f32[2]", "{3, 1}");
}

TEST(Evaluator, RefusesWhatCannotRun) {
  EXPECT_THAT(Text("r = while(one), condition=positive, body=doubled"),
              HasSubstr("--xla_max_steps=10000"));
  EXPECT_THAT(Text("r = f32[1000000,1000000,1000] broadcast(one)"), HasSubstr("host memory"));
  EXPECT_THAT(Text("r = f32[4] all-reduce(v), replica_groups={{0,1}}, to_apply=sum"),
              HasSubstr("more than the 1 that the module has"));
  EXPECT_THAT(Text("r = (f32[9,9], f32[4]) all-gather-start(v), dimensions={0}"),
              HasSubstr("does not suit its operands"));
  EXPECT_THAT(Text("r = (f32[4], f64[4]) collective-permute-start(v), source_target_pairs={{0,0}}"),
              HasSubstr("do not suit a group of 1"));
  EXPECT_THAT(Text(R"(r = f32[9] custom-call(v), custom_call_target="Sharding")"),
              HasSubstr("do not fit"));
  EXPECT_THAT(Text("r = f32[<=4] set-dimension-size(v, s32[] constant(5)), dimensions={0}"),
              HasSubstr("the size 5"));
}

}  // namespace
}  // namespace tilewright
