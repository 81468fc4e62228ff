#include "passes/pass_manager.h"

#include <functional>
#include <set>
#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/builder.h"
#include "hlo/text/parser.h"
#include "hlo/text/printer.h"
#include "passes/pipeline.h"
#include "passes/registry.h"
#include "passes/rules/rule.h"

namespace tilewright {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

std::unique_ptr<Module> Parse(absl::string_view text) { return ParseModule(text).value(); }

class FakePass final : public Pass {
 public:
  using Body = std::function<absl::Status(Module&, Rewriter&)>;
  FakePass(std::string name, Body body) : name_(std::move(name)), body_(std::move(body)) {}
  absl::string_view name() const override { return name_; }
  absl::Status Run(Module& module, Rewriter& rewriter) const override {
    return body_(module, rewriter);
  }

 private:
  std::string name_;
  Body body_;
};

class PassManagerTest : public ::testing::Test {
 protected:
  // Logs its name on each run, and reports a change on the first `changes` of them.
  Stage Logging(const std::string& name, int changes = 0) {
    return Stage::Of(std::make_unique<FakePass>(
        name, [this, name, changes](Module&, Rewriter& rewriter) mutable {
          log_ += name;
          if (changes-- > 0) rewriter.NoteChange();
          return absl::OkStatus();
        }));
  }
  std::string Log(const Stage& pipeline) {
    EXPECT_TRUE(RunPipeline(*module_, pipeline, options_).ok());
    return std::exchange(log_, "");
  }
  Stage Nested() {
    return Stage::Sequence("outer",
                           {Logging("a"), Stage::Sequence("inner", {Logging("b"), Logging("c")})});
  }
  absl::Status RunOne(FakePass::Body body) {
    return RunPipeline(*module_, Stage::Of(std::make_unique<FakePass>("culprit", std::move(body))),
                       options_);
  }

  std::unique_ptr<Module> module_ = Parse(R"(HloModule m
      ENTRY main {
        x = f32[3] parameter(0)
        early = f32[3] cosine(x)
        y = f32[3] sine(x), control-predecessors={early}, sharding={replicated},
            metadata={op_name="wave"}
        ROOT z = f32[3] negate(y)
      })");
  Options options_;
  std::string log_;
};

TEST_F(PassManagerTest, FixedPointStopsOnceEveryPassHasSeenTheLastChange) {
  EXPECT_EQ(Log(Stage::FixedPoint("loop", {Logging("a", 2), Logging("b"), Logging("c")})),
            "abcabca");
}

TEST_F(PassManagerTest, FixedPointThatNeverSettlesEnds) {
  EXPECT_LT(Log(Stage::FixedPoint("loop", {Logging("a", 1000)})).size(), 100);
}

TEST_F(PassManagerTest, OptionsChoosePassesAndPipelines) {
  EXPECT_EQ(Log(Nested()), "abc");
  options_.disable_hlo_passes = {"inner"};
  EXPECT_EQ(Log(Nested()), "a");
  options_.disable_hlo_passes = {};
  options_.enable_hlo_passes_only = {"inner"};
  EXPECT_EQ(Log(Nested()), "bc");
  options_.enable_hlo_passes_only = {"c"};
  EXPECT_EQ(Log(Nested()), "c");
  options_.disable_all_hlo_passes = true;
  EXPECT_EQ(Log(Nested()), "");
}

TEST_F(PassManagerTest, AnInvalidModuleIsBlamedOnThePass) {
  const absl::Status status = RunOne([](Module& module, Rewriter& rewriter) {
    module.entry().root().operand(0).mutable_shape() = Shape(ElementType::kF32, {4});
    rewriter.NoteChange();
    return absl::OkStatus();
  });
  EXPECT_TRUE(absl::IsInternal(status));
  EXPECT_THAT(std::string(status.message()), AllOf(HasSubstr("pass culprit"), HasSubstr("%y")));
}

TEST_F(PassManagerTest, ARefusalStaysTheUsers) {
  const absl::Status refusal = absl::UnimplementedError("no such thing here");
  EXPECT_EQ(RunOne([&](Module&, Rewriter&) { return absl::Status(refusal); }), refusal);
}

TEST_F(PassManagerTest, AReplacementOfAnotherShapeIsOurBug) {
  EXPECT_TRUE(absl::IsInternal(RunOne([](Module& module, Rewriter& rewriter) {
    Instruction& root = module.entry().root();
    return rewriter.Replace(root, Builder(root).Convert(root, ElementType::kBf16));
  })));
}

TEST_F(PassManagerTest, ANewReplacementTakesOverWhatTheOldCarried) {
  ASSERT_TRUE(RunOne([](Module& module, Rewriter& rewriter) {
                Instruction& old = module.entry().root().operand(0);
                return rewriter.Replace(
                    old, Builder(module.entry()).Unary(Opcode::kTanh, old.operand(0)));
              }).ok());
  EXPECT_THAT(Print(module_->entry().root().operand(0)),
              AllOf(HasSubstr("tanh("), HasSubstr("control-predecessors={%early}"),
                    HasSubstr("sharding={replicated}"), HasSubstr("wave")));
}

TEST_F(PassManagerTest, RulesThatUndoEachOtherAreReported) {
  using rules::x;
  const Stage pass =
      Stage::Of(rules::MakeRulePass("spin", {{.name = "again", .from = -x, .to = -x}}));
  EXPECT_THAT(std::string(RunPipeline(*module_, pass, options_).message()),
              HasSubstr("rule again: does not settle"));
}

TEST(RegistryTest, NamesAreConsistentAndUnique) {
  std::set<std::string> names;
  for (const PassInfo& info : PassTable()) {
    EXPECT_TRUE(names.emplace(info.name).second) << info.name;
    if (info.needs_target) continue;
    const std::unique_ptr<Pass> pass = info.make(nullptr);
    EXPECT_EQ(pass->name(), info.name);
    for (const RewriteInfo& rewrite : pass->rewrites()) {
      EXPECT_TRUE(names.emplace(rewrite.name).second) << rewrite.name;
    }
  }
}

// Each level calls the one below `calls` times.
std::unique_ptr<Module> NestedCalls(int depth, int calls) {
  std::string text = "HloModule m\nf0 {\n ROOT x = f32[] parameter(0)\n}\n";
  for (int level = 1; level <= depth; ++level) {
    absl::StrAppend(&text, level == depth ? "ENTRY " : "", "f", level,
                    " {\n x = f32[] parameter(0)\n v0 = f32[] sine(x)\n");
    for (int i = 0; i < calls; ++i) {
      absl::StrAppend(&text, " v", i + 1, " = f32[] call(v", i, "), to_apply=f", level - 1, "\n");
    }
    text += "}\n";
  }
  return Parse(text);
}

TEST(PipelineTest, InlinesDeepCalls) {
  const std::unique_ptr<Module> module = NestedCalls(20'000, 1);
  ASSERT_TRUE(Optimize(*module, nullptr, Options()).ok());
  EXPECT_EQ(module->instruction_count(), 20'001);
}

TEST(PipelineTest, RefusesCallsThatExplode) {
  EXPECT_TRUE(absl::IsResourceExhausted(Optimize(*NestedCalls(100, 2), nullptr, Options())));
}

TEST(PipelineTest, LeavesConstantsThatAreTooCostlyToFold) {
  const std::unique_ptr<Module> module = Parse(R"(HloModule m
      sum {
        a = f32[] parameter(0)
        b = f32[] parameter(1)
        ROOT c = f32[] add(a, b)
      }
      ENTRY main {
        x = f32[2] constant({1, 2})
        zero = f32[] constant(0)
        ROOT y = f32[2] reduce-window(x, zero), window={size=1000000001 pad=1000000000_0},
            to_apply=sum
      })");
  ASSERT_TRUE(Optimize(*module, nullptr, Options()).ok());
  EXPECT_EQ(module->entry().root().opcode(), Opcode::kReduceWindow);
}

}  // namespace
}  // namespace tilewright
