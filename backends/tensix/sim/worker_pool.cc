#include "backends/tensix/sim/worker_pool.h"

namespace tilewright::tensix {

WorkerPool::WorkerPool(int threads) {
  for (int i = 1; i < threads; ++i) threads_.emplace_back([this] { Help(); });
}

WorkerPool::~WorkerPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  started_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void WorkerPool::Round::Work() {
  for (int64_t i = next++; i < count; i = next++) body(i);
}

void WorkerPool::ForEach(int64_t count, absl::FunctionRef<void(int64_t)> body) {
  Round round{body, count};
  if (count < 2 || threads_.empty()) return round.Work();
  std::unique_lock lock(mutex_);
  round_ = &round;
  lock.unlock();
  started_.notify_all();
  round.Work();
  lock.lock();
  round_ = nullptr;
  finished_.wait(lock, [&] { return round.helpers == 0; });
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
    round.Work();
    lock.lock();
    if (--round.helpers == 0) finished_.notify_one();
  }
}

}  // namespace tilewright::tensix
