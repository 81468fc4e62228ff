#include "passes/rules/rule.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "xla/status.h"

namespace tilewright::rules {
namespace {

// Rules make progress, so this is never reached; it turns a cycle of them into an error.
constexpr int64_t kMaxStepsAtOnePlace = 100'000;

// Puts what a rule has just made on the stack, with operands on top of their users.
void PushNew(Instruction& replacement, int32_t first_new_id, std::vector<Instruction*>& stack) {
  if (replacement.id() < first_new_id) return;
  const auto base = std::ssize(stack);
  std::vector<bool> seen(replacement.parent().id_bound() - first_new_id);
  stack.push_back(&replacement);
  for (size_t i = base; i < stack.size(); ++i) {
    for (Instruction* operand : stack[i]->operands()) {
      if (operand->id() < first_new_id || seen[operand->id() - first_new_id]) continue;
      seen[operand->id() - first_new_id] = true;
      stack.push_back(operand);
    }
  }
  std::sort(stack.begin() + base, stack.end(),
            [](const Instruction* a, const Instruction* b) { return a->id() > b->id(); });
}

class RulePass final : public ComputationPass {
 public:
  RulePass(absl::string_view name, std::vector<Rule> rules)
      : name_(name), rules_(std::move(rules)) {
    for (const Rule& rule : rules_) {
      if (rule.from.opcode()) {
        by_opcode_[static_cast<int>(*rule.from.opcode())].push_back(&rule);
        continue;
      }
      for (int opcode = 0; opcode < kOpcodeCount; ++opcode) {
        if (Has(static_cast<Opcode>(opcode), kElementwise)) by_opcode_[opcode].push_back(&rule);
      }
    }
  }

  absl::string_view name() const override { return name_; }

  std::vector<RewriteInfo> rewrites() const override {
    std::vector<RewriteInfo> rewrites;
    rewrites.reserve(rules_.size());
    for (const Rule& rule : rules_) rewrites.push_back({rule.name, rule.numerics, rule.about});
    return rewrites;
  }

  // An instruction is visited once its operands have their final form, so none is visited twice.
  absl::Status Run(Computation& computation, Rewriter& rewriter) const override {
    std::vector<Instruction*> stack;
    for (Instruction* original : computation.PostOrder()) {
      const int64_t limit = kMaxStepsAtOnePlace + 16 * original->operand_count();
      stack.push_back(original);
      for (int64_t steps = 0; !stack.empty(); ++steps) {
        Instruction& next = *stack.back();
        stack.pop_back();
        if (!computation.Contains(next)) continue;
        if (steps > limit) return Fault(next, rewriter.last_permitted().name, "does not settle");
        RETURN_IF_ERROR(Visit(next, rewriter, stack));
      }
      // Only what has been visited can have gone, and most of it was a step on the way.
      computation.ReleaseRemoved();
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Visit(Instruction& instruction, Rewriter& rewriter,
                     std::vector<Instruction*>& stack) const {
    const std::vector<const Rule*>& candidates = by_opcode_[static_cast<int>(instruction.opcode())];
    const Computation& computation = instruction.parent();
    const bool is_dead = instruction.users().empty() && &instruction != &computation.root();
    if (candidates.empty() || is_dead || IsPinned(instruction) ||
        rewriter.IsKeptTranspose(instruction)) {
      return absl::OkStatus();
    }
    for (const Rule* rule : candidates) {
      Match match(instruction, rewriter);
      if (!rule->from.Matches(instruction, match)) continue;
      if (rule->when != nullptr && !rule->when(match)) continue;
      if (!rewriter.WouldPermit(rule->name, rule->numerics)) continue;

      const int32_t first_new_id = computation.id_bound();
      Builder builder(instruction);
      Instruction* replacement =
          rule->to ? &rule->to->Build(match, builder) : rule->build(match, builder);
      if (!builder.status().ok()) return Fault(instruction, rule->name, builder.status().message());
      if (replacement == nullptr) continue;
      rewriter.Permit(rule->name, instruction, rule->numerics);
      PushNew(*replacement, first_new_id, stack);
      return rewriter.Replace(instruction, *replacement);
    }
    return absl::OkStatus();
  }

  static absl::Status Fault(const Instruction& place, absl::string_view rule,
                            absl::string_view cause) {
    return place.Error(absl::StatusCode::kInternal, absl::StrCat("rule ", rule, ": ", cause),
                       absl::StrCat("turn it off with --xla_disable_rewrites=", rule));
  }

  absl::string_view name_;
  std::vector<Rule> rules_;
  std::array<std::vector<const Rule*>, kOpcodeCount> by_opcode_;
};

}  // namespace

std::unique_ptr<Pass> MakeRulePass(absl::string_view name, std::vector<Rule> rules) {
  return std::make_unique<RulePass>(name, std::move(rules));
}

}  // namespace tilewright::rules
