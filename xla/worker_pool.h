#ifndef TILEWRIGHT_XLA_WORKER_POOL_H_
#define TILEWRIGHT_XLA_WORKER_POOL_H_

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "absl/functional/function_ref.h"

namespace tilewright {

// Runs loops on several threads. They last from round to round, and the caller never waits for one
// that has not yet joined in. Unlike a library's pool, it has no state that outlives it, so that a
// process may fork, and it goes on with fewer threads where the host allows no more.
class WorkerPool {
 public:
  explicit WorkerPool(int threads);  // With the caller's.
  ~WorkerPool();

  // An exception from `body`, such as std::bad_alloc, reaches the caller.
  void ForEach(int64_t count, absl::FunctionRef<void(int64_t)> body);

 private:
  struct Round {
    // Takes items until none is left. Returns what `body` threw, which ends the round early.
    std::exception_ptr Work();

    absl::FunctionRef<void(int64_t)> body;
    int64_t count;
    std::atomic<int64_t> next = 0;
    int helpers = 0;  // Under the pool's mutex, as is the next.
    std::exception_ptr failure = nullptr;
  };

  void Help();

  std::mutex mutex_;
  std::condition_variable started_;
  std::condition_variable finished_;
  Round* round_ = nullptr;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_XLA_WORKER_POOL_H_
