#include "server/work_queue.h"

#include <chrono>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "xla/status.h"

namespace tilewright {
namespace {

constexpr std::chrono::milliseconds kWatchInterval(10);

}  // namespace

absl::Status WorkQueue::Admit(absl::FunctionRef<absl::Status()> request) {
  {
    const std::lock_guard lock(mutex_);
    if (load_.admitted == capacity_) {
      ++load_.refused;
      return Error(absl::StatusCode::kResourceExhausted, "hlo-serve",
                   absl::StrCat("the queue is full, with ", capacity_, " requests"),
                   "try again later, or start the server with a larger --queue");
    }
    ++load_.admitted;
  }
  const absl::Cleanup leave = [this] {
    const std::lock_guard lock(mutex_);
    --load_.admitted;
  };
  return request();
}

absl::Status WorkQueue::Work(const Watch& watch, absl::FunctionRef<absl::Status()> work) {
  RETURN_IF_ERROR(TakeWorker(watch));
  const absl::Cleanup give_back = [this] {
    const std::lock_guard lock(mutex_);
    --load_.working;
    if (!line_.empty()) line_.front().notify_one();
  };
  return work();
}

absl::Status WorkQueue::TakeWorker(const Watch& watch) {
  std::unique_lock lock(mutex_);
  const auto place = line_.emplace(line_.end());
  const absl::Cleanup leave_line = [&] {
    line_.erase(place);
    if (!line_.empty()) line_.front().notify_one();
  };
  const auto is_next = [&] { return place == line_.begin() && load_.working < workers_; };
  do {
    RETURN_IF_ERROR(Tell(watch, {.doing = "waiting for a worker"}));
  } while (!place->wait_for(lock, kWatchInterval, is_next));
  ++load_.working;
  return absl::OkStatus();
}

WorkQueue::Load WorkQueue::load() const {
  const std::lock_guard lock(mutex_);
  return load_;
}

}  // namespace tilewright
