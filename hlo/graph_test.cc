#include <algorithm>
#include <random>
#include <set>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/annotations.h"
#include "hlo/builder.h"
#include "hlo/testing.h"
#include "hlo/text/printer.h"
#include "hlo/verifier.h"

namespace tilewright {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class GraphTest : public ::testing::Test {
 protected:
  absl::Status VerifyWithRoot(Instruction& root) {
    computation_.set_root(root);
    module_.set_entry(computation_);
    return Verify(module_);
  }

  Module module_{"m"};
  Computation& computation_ = module_.AddComputation("e");
  Builder b_{computation_};
  Instruction& x_ = b_.Parameter(0, Shape(ElementType::kF32, {2, 3}), "x");
};

TEST_F(GraphTest, UsersFollowEveryEdit) {
  std::mt19937 random(1);
  std::vector<Instruction*> values = {&x_, &b_.Unary(Opcode::kAbs, x_),
                                      &b_.Unary(Opcode::kNegate, x_)};
  std::vector<Instruction*> tuples;
  const auto pick = [&](const auto& from) { return from[random() % from.size()]; };
  for (int step = 0; step < 2000; ++step) {
    if (tuples.size() < 40) tuples.push_back(&b_.Tuple({pick(values), pick(values), pick(values)}));
    computation_.SetOperand(*pick(tuples), static_cast<int64_t>(random() % 3), *pick(values));
    if (step % 97 == 0) computation_.ReplaceUses(*values[1], *values[2]);
    if (step % 3 == 0) {
      Instruction* removed = pick(tuples);
      computation_.Remove(*removed);
      std::erase(tuples, removed);
      if (tuples.empty()) continue;
    }
    for (const Instruction* value : values) {
      std::multiset<const Instruction*> expected;
      for (const Instruction* user : computation_.PostOrder()) {
        if (std::count(user->operands().begin(), user->operands().end(), value) > 0)
          expected.insert(user);
      }
      ASSERT_TRUE(expected ==
                  std::multiset<const Instruction*>(value->users().begin(), value->users().end()))
          << step;
    }
  }
}

TEST_F(GraphTest, ReplacementKeepsItsOwnUseAndBecomesTheRoot) {
  Instruction& negated = b_.Unary(Opcode::kNegate, x_);
  computation_.set_root(x_);
  computation_.ReplaceUses(x_, negated);
  EXPECT_EQ(&computation_.root(), &negated);
  EXPECT_THAT(x_.users(), ElementsAre(&negated));
}

TEST_F(GraphTest, WalksAChainDeeperThanTheStack) {
  Instruction* last = &x_;
  for (int i = 0; i < 200000; ++i) last = &b_.Unary(Opcode::kNegate, *last);
  const std::vector<Instruction*> order = computation_.PostOrderFrom({last});
  EXPECT_EQ(order.size(), 200001);
  EXPECT_EQ(order.front(), &x_);
}

TEST_F(GraphTest, RemovalKeepsTheOrderThatWentThroughAnInstruction) {
  Instruction& last = b_.Unary(Opcode::kAbs, x_);
  Instruction& middle = b_.Unary(Opcode::kAbs, x_);
  Instruction& first = b_.Unary(Opcode::kAbs, x_);
  computation_.AddControlDependency(first, middle);
  computation_.AddControlDependency(middle, last);
  computation_.Remove(middle);
  EXPECT_FALSE(computation_.Contains(middle));
  EXPECT_THAT(computation_.PostOrder(), ElementsAre(&x_, &first, &last));
}

TEST_F(GraphTest, RemovingAParameterRenumbersTheLaterOnes) {
  Instruction& y = b_.Parameter(1, x_.shape());
  computation_.Remove(x_);
  EXPECT_EQ(y.get<ParameterNumber>().number, 0);
  EXPECT_TRUE(VerifyWithRoot(y).ok());
}

TEST_F(GraphTest, NamesAreLegalAndUnique) {
  EXPECT_EQ(b_.Parameter(1, x_.shape(), "x").name(), "x.1");
  EXPECT_EQ(b_.Parameter(2, x_.shape(), "x.1").name(), "x.2");
  EXPECT_EQ(b_.Parameter(3, x_.shape(), "f32").name(), "f32_");
  EXPECT_EQ(b_.Parameter(4, x_.shape(), "0/w\"").name(), "_0_w_");
}

TEST_F(GraphTest, BuilderSkipsWhatChangesNothingAndKeepsTheFirstError) {
  EXPECT_EQ(&b_.Reshape(b_.Convert(b_.Transpose(x_, {0, 1}), ElementType::kF32), {2, 3}), &x_);
  Instruction& zero = b_.Full(Shape(ElementType::kF32, {}), 0);
  Instruction& sums = b_.Reduce(b_.Transpose(x_, {1, 0}), zero, {1}, Opcode::kAdd);
  EXPECT_EQ(sums.shape().ToString(), "f32[3]");
  EXPECT_TRUE(VerifyWithRoot(sums).ok());
  b_.Reshape(b_.Binary(Opcode::kAdd, x_, sums), {7});
  EXPECT_THAT(std::string(b_.status().message()), HasSubstr("the operands' dimensions differ"));
}

TEST_F(GraphTest, VerifierFindsACycleAndARemovedOperand) {
  Instruction& first = b_.Unary(Opcode::kAbs, x_);
  Instruction& second = b_.Unary(Opcode::kAbs, first);
  computation_.SetOperand(first, 0, second);
  EXPECT_THAT(VerifyWithRoot(second).ToString(), HasSubstr("depends on it in turn"));
  computation_.SetOperand(first, 0, x_);
  computation_.Remove(first);
  EXPECT_THAT(VerifyWithRoot(second).ToString(), HasSubstr("does not hold it"));
}

TEST(ModuleTest, SideEffectsCountThroughCalls) {
  const auto module = ModuleFrom(R"(
    loud { t = token[] after-all() ROOT c = f32[] custom-call(t), custom_call_target="x", custom_call_has_side_effect=true }
    outer { ROOT c = call(), to_apply=loud }
    ENTRY e { quiet = f32[] custom-call(), custom_call_target="x" ROOT c = call(), to_apply=outer })");
  EXPECT_TRUE(module->entry().root().HasSideEffect());
  EXPECT_FALSE(module->entry().PostOrder().front()->HasSideEffect());
}

TEST(ModuleTest, CloneIsEqualAndSeparate) {
  const auto module = ModuleFrom(WholeLanguage());
  const std::string text = Print(*module);
  const auto clone = module->Clone();
  EXPECT_EQ(Print(*clone), text);
  EXPECT_TRUE(clone->RemoveUnusedComputations());
  EXPECT_TRUE(Verify(*clone).ok());
  EXPECT_EQ(Print(*module), text);

  Module other("other");
  other.set_entry(other.AddCopy(module->entry()));
  EXPECT_TRUE(Verify(other).ok());
}

TEST(AttributesTest, EqualMeaningsAreEqualAndElidedValuesAreNot) {
  const auto module = ModuleFrom(WithEntry(R"(x = f32[] constant({...}) y = f32[] constant({...})
      plain = compare(x, y), direction=LT
      spelt = compare(x, y), direction=LT, type=FLOAT
      other = compare(x, y), direction=GT)"));
  const std::vector<Instruction*> all = module->entry().PostOrder();
  EXPECT_FALSE(all[0]->attributes() == all[1]->attributes());
  EXPECT_TRUE(all[2]->attributes() == all[3]->attributes());
  EXPECT_EQ(all[2]->attributes_hash(), all[3]->attributes_hash());
  EXPECT_NE(all[2]->attributes_hash(), all[4]->attributes_hash());
}

}  // namespace

}  // namespace tilewright
