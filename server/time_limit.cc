#include "server/time_limit.h"

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "xla/status.h"

namespace tilewright {
namespace {

// Time for a call that computes to fail by itself, with a message.
constexpr std::chrono::seconds kGrace(1);
// Asking the transport costs more than many steps of work do.
constexpr std::chrono::milliseconds kAskInterval(1);

absl::Status Cancelled() { return absl::CancelledError("the call was cancelled"); }

}  // namespace

TimeLimit::TimeLimit(double seconds) : limit_(seconds), closer_([this] { CloseOverdueCalls(); }) {}

TimeLimit::~TimeLimit() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  closer_.join();
}

absl::Status TimeLimit::Run(const Connection& connection,
                            absl::FunctionRef<absl::Status(const Watch&)> call) {
  const Clock::time_point start = Clock::now();
  std::unique_lock lock(mutex_);
  const auto listed = calls_.insert(calls_.end(), {connection, start});
  lock.unlock();
  const absl::Cleanup unlist = [&] {
    lock.lock();
    calls_.erase(listed);
  };

  Clock::time_point next_ask = start;
  const absl::Status status = call([&](const Progress& progress) {
    const Clock::time_point now = Clock::now();
    if (now - start > limit_) {
      return Error(absl::StatusCode::kDeadlineExceeded, "hlo-serve",
                   absl::StrCat("the request passed this server's limit of ", limit_.count(), " s",
                                progress.doing.empty() ? "" : " while ", progress.doing),
                   "send less work, or start the server with a larger --max_request_seconds");
    }
    if (now < next_ask) return absl::OkStatus();
    if (connection.is_closed()) return Cancelled();
    next_ask = now + kAskInterval;
    return absl::OkStatus();
  });
  // To a call, an upload that was cut short looks like a bad one.
  return !status.ok() && connection.is_closed() ? Cancelled() : status;
}

void TimeLimit::CloseOverdueCalls() {
  std::unique_lock lock(mutex_);
  while (!wake_.wait_for(lock, kGrace, [this] { return stopping_; })) {
    for (const Call& call : calls_) {
      if (Clock::now() - call.start > limit_ + kGrace) call.connection.close();
    }
  }
}

}  // namespace tilewright
