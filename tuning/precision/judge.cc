#include "tuning/precision/judge.h"

#include <utility>

#include "backends/report.pb.h"
#include "xla/status.h"

namespace tilewright::tuning {
namespace {

// So that 99 of 100 meet 0.99, whose difference from 1 is not exact.
constexpr double kSlack = 1e-12;

// `results` is by set.
std::vector<Samples> SamplesOf(const Portion& portion, const std::vector<Literal>& results) {
  return portion.Gather(
      absl::MakeConstSpan(results).subspan(portion.sets.front(), portion.sets.size()));
}

}  // namespace

absl::string_view Name(Judgement::Outcome outcome) {
  constexpr absl::string_view kNames[] = {"confirmed", "over budget", "too near the budget",
                                          "not confirmed"};
  return kNames[static_cast<int>(outcome)];
}

absl::StatusOr<Judge> Judge::Create(const Module& module, const Budget& budget,
                                    absl::Span<const InputSet> input_sets,
                                    std::vector<int64_t> leaves, const RunOptions& run) {
  std::vector<Literal> references;
  for (const InputSet& inputs : input_sets) {
    ASSIGN_OR_RETURN(references.emplace_back(),
                     Evaluate(module.entry(), inputs, run.ForEvaluator()));
  }
  Judge judge;
  judge.budget_ = budget;
  judge.input_sets_ = input_sets;
  ASSIGN_OR_RETURN(judge.split_, SplitInputs(budget.measure, references, std::move(leaves)));
  judge.searched_reference_ = SamplesOf(judge.searched(), references);
  judge.held_out_reference_ = SamplesOf(judge.held_out(), references);
  return judge;
}

absl::StatusOr<Judgement> Judge::Try(const Program& program, Margin margin,
                                     const RunOptions& run) const {
  using enum Judgement::Outcome;
  std::vector<Literal> results;
  const auto score = [&](const Portion& portion,
                         const std::vector<Samples>& reference) -> absl::StatusOr<Score> {
    // The two halves of a batch come from one run.
    while (std::ssize(results) <= portion.sets.back()) {
      Report report;
      ASSIGN_OR_RETURN(Literal result, program.Run(input_sets_[results.size()], run, report));
      results.push_back(std::move(result));
    }
    return ScoreOf(budget_.measure, SamplesOf(portion, results), reference);
  };
  const double allowed = budget_.allowed_loss() * (1 + kSlack);
  ASSIGN_OR_RETURN(const Score seen, score(searched(), searched_reference_));
  if (seen.loss > allowed) return Judgement{kOverBudget, seen, {}};
  if (margin == Margin::kForOtherInputs && seen.cautious_loss > allowed)
    return Judgement{kTooNearTheBudget, seen, {}};
  ASSIGN_OR_RETURN(const Score unseen, score(held_out(), held_out_reference_));
  return Judgement{unseen.loss > allowed ? kNotConfirmed : kConfirmed, seen, unseen};
}

}  // namespace tilewright::tuning
