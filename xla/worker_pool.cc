#include "xla/worker_pool.h"

#include <system_error>

namespace tilewright {

WorkerPool::WorkerPool(int threads) {
  if (threads > 1) threads_.reserve(threads - 1);
  for (int i = 1; i < threads; ++i) {
    try {
      threads_.emplace_back([this] { Help(); });
    } catch (const std::system_error&) {
      break;  // The threads that did start share the work.
    }
  }
}

WorkerPool::~WorkerPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  started_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

std::exception_ptr WorkerPool::Round::Work() {
  try {
    for (int64_t i = next++; i < count; i = next++) body(i);
  } catch (...) {
    next = count;
    return std::current_exception();
  }
  return nullptr;
}

void WorkerPool::ForEach(int64_t count, absl::FunctionRef<void(int64_t)> body) {
  if (count < 2 || threads_.empty()) {
    for (int64_t i = 0; i < count; ++i) body(i);
    return;
  }
  Round round{body, count};
  std::unique_lock lock(mutex_);
  round_ = &round;
  lock.unlock();
  started_.notify_all();
  const std::exception_ptr failure = round.Work();
  lock.lock();
  if (failure) round.failure = failure;
  round_ = nullptr;
  finished_.wait(lock, [&] { return round.helpers == 0; });
  if (round.failure) std::rethrow_exception(round.failure);
}

void WorkerPool::Help() {
  std::unique_lock lock(mutex_);
  while (true) {
    started_.wait(lock,
                  [&] { return stopping_ || (round_ != nullptr && round_->next < round_->count); });
    if (stopping_) return;
    Round& round = *round_;
    ++round.helpers;
    lock.unlock();
    const std::exception_ptr failure = round.Work();
    lock.lock();
    if (failure) round.failure = failure;
    if (--round.helpers == 0) finished_.notify_one();
  }
}

}  // namespace tilewright
