#include "passes/algsimp/algsimp.h"

#include "passes/algsimp/topics.h"

namespace tilewright {

std::unique_ptr<Pass> MakeAlgebraicSimplifier() {
  std::vector<rules::Rule> all;
  // Sinking comes last: an operation that can vanish should not be moved first.
  for (const auto topic : {rules::ArithmeticRules, rules::LogicRules, rules::ConversionRules,
                           rules::RearrangementRules, rules::SlicingRules, rules::ReductionRules,
                           rules::SinkingRules}) {
    for (rules::Rule& rule : topic()) all.push_back(std::move(rule));
  }
  return rules::MakeRulePass("algsimp", std::move(all));
}

}  // namespace tilewright
