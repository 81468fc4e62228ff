#ifndef TILEWRIGHT_SERVER_WORK_QUEUE_H_
#define TILEWRIGHT_SERVER_WORK_QUEUE_H_

#include <condition_variable>
#include <cstdint>
#include <list>
#include <mutex>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "xla/watch.h"

namespace tilewright {

// Bounds the requests that a server holds, and those among them that compute. A request runs on its
// own thread, and is a worker only while it computes, so a slow client keeps nobody waiting.
class WorkQueue {
 public:
  struct Load {
    int64_t admitted = 0;
    int64_t working = 0;
    int64_t refused = 0;  // Since the start.
  };

  WorkQueue(int64_t workers, int64_t waiting) : workers_(workers), capacity_(workers + waiting) {}

  // Calls `request`, or refuses at once if the queue is full.
  absl::Status Admit(absl::FunctionRef<absl::Status()> request);
  // Calls `work` when a worker is free, in the order of arrival. `watch` may end the wait.
  absl::Status Work(const Watch& watch, absl::FunctionRef<absl::Status()> work);

  Load load() const;

 private:
  absl::Status TakeWorker(const Watch& watch);

  const int64_t workers_;
  const int64_t capacity_;

  mutable std::mutex mutex_;
  Load load_;
  std::list<std::condition_variable> line_;  // One for each request that waits for a worker.
};

}  // namespace tilewright

#endif  // TILEWRIGHT_SERVER_WORK_QUEUE_H_
