#include <random>
#include <string>

#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/module_reader.h"
#include "hlo/proto/writer.h"
#include "hlo/testing.h"
#include "hlo/text/printer.h"
#include "xla/file.h"

namespace tilewright {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

std::string TextProtoOf(absl::string_view text) {
  return WriteHloModuleProto(*ModuleFrom(text), ProtoEncoding::kText).value();
}

TEST(ProtoTest, EveryFormHoldsTheWholeLanguage) {
  for (const ProtoEncoding encoding : {ProtoEncoding::kBinary, ProtoEncoding::kText}) {
    // Protocol Buffers' text has only one NaN.
    const auto module =
        ModuleFrom(encoding == ProtoEncoding::kBinary
                       ? WholeLanguage()
                       : absl::StrReplaceAll(WholeLanguage(), {{"-nan, nan(0x1)", "1, 2"}}));
    for (const std::string& bytes : {WriteHloModuleProto(*module, encoding).value(),
                                     WriteHloProto(*module, encoding).value()}) {
      EXPECT_EQ(Print(*ModuleFrom(bytes)), Print(*module));
      EXPECT_EQ(Print(*ModuleFrom(Gzip(bytes).value())), Print(*module));
    }
  }
}

TEST(ProtoTest, ASnapshotBringsItsArguments) {
  const auto module = ModuleFrom(WithEntry("x = f32[] parameter(0)"));
  const Literal argument = Literal::FromDouble(ElementType::kF32, 2.5);
  for (const ProtoEncoding encoding : {ProtoEncoding::kBinary, ProtoEncoding::kText}) {
    const auto loaded =
        ReadModule(WriteHloSnapshot(*module, {argument}, argument, encoding).value(), "m.pb");
    ASSERT_TRUE(loaded.ok()) << loaded.status();
    EXPECT_TRUE(loaded->arguments == std::vector<Literal>{argument});
    EXPECT_THAT(
        Refusal(WriteHloSnapshot(*module, {argument, argument}, argument, encoding).value()),
        HasSubstr("2 arguments for 1 parameters"));
  }
}

TEST(ProtoTest, ArgumentsMayFollowAnUnoptimizedSnapshot) {
  using std::string_literals::operator""s;
  // One partition with one descriptor, of 14 bytes.
  const std::string message =
      WriteHloProto(*ModuleFrom("e { p = pred[3] parameter(0) }"), ProtoEncoding::kBinary).value() +
      "\x12\x04\x12\x02\x10\x0e";
  ASSERT_LT(message.size(), 1 << 14);
  const std::string length = {static_cast<char>(message.size() | 0x80),
                              static_cast<char>(message.size() >> 7)};
  const std::string shape = "\x05\0\0\0\0\0\0\0\x10\x01\x1a\x01\x03"s;
  const auto loaded = ReadModule(length + message + shape + "\x03", "m.pb");
  ASSERT_TRUE(loaded.ok()) << loaded.status();
  EXPECT_THAT(loaded->arguments.at(0).data<uint8_t>(), ::testing::ElementsAre(1, 1, 0));
  EXPECT_THAT(Refusal(length + message + shape), HasSubstr("argument 0: its bytes are damaged"));
}

TEST(ProtoTest, StoresElementsAsXlaDoes) {
  EXPECT_THAT(absl::StrReplaceAll(TextProtoOf("e { c = s32[2,2]{0,1} constant({{1, 2}, {3, 4}}) }"),
                                  {{" ", ""}, {"\n", ""}}),
              HasSubstr("s32s:1s32s:3s32s:2s32s:4"));
  EXPECT_THAT(TextProtoOf("e { c = s4[] constant(-1) }"), HasSubstr(R"(s4s: "\017")"));
}

TEST(ProtoTest, FollowsTheScheduleAndTakesIdsOfAnySize) {
  const std::string text = Print(*ModuleFrom(R"(# A comment.
    name: "m"
    computations {
      name: "e" root_id: 4294967297
      instructions { name: "late" opcode: "replica-id" shape { element_type: U32 } id: 4294967297 }
      instructions { name: "early" opcode: "replica-id" shape { element_type: U32 } }
    }
    schedule { sequences { key: 0 value { instruction_ids: [0, 4294967297] } } })"));
  EXPECT_THAT(text, AllOf(HasSubstr("is_scheduled=true"),
                          HasSubstr("%early = u32[] replica-id()\n  ROOT %late")));
}

TEST(ProtoTest, RefusesBadProtos) {
  const std::string good =
      TextProtoOf("e { c = s32[2] constant({1, 2}) r = compare(c, c), direction=LT }");
  const auto refusal = [&](absl::string_view from, absl::string_view to) {
    return Refusal(absl::StrReplaceAll(good, {{from, to}}));
  };
  EXPECT_THAT(refusal("\"compare\"", "\"exp\""), HasSubstr("m.hlo: %r: unknown opcode 'exp'"));
  EXPECT_THAT(refusal("operand_ids: 1", "operand_ids: 9"), HasSubstr("operand 9 is not listed"));
  EXPECT_THAT(refusal("s32s: 2", ""), HasSubstr("holds 1 values"));
  EXPECT_THAT(refusal("\"LT\"", "\"LESS\""), HasSubstr("comparison_direction is not valid"));
  EXPECT_THAT(refusal("PRED", "S32"), HasSubstr("this compare gives pred[2]"));
  EXPECT_THAT(refusal("name: \"e\"", "name: 5"), HasSubstr("m.hlo:2:"));
  EXPECT_THAT(
      WriteHloProto(*ModuleFrom("e { w = f32[99] constant({...}) }"), ProtoEncoding::kBinary)
          .status()
          .ToString(),
      HasSubstr("%w: its values were left out"));
}

TEST(ProtoTest, RefusesLiteralsThatTextCannotHold) {
  for (const char* entry : {"e { c = (s32[]) constant((1)) }",
                            R"(e { c = f32[] custom-call(), custom_call_target="f",
                                                            literal=(s32[] 1) })"}) {
    EXPECT_THAT(Refusal(absl::StrReplaceAll(TextProtoOf(entry), {{"S32", "TOKEN"}})),
                HasSubstr("%c: a constant cannot be token[]"));
  }
}

TEST(ProtoTest, ADamagedProtoIsRefusedOrPrints) {
  const std::string good =
      WriteHloProto(*ModuleFrom(WholeLanguage()), ProtoEncoding::kBinary).value();
  EXPECT_THAT(Refusal(good.substr(0, good.size() / 2)), HasSubstr("cut short"));
  std::mt19937 random(1);
  for (int i = 0; i < 100; ++i) {
    std::string damaged = good;
    damaged[random() % damaged.size()] ^= 1;
    const auto loaded = ReadModule(damaged, "m.pb");
    EXPECT_THAT(loaded.ok() ? Print(*loaded->module) : loaded.status().ToString(),
                HasSubstr(loaded.ok() ? "ENTRY" : "remedy: "));
  }
}

}  // namespace

}  // namespace tilewright
