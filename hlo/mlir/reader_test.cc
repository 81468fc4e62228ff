#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/evaluator/evaluator.h"
#include "hlo/module_reader.h"
#include "hlo/text/printer.h"
#include "xla/file.h"
#include "xla/limit_table.h"

// What JAX writes is tried against JAX, in tests/python/stablehlo_test.py.

namespace tilewright {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

std::string Main(absl::string_view body, absl::string_view result = "tensor<4xf32>") {
  return absl::StrCat("func.func @main(%x: tensor<4xf32>) -> ", result, " {\n", body,
                      "\n  return %y : ", result, "\n}\n");
}

// As HLO, or the message that refuses it.
std::string Read(absl::string_view bytes, const Limits& limits = {}) {
  const absl::StatusOr<LoadedModule> loaded =
      ReadModule(bytes, "m.mlir", ModuleFormat::kAuto, limits);
  return loaded.ok() ? Print(*loaded->module) : std::string(loaded.status().message());
}

std::vector<double> ConstantOf(absl::string_view values, absl::string_view type,
                               absl::string_view after = "") {
  const std::string text =
      Main(absl::StrCat("%y = stablehlo.constant ", values, " : ", type), type);
  const LoadedModule loaded = ReadModule(absl::StrCat(text, after), "m.mlir").value();
  const Literal value =
      Evaluate(loaded.module->entry(), {Literal(Shape(ElementType::kF32, {4}))}).value();
  std::vector<double> elements(value.shape().element_count());
  for (int64_t i = 0; i < std::ssize(elements); ++i) elements[i] = value.GetDouble(i);
  return elements;
}

TEST(StableHloText, ReadsEachSpellingOfAConstant) {
  EXPECT_THAT(ConstantOf("dense<[255, -128]>", "tensor<2xi8>"), ElementsAre(-1, -128));
  EXPECT_THAT(ConstantOf("dense<0xC000>", "tensor<2xbf16>"), ElementsAre(-2, -2));
  EXPECT_THAT(ConstantOf("dense<\"0x0F07\">", "tensor<2xi4>"), ElementsAre(-1, 7));
  EXPECT_THAT(ConstantOf("dense<\"0x05\">", "tensor<3xi1>"), ElementsAre(1, 0, 1));
  EXPECT_THAT(ConstantOf("dense<>", "tensor<0x3xf32>"), ElementsAre());
  EXPECT_THAT(ConstantOf("dense_resource<w>", "tensor<2xi16>",
                         R"({-# dialect_resources: { builtin: { w: "0x0400000001000200" } } #-})"),
              ElementsAre(1, 2));
}

TEST(StableHloText, ReadsAFileAsEditorsSaveIt) {
  const std::string text =
      absl::StrCat("// A comment.\n", Main("%y = stablehlo.abs %x : tensor<4xf32>"));
  EXPECT_THAT(Read(text), HasSubstr("abs("));
  EXPECT_EQ(Read(absl::StrCat("\xef\xbb\xbf", absl::StrReplaceAll(text, {{"\n", "\r\n"}}))),
            Read(text));
}

TEST(StableHloText, LeavesAnHloComputationNamedModuleAlone) {
  EXPECT_THAT(Read("module { x = f32[] parameter(0) }"), HasSubstr("parameter(0)"));
}

TEST(StableHloText, ErrorsHaveAPlaceACauseAndARemedy) {
  const std::pair<absl::string_view, absl::string_view> cases[] = {
      {"%y = stablehlo.exponental %x : tensor<4xf32>", "did you mean exponential?"},
      {"%y = stablehlo.add %x, %z : tensor<4xf32>", "%z is not defined"},
      {"%y = stablehlo.abs %x : (tensor<5xf32>) -> tensor<4xf32>", "its type here is f32[5]"},
      {"%y = stablehlo.abs %x : tensor<?xf32>", "fixed sizes"},
      {"%y = stablehlo.abs %x : tensor<4x!quant.uniform<i8:f32, 1.0>>", "quantized"},
      {"%y = stablehlo.constant dense<[1.0]> : tensor<4xf32>", "must have 4 values"},
      {"%y = stablehlo.slice %x [0:3] : (tensor<4xf32>) -> tensor<4xf32>", "gives f32[3]"},
      {"%y = stablehlo.reverse %x, dims = \"0\" : tensor<4xf32>", "must hold integers"},
      {"%y = call @main(%x) : (tensor<4xf32>) -> tensor<4xf32>", "@main calls itself"},
      {"%y = call @f(%x) : (tensor<4xf32>) -> tensor<4xf32>", "there is no function @f"},
      {"%y = \"arith.negf\"(%x) : (tensor<4xf32>) -> tensor<4xf32>",
       "arith.negf is not supported"}};
  for (const auto& [op, cause] : cases) {
    EXPECT_THAT(Read(Main(op)), AllOf(HasSubstr("m.mlir:2:"), HasSubstr(std::string(cause)),
                                      HasSubstr("^"), HasSubstr("remedy: ")));
  }
}

TEST(StableHloText, KeepsToTheLimits) {
  constexpr int kDeep = 100'000;
  std::string regions;
  for (int i = 0; i < kDeep; ++i) regions += "\"stablehlo.case\"() ({";
  EXPECT_THAT(Read(Main(regions)), HasSubstr("--xla_max_call_depth"));
  EXPECT_THAT(Read(Main("%y = stablehlo.abs %x {a = " + std::string(kDeep, '['))),
              HasSubstr("--xla_max_nesting"));
  EXPECT_THAT(Read(Main("%y = stablehlo.reshape %x : (tensor<4xf32>) -> tensor<1x1x4xf32>",
                        "tensor<1x1x4xf32>"),
                   {.rank = 2}),
              HasSubstr("--xla_max_rank"));

  std::string chain = "func.func @main() { call @f0() : () -> ()  return }\n";
  for (int i = 0; i < 2 * kCeilings.call_depth; ++i)
    absl::StrAppend(&chain, "func.func @f", i, "() { call @f", i + 1, "() : () -> ()  return }\n");
  EXPECT_THAT(Read(chain, {.call_depth = kCeilings.call_depth}), HasSubstr("--xla_max_call_depth"));
}

TEST(StableHloText, SurvivesLocationsThatHoldThemselves) {
  EXPECT_THAT(Read(Main("%y = stablehlo.abs %x : tensor<4xf32> loc(#a)") +
                   "#a = loc(\"f/abs\"(#b))\n#b = loc(callsite(\"m.py\":7:1 at #b))"),
              HasSubstr("op_name=\"f/abs\""));
}

TEST(StableHloText, ShardingsListTheirDevicesUnlessThereIsOne) {
  const std::string sharded =
      "sdy.mesh @m = <[\"a\"=2, \"b\"=2]>\n" +
      Main("%y = sdy.sharding_constraint %x <@m, [{\"b\", ?}]> : tensor<4xf32>");
  EXPECT_THAT(Read(sharded),
              AllOf(HasSubstr("num_partitions=4"), HasSubstr("unspecified_dims=[0]"),
                    HasSubstr("devices=[2,2]<=[2,2]T(1,0) last_tile_dim_replicate")));
  EXPECT_THAT(Read(absl::StrReplaceAll(sharded, {{"=2", "=1"}})),
              AllOf(HasSubstr("ENTRY"), Not(HasSubstr("harding"))));
}

TEST(StableHloBytecode, RefusesAFileThatIsCutShortOrTooNew) {
  const std::string whole =
      ReadFile("tests/fuzz/readers/corpus/stablehlo_bytecode/seed_control").value();
  EXPECT_THAT(Read(whole), HasSubstr("while("));
  for (size_t size = 4; size < whole.size(); ++size)
    EXPECT_THAT(Read(whole.substr(0, size)), HasSubstr("remedy: ")) << size;
  EXPECT_THAT(Read(absl::StrReplaceAll(whole, {{"constant_v1", "constant_v9"}})),
              HasSubstr("the op constant_v9 of StableHLO_v1.13.0 is unknown"));
}

}  // namespace
}  // namespace tilewright
