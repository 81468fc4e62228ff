#include "backends/tensix/runtime/navigator.h"

#include <algorithm>
#include <utility>

#include "xla/status.h"

namespace tilewright::tensix {

StepRange RangeOf(const Image& image, int s) {
  const ImageStep& step = image.steps[s];
  // A loop ends with the jump back to its start, and each branch with a jump past the last one.
  const auto jump_before = [&](int next, int otherwise) {
    const bool is_jump = next > 0 && image.steps[next - 1].kind == Step::Kind::kJump;
    return is_jump ? image.steps[next - 1].targets[0] : otherwise;
  };
  if (step.is_loop) return {jump_before(step.targets[1], s), step.targets[1]};
  return {s + 1, jump_before(step.targets.back(), s + 1)};
}

absl::StatusOr<int> Navigator::Branch(int s, int64_t steps_left, Rehearse rehearse) {
  const ImageStep& step = image_.steps[s];
  if (step.inputs.empty()) return TestLoop(s, visits_[s].iterations < step.trips, steps_left);
  if (!tensors_.IsKnown(step.inputs[0]))
    return step.is_loop ? TestLoop(s, std::nullopt, steps_left) : SlowestBranch(s, rehearse);
  ASSIGN_OR_RETURN(const Literal selector, tensors_.Get(step.inputs[0]));
  const int64_t value = selector.GetInteger(0);
  if (step.is_loop) return TestLoop(s, value != 0, steps_left);
  if (selector.shape().type() == ElementType::kPred) return step.targets[value != 0 ? 0 : 1];
  return value >= 0 && value < std::ssize(step.targets) ? step.targets[value] : step.targets.back();
}

int Navigator::Jump(int s) {
  const int next = image_.steps[s].targets[0];
  if (!open_guesses_.empty() && open_guesses_.back().end == next) {
    Doubt(open_guesses_.back());
    open_guesses_.pop_back();
  }
  return next;
}

int Navigator::TestLoop(int s, std::optional<bool> goes_on, int64_t steps_left) {
  const ImageStep& step = image_.steps[s];
  const StepRange range = RangeOf(image_, s);
  StepRecord& record = execution_.steps[s];
  Visit& visit = visits_[s];
  const double countdown =
      step.inputs.empty() ? Countdown::kNever : tensors_.known(step.inputs[0]).countdown.to_false;
  const double progress = std::exchange(visit.countdown, countdown) - countdown;
  if (!goes_on) {
    // A bound that is out of reach, such as the largest integer, is as good as none.
    const double steps_needed = countdown / progress * (range.end - range.begin);
    goes_on =
        visit.iterations == 0 || (progress > 0 && steps_needed < static_cast<double>(steps_left));
    visit.is_guessed = true;
    record.certainty =
        std::max(record.certainty, *goes_on ? Certainty::kAtMost : Certainty::kUnknown);
    execution_.certainty = std::max(execution_.certainty, record.certainty);
  }
  if (*goes_on) {
    ++visit.iterations;
    ++record.iterations;
    return step.targets[0];
  }
  ++record.exits;
  if (std::exchange(visit, {}).is_guessed) Doubt(range);
  return step.targets[1];
}

absl::StatusOr<int> Navigator::SlowestBranch(int s, Rehearse rehearse) {
  const std::vector<int>& starts = image_.steps[s].targets;
  if (starts.size() == 1) return starts[0];
  const StepRange range = RangeOf(image_, s);
  std::vector<int64_t>& cycles = execution_.steps[s].branch_cycles;
  // They are timed when the run first comes here, or nested ones would take exponential time.
  while (cycles.size() < starts.size()) {
    ASSIGN_OR_RETURN(const int64_t own, rehearse({starts[cycles.size()], range.end}));
    cycles.push_back(own);
  }
  execution_.certainty = std::max(execution_.certainty, Certainty::kAtMost);
  open_guesses_.push_back(range);
  return starts[std::ranges::max_element(cycles) - cycles.begin()];
}

void Navigator::Doubt(StepRange range) {
  for (int s = range.begin; s < range.end; ++s) {
    tensors_.Forget(image_.steps[s].outputs);
    execution_.steps[s].assumed_data = true;
  }
}

}  // namespace tilewright::tensix
