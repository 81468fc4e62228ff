#ifndef TILEWRIGHT_JIT_CANCELLATION_H_
#define TILEWRIGHT_JIT_CANCELLATION_H_

#include <atomic>
#include <chrono>
#include <memory>

#include "xla/watch.h"

namespace tilewright {

// Ends the calls that are given its watch(): with kCancelled once any thread has called Cancel(),
// or with kDeadlineExceeded. Copies share their state.
class Cancellation {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Cancellation(Clock::time_point deadline = Clock::time_point::max())
      : deadline_(deadline) {}
  static Cancellation After(double seconds);

  void Cancel() const { *cancelled_ = true; }
  Watch watch() const;

 private:
  Clock::time_point deadline_;
  std::shared_ptr<std::atomic<bool>> cancelled_ = std::make_shared<std::atomic<bool>>(false);
};

}  // namespace tilewright

#endif  // TILEWRIGHT_JIT_CANCELLATION_H_
