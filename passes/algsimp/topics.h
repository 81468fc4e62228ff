#ifndef TILEWRIGHT_PASSES_ALGSIMP_TOPICS_H_
#define TILEWRIGHT_PASSES_ALGSIMP_TOPICS_H_

#include <vector>

#include "passes/rules/rule.h"

// The rules of algsimp, a file for each topic.

namespace tilewright::rules {

std::vector<Rule> ArithmeticRules();
std::vector<Rule> LogicRules();
std::vector<Rule> ConversionRules();
std::vector<Rule> RearrangementRules();
std::vector<Rule> SlicingRules();
std::vector<Rule> ReductionRules();
std::vector<Rule> SinkingRules();

inline const Dims& Sizes(const Match& m) { return m.root().shape().dims(); }

// Guards that several topics use.
inline bool OnIntegers(const Match& m) { return IsInteger(m[x].type()); }
inline bool OnFloats(const Match& m) { return IsFloat(m[x].type()); }
inline bool KeepsSizes(const Match& m) { return m[x].shape().dims() == Sizes(m); }

}  // namespace tilewright::rules

#endif  // TILEWRIGHT_PASSES_ALGSIMP_TOPICS_H_
