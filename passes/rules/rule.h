#ifndef TILEWRIGHT_PASSES_RULES_RULE_H_
#define TILEWRIGHT_PASSES_RULES_RULE_H_

#include <memory>
#include <optional>
#include <vector>

#include "absl/strings/string_view.h"
#include "hlo/builder.h"
#include "passes/pass.h"
#include "passes/rules/pattern.h"

namespace tilewright::rules {

// Replaces what matches `from`, if `when` agrees, by `to` or else by what `build` returns. A rule
// never sees a pinned instruction, so every shape in a match is static.
struct Rule {
  absl::string_view name = {};
  absl::string_view about = {};
  Numerics numerics = Numerics::kExact;
  Pattern from = {};  // With no opcode at its root, it is tried on every elementwise operation.
  bool (*when)(const Match& m) = nullptr;
  std::optional<Pattern> to = {};
  // May still decline, by returning null before it has built anything.
  Instruction* (*build)(const Match& m, Builder& b) = nullptr;
};

// A pass that applies `rules`, the first that fits at each instruction, and again to what they
// make.
std::unique_ptr<Pass> MakeRulePass(absl::string_view name, std::vector<Rule> rules);

}  // namespace tilewright::rules

#endif  // TILEWRIGHT_PASSES_RULES_RULE_H_
