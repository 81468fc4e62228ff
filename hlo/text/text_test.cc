#include <cmath>
#include <cstring>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/builder.h"
#include "hlo/testing.h"
#include "hlo/text/dot_graph.h"
#include "hlo/text/printer.h"
#include "xla/float_formats.h"

namespace tilewright {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

std::string Root(absl::string_view text) {
  return Print(ModuleFrom(text)->entry().root(), {.long_form = false});
}

TEST(TextTest, PrintingIsAFixedPointOverEveryOpcode) {
  const auto module = ModuleFrom(WholeLanguage());
  std::set<Opcode> opcodes;
  for (const Computation* computation : module->PostOrder()) {
    for (const Instruction* instruction : computation->PostOrder())
      opcodes.insert(instruction->opcode());
  }
  EXPECT_EQ(opcodes.size(), kOpcodeCount);
  for (const PrintOptions& options : {PrintOptions{},
                                      {.long_form = false},
                                      {.metadata = false, .large_constants = false},
                                      {.canonical = true}}) {
    const std::string text = Print(*module, options);
    EXPECT_EQ(Print(*ModuleFrom(text), options), text);
  }
}

TEST(TextTest, PrintsAttributesAsXlaDoes) {
  const std::string text = Print(*ModuleFrom(WholeLanguage()));
  for (const char* part :
       {"window={size=3x3 stride=2x1 pad=1_1x-1_0 lhs_dilate=1x2 rhs_dilate=2x1 rhs_reversal=1x0}",
        "dim_labels=b01f_01io->b01f", "f32[4,2,4]{2,1,0:T(32,*,32)}", "padding=1_1_0x-1_0_2",
        "condition=%never, body=%same", "replica_groups=[2,4]<=[4,2]T(1,0)", "constant({0, -0.0})",
        "{inf, -inf, nan, -nan, nan(0x1)}", R"(op_name="caf\303\251/\"n\"")",
        "2 {file_location_id=2 parent_frame_id=2}",
        R"(backend_config={"known_trip_count":{"n":"0"}})", "control-predecessors={%loop, %inf}"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
}

TEST(TextTest, EveryValueOfTheNarrowFloatsSurvives) {
  for (auto type = ElementType::kF16; IsFloat(type);
       type = static_cast<ElementType>(static_cast<int>(type) + 1)) {
    if (BitWidth(type) > 16) continue;
    const int64_t count = int64_t{1} << BitWidth(type);
    Literal all(Shape(type, {count}));
    for (int64_t bits = 0; bits < count; ++bits)
      std::memcpy(&all.mutable_bytes()[bits * ByteWidth(type)], &bits, ByteWidth(type));
    Module module("m");
    Computation& entry = module.AddComputation("e");
    entry.set_root(Builder(entry).Constant(all));
    module.set_entry(entry);
    EXPECT_TRUE(ModuleFrom(Print(module))->entry().root().get<ConstantValue>().literal == all)
        << Name(type);
  }
}

TEST(TextTest, ReadsEachDialect) {
  EXPECT_EQ(Root("ENTRY %e (x: f32[2]) -> f32[2] { %x = f32[2]{0} parameter(0) ROOT %r = f32[2]{0} "
                 "add(f32[2]{0} %x, /*c*/ x,) }"),
            "r = f32[2]{0} add(x, x)");
  EXPECT_EQ(Root("f32[2] add(f32[2], f32[2])"), "add = f32[2]{0} add(_0, _1)");
  EXPECT_EQ(Root("ROOT r = f32[2] add(f32[2] x, f32[2] x)"), "r = f32[2]{0} add(x, x)");
  EXPECT_EQ(Root("e { x = f32[2, 3] parameter(0) r = transpose(negate(x)),\n dimensions={1,0} }"),
            "r = f32[3,2]{0,1} transpose(negate.anon), dimensions={1,0}");
  EXPECT_EQ(Root("e { r = call(), to_apply={ one = f32[] constant(-0) } }"),
            "r = f32[] call(), to_apply=_");
  EXPECT_EQ(Root("e { s = f32[] constant(-0) }"), "s = f32[] constant(-0.0)");
  EXPECT_EQ(Root("e { s = f32[] constant(0) v = f32[1] reshape(s) p = pad(v, s), padding=1_1\nx1 = "
                 "copy(p) }"),
            "x1 = f32[3]{0} copy(p)");
  EXPECT_EQ(ModuleFrom("ENTRY e { x = f32[] constant(1) }")->name(), "module_e");
}

TEST(TextTest, ReadsWhatNewerReleasesOfXlaWrite) {
  const std::pair<const char*, const char*> cases[] = {
      {"compare(x, x), direction=LT, order=TOTAL", "direction=LT, type=TOTALORDER"},
      {"compare(x, x), direction=LT, order=PARTIAL", "compare(x, x), direction=LT\n"},
      {"f32[] dot-general(x, x), lhs_contracting_dims={0}, rhs_contracting_dims={0}", " dot(x, x)"},
      {"f6e2m3fn[4] convert(x)", "f6e2m3fn[4]"},
      {"copy(x), sharding={mesh['a'=2,'b'=2], [{'a'}]}", "devices=[2,2]"},
      {"f32[4] all-reduce(x), replica_groups=mesh['a'=2,'b'=2] {'a'}, to_apply=sum",
       "replica_groups="},
      {"add(t#1#0, f32[4] %t#0)", "index=1"},
  };
  for (const auto& [instruction, printed] : cases) {
    const std::string body = absl::StrCat(
        "x = f32[4] parameter(0) t = (f32[4], (f32[4])) parameter(1) r = ", instruction);
    EXPECT_THAT(Print(*ModuleFrom(WithEntry(body)), {.long_form = false}), HasSubstr(printed));
  }
  EXPECT_THAT(Refusal(WithEntry("t = (f32[4]) parameter(0) r = negate(t#1)")),
              HasSubstr("has no element 1"));
  EXPECT_THAT(Print(*ModuleFrom(WholeLanguage())), HasSubstr("num_carries=1"));
}

TEST(TextTest, AnElidedConstantStaysElided) {
  const auto module = ModuleFrom("e { w = f32[1000000000] constant({...}) }");
  EXPECT_TRUE(module->entry().root().get<ConstantValue>().elided);
  EXPECT_THAT(Print(*module), HasSubstr("constant({...})"));
}

TEST(TextTest, EqualGraphsPrintAlikeCanonically) {
  const auto canonical = [](absl::string_view body) {
    return Print(*ModuleFrom(WithEntry(body)), {.canonical = true});
  };
  const std::string text =
      canonical("x = f32[] parameter(0) a = abs(x) n = negate(x) r = subtract(a, n)");
  EXPECT_EQ(
      canonical(
          R"(y = f32[] parameter(0) m = negate(y), metadata={op_name="m"} b = abs(y) s = subtract(b, m))"),
      text);
  EXPECT_NE(canonical("x = f32[] parameter(0) a = abs(x) n = negate(x) r = subtract(n, a)"), text);
}

TEST(TextTest, ReadsFilesAsUsersSaveThem) {
  const std::string clean = WholeLanguage();
  const std::string expected = Print(*ModuleFrom(clean));
  std::string little = "\xff\xfe";
  std::string big = "\xfe\xff";
  for (const char c : clean) {
    little += {c, '\0'};
    big += {'\0', c};
  }
  for (const std::string& saved :
       {"\xef\xbb\xbf" + clean, little, big, absl::StrReplaceAll(clean, {{"\n", "\r\n"}}),
        absl::StrReplaceAll("\n" + clean,
                            {{"\n", "\nI0521 12:04:45.883483 1509 service.cc:186] "}}),
        "*** Begin module_0.txt ***\n" + clean + "*** End module_0.txt ***\n"}) {
    EXPECT_EQ(Print(*ModuleFrom(saved)), expected);
  }
}

TEST(TextTest, AnErrorHasItsPlaceLineCaretAndRemedy) {
  EXPECT_EQ(
      Refusal(WithEntry(R"(  y = f32[] exp(x), metadata={source_file="model.py" source_line=7})")),
      "m.hlo:2:13 (model.py:7): %y: unknown opcode 'exp'\n"
      "    y = f32[] exp(x), metadata={source_file=\"model.py\" source_line=7}\n"
      "              ^\n"
      "  remedy: did you mean exponential?");
  EXPECT_THAT(Refusal(absl::StrReplaceAll(WholeLanguage(), {{"%inf = f32[]", "%inf = s32[]"}})),
              AllOf(HasSubstr(":3 (model.py:3): %inf: its shape is s32[]"),
                    HasSubstr("\n    ^\n  remedy: ")));
}

TEST(TextTest, RefusesBadInstructions) {
  const std::pair<std::string, const char*> cases[] = {
      {"x = f32[] parameter(1)", "gap in the parameter numbers: 0 is missing"},
      {"x = f32[] parameter(999999999999)", "gap in the parameter numbers"},
      {"x = f32[] parameter(0) y = f32[] parameter(0)", "is taken"},
      {"x = f32[] parameter(0) x = copy(x)", "defined twice"},
      {"ROOT x = f32[] parameter(0) ROOT y = copy(x)", "second ROOT"},
      {"x = f32[4294967296,4294967296] parameter(0)", "overflows"},
      {"x = f32[99999999999999999999] parameter(0)", "overflows 64 bits"},
      {"x = f32[2,2]{0,0} parameter(0)", "layout"},
      {"x = float[] parameter(0)", "unknown element type"},
      {absl::StrCat("x = f32[", absl::StrReplaceAll(std::string(65, '1'), {{"1", "1,"}}),
                    "] parameter(0)"),
       "--xla_max_rank=64"},
      {"x = " + std::string(100000, '('), "--xla_max_nesting"},
      {"x = " + absl::StrReplaceAll(std::string(100000, 'n'), {{"n", "negate("}}),
       "--xla_max_nesting"},
      {"x = f32[] negate(y)", "%y is not defined"},
      {"x = f32[] call(), to_apply=f", "computation %f is not defined"},
      {"x = f32[] parameter(0) y = negate(s32[] x)", "is f32[], not s32[]"},
      {"x = f32[2] iota()", "needs the attribute 'iota_dimension'"},
      {"x = f32[] parameter(0) y = while(x), condition=sum", "needs the attribute 'body'"},
      {"x = f32[2] iota(), iota_dimenson=0", "did you mean iota_dimension?"},
      {"x = f32[2] iota(), iota_dimension=0, iota_dimension=0", "given twice"},
      {"x = iota(), iota_dimension=0", "cannot be inferred"},
      {"x = f32[2] constant({1})", "this list has 1"},
      {"x = f32[2] constant({1, 2, 3})", "this list has more"},
      {"x = f32[2] constant(1)", "expected '{'"},
      {"x = f32[100000000000] constant({1})", "the text ends before"},
      {"x = f16[] constant(65520)", "out of the range of f16"},
      {"x = u8[] constant(-1)", "out of the range of u8"},
      {"x = s32[] constant(1.0)", "expected an integer"},
      {"x = f32[] constant(true)", "expected a number"},
      {"x = f32[] constant(1);", "no terminator"},
      {R"(x = f32[] constant(1), metadata={op_name="\q"})", "unknown escape"},
  };
  for (const auto& [body, cause] : cases) {
    EXPECT_THAT(Refusal(WithEntry(body)),
                AllOf(StartsWith("m.hlo:2:"), HasSubstr(cause), HasSubstr("^\n  remedy: ")));
  }
}

TEST(TextTest, RefusesBadFiles) {
  EXPECT_THAT(Refusal(""), HasSubstr("holds no module"));
  EXPECT_THAT(Refusal(WholeLanguage() + "HloModule again"), HasSubstr("--split-input-file"));
  EXPECT_THAT(Refusal("module @jit_f attributes {} {\n  func.func public @main() {"),
              HasSubstr("cut short"));
  std::string doubling = "t0 = () tuple()";
  for (int i = 0; i < 60; ++i)
    absl::StrAppend(&doubling, " t", i + 1, " = tuple(t", i, ", t", i, ")");
  EXPECT_THAT(Refusal(WithEntry(doubling)), HasSubstr("far larger than the text"));
}

TEST(TextTest, RefusesATextThatIsCutShortAnywhere) {
  const std::string text = WholeLanguage();
  for (size_t length = text.find("ENTRY") + 1; length < text.rfind('}'); length += 7) {
    EXPECT_THAT(Refusal(text.substr(0, length)),
                AllOf(StartsWith("m.hlo:"), HasSubstr("remedy: ")));
  }
}

TEST(DotGraphTest, EscapesWhatItShows) {
  const std::string graph = PrintDotGraph(*ModuleFrom(WithEntry(
      R"(x = f32[] parameter(0), metadata={source_file="a\"]; evil\\" source_line=1} y = call(x, x), to_apply=sum)")));
  EXPECT_THAT(graph, AllOf(HasSubstr(R"(a\"]; evil\\:1")"), Not(HasSubstr(R"(a"];)")),
                           HasSubstr(R"("x" -> "y" [headlabel=1])"),
                           HasSubstr(R"("c" -> "y" [style=dashed)")));
}

}  // namespace

}  // namespace tilewright
