#ifndef TILEWRIGHT_TUNING_PRECISION_JUDGE_H_
#define TILEWRIGHT_TUNING_PRECISION_JUDGE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "jit/program.h"
#include "tuning/precision/budget.h"
#include "tuning/precision/split.h"

namespace tilewright::tuning {

struct Judgement {
  enum class Outcome : uint8_t { kConfirmed, kOverBudget, kTooNearTheBudget, kNotConfirmed };

  Outcome outcome = Outcome::kOverBudget;
  Score searched;
  std::optional<Score> held_out;
};

absl::string_view Name(Judgement::Outcome outcome);

// Runs programs with the chip's values, and holds them to a budget. The reference is the
// interpreter on the module as it is written.
class Judge {
 public:
  // What was fitted to the searched inputs needs room for others to come out worse.
  enum class Margin : bool { kNone, kForOtherInputs };

  // The inputs must outlive it. `leaves` is as for SplitInputs().
  static absl::StatusOr<Judge> Create(const Module& module, const Budget& budget,
                                      absl::Span<const InputSet> input_sets,
                                      std::vector<int64_t> leaves, const RunOptions& run);

  const Portion& searched() const { return split_.searched; }
  const Portion& held_out() const { return split_.held_out; }

  // Only what passes on the searched inputs sees the others.
  absl::StatusOr<Judgement> Try(const Program& program, Margin margin, const RunOptions& run) const;

 private:
  Judge() = default;

  Budget budget_;
  absl::Span<const InputSet> input_sets_;
  Split split_;
  std::vector<Samples> searched_reference_;
  std::vector<Samples> held_out_reference_;
};

}  // namespace tilewright::tuning

#endif  // TILEWRIGHT_TUNING_PRECISION_JUDGE_H_
