// Every rule of algsimp is applied to generated modules, by itself, so that no other rule can hide
// its fault.

#include <map>
#include <string>

#include "debugging/fuzzing/generator.h"
#include "gmock/gmock.h"
#include "hlo/evaluator/checking/difference.h"
#include "hlo/text/printer.h"
#include "passes/algsimp/algsimp.h"
#include "passes/pass_manager.h"

namespace tilewright::fuzzing {
namespace {

constexpr int kInstancesOfEach = 10;
constexpr uint64_t kMostModules = 60'000;

// The module as it is after the first `count` rewrites, and the name of the last.
std::pair<TestCase, std::string> Rewritten(const TestCase& test, const Stage& pass, int64_t count) {
  TestCase copy = test.Clone();
  copy.options.max_rewrites = count;
  PassStatistics statistics;
  EXPECT_EQ(RunPipeline(*copy.module, pass, copy.options, &statistics), absl::OkStatus());
  return {std::move(copy), std::string(statistics.last_rewrite.name)};
}

void ExpectSameResult(const TestCase& before, const TestCase& after, const RewriteInfo& rule) {
  const auto evaluate = [](const TestCase& test) {
    return Evaluate(test.module->entry(), test.arguments, {.threads = 1}).value();
  };
  std::optional<std::string> complaint;
  if (rule.numerics == Numerics::kExact) {
    complaint = FindInequality(evaluate(after), evaluate(before));
  } else if (const Verdict verdict =
                 CheckResult(*before.module, before.arguments, evaluate(after)).value();
             verdict.kind == Verdict::Kind::kMismatch) {
    complaint = verdict.detail;
  }
  EXPECT_FALSE(complaint) << rule.name << ": " << *complaint << "\n"
                          << Print(*before.module) << Print(*after.module);
}

TEST(Algsimp, EachRuleKeepsTheResultsOfGeneratedModules) {
  const Stage algsimp = Stage::Of(MakeAlgebraicSimplifier());
  std::map<std::string, std::pair<RewriteInfo, int>> wanting;
  for (const RewriteInfo& rule : algsimp.pass->rewrites())
    wanting[std::string(rule.name)] = {rule, kInstancesOfEach};

  for (uint64_t seed = 0; !wanting.empty() && seed < kMostModules; ++seed) {
    const TestCase test = GenerateTiny(seed);
    PassStatistics statistics;
    ASSERT_EQ(RunPipeline(*test.module->Clone(), algsimp, {}, &statistics), absl::OkStatus())
        << Print(*test.module);
    int64_t total = 0;
    bool is_wanted = false;
    for (const auto& [name, count] : statistics.rewrites) {
      total += count;
      is_wanted |= wanting.contains(std::string(name));
    }
    TestCase before = test.Clone();
    for (int64_t count = 1; is_wanted && count <= total; ++count) {
      auto [after, name] = Rewritten(test, algsimp, count);
      if (const auto found = wanting.find(name); found != wanting.end()) {
        ExpectSameResult(before, after, found->second.first);
        if (--found->second.second == 0) wanting.erase(found);
      }
      before = std::move(after);
    }
  }
  for (const auto& [name, wanted] : wanting)
    ADD_FAILURE() << name << " lacks " << wanted.second << " instances; give it a recipe";
}

}  // namespace
}  // namespace tilewright::fuzzing
