#ifndef TILEWRIGHT_SERVER_TIME_LIMIT_H_
#define TILEWRIGHT_SERVER_TIME_LIMIT_H_

#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "xla/watch.h"

namespace tilewright {

// What a time limit needs of a call's transport.
struct Connection {
  std::function<bool()> is_closed;  // Also once the client's own deadline has passed.
  std::function<void()> close;
};

// Holds every call to one limit on its time. Work sees the limit through a watch. A call that waits
// for its client sees no watch, so a thread closes its connection a little later.
class TimeLimit {
 public:
  explicit TimeLimit(double seconds);
  ~TimeLimit();

  absl::Status Run(const Connection& connection,
                   absl::FunctionRef<absl::Status(const Watch&)> call);

 private:
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;

  struct Call {
    const Connection& connection;
    Clock::time_point start;
  };

  void CloseOverdueCalls();

  const Seconds limit_;
  std::mutex mutex_;
  std::condition_variable wake_;
  bool stopping_ = false;
  std::list<Call> calls_;
  std::thread closer_;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_SERVER_TIME_LIMIT_H_
