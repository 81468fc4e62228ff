#include "jit/cancellation.h"

#include "absl/strings/str_cat.h"

namespace tilewright {

Cancellation Cancellation::After(double seconds) {
  constexpr double kForever = 1e9;  // The clock cannot count much further.
  if (!(seconds < kForever)) return Cancellation();
  const std::chrono::duration<double> wait(seconds > 0 ? seconds : 0);
  return Cancellation(Clock::now() + std::chrono::duration_cast<Clock::duration>(wait));
}

Watch Cancellation::watch() const {
  return [deadline = deadline_, cancelled = cancelled_](const Progress& progress) {
    if (*cancelled) return absl::CancelledError(absl::StrCat("cancelled while ", progress.doing));
    if (Clock::now() < deadline) return absl::OkStatus();
    return absl::DeadlineExceededError(absl::StrCat("the deadline passed while ", progress.doing));
  };
}

}  // namespace tilewright
