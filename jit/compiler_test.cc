#include "jit/compiler.h"

#include "backends/report.h"
#include "gmock/gmock.h"
#include "hlo/module_reader.h"

namespace tilewright {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr absl::string_view kTwice =
    "HloModule twice e { x = s32[] parameter(0)  unused = negate(x)  ROOT r = add(x, x) }";

TEST(Compiler, MakesProgramsThatOutliveIt) {
  const Program program = *Compiler::Create("Interpreter", {})->Compile(kTwice, "t");
  Report report;
  const Literal argument = Literal::FromInteger(ElementType::kS32, 21);
  EXPECT_EQ(program.Run({argument}, {}, report)->GetInteger(0), 42);
  EXPECT_EQ(report.module(), "twice");
  EXPECT_THAT(program.Run({Literal()}, {}, report).status().ToString(), HasSubstr("argument 0"));
}

TEST(Compiler, PrintsStages) {
  const auto print = [](absl::string_view stage) {
    return Compiler::Create("interpreter", {})
        ->PrintStage(ReadModule(kTwice, "t").value().module, stage);
  };
  EXPECT_THAT(*print("parsed"), HasSubstr("unused"));
  EXPECT_THAT(*print("hlo"), Not(HasSubstr("unused")));
  EXPECT_THAT(print("parse").status().ToString(), HasSubstr("did you mean parsed?"));
}

}  // namespace
}  // namespace tilewright
