#ifndef TILEWRIGHT_JIT_STOPWATCH_H_
#define TILEWRIGHT_JIT_STOPWATCH_H_

#include <chrono>

namespace tilewright {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace tilewright

#endif  // TILEWRIGHT_JIT_STOPWATCH_H_
