#include "jit/cache_store.h"

#include <chrono>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "xla/status.h"

namespace tilewright {
namespace {

using Origin = Program::Origin;

constexpr std::chrono::milliseconds kWatchInterval(5);

int64_t SizeInMemory(const std::string& bytes) {
  constexpr int64_t kBookkeepingBytes = 256;
  return std::ssize(bytes) + kBookkeepingBytes;
}

}  // namespace

absl::StatusOr<Origin> CacheStore::Get(const Request& request) {
  ASSIGN_OR_RETURN(Bytes bytes, FindOrClaim(request));
  if (bytes != nullptr) {
    if (request.is_counted) Count(&CacheCounters::memory_hits);
    RETURN_IF_ERROR(request.accept(*bytes));
    return Origin::kMemoryCache;
  }
  const absl::Cleanup land = [&] { Land(request.key, bytes); };
  return Fetch(request, bytes);
}

absl::StatusOr<CacheStore::Bytes> CacheStore::FindOrClaim(const Request& request) {
  std::unique_lock lock(mutex_);
  while (true) {
    if (const auto found = by_key_.find(request.key); found != by_key_.end()) {
      entries_.splice(entries_.begin(), entries_, found->second);
      return found->second->bytes;
    }
    const auto [claim, is_new] = flights_.try_emplace(request.key, std::make_shared<Flight>());
    if (is_new) return nullptr;
    const std::shared_ptr<const Flight> flight = claim->second;
    while (!landed_.wait_for(lock, kWatchInterval, [&] { return flight->has_landed; })) {
      lock.unlock();
      RETURN_IF_ERROR(Tell(request.watch, {"waiting for the same compilation"}));
      lock.lock();
    }
    if (flight->bytes != nullptr) return flight->bytes;
  }
}

absl::StatusOr<Origin> CacheStore::Fetch(const Request& request, Bytes& bytes) {
  if (folder_ != nullptr) {
    absl::StatusOr<std::string> stored = folder_->Read(request.key);
    if (stored.ok() && request.accept(*stored).ok()) {
      if (request.is_counted) Count(&CacheCounters::disk_hits);
      bytes = std::make_shared<const std::string>(*std::move(stored));
      return Origin::kDiskCache;
    }
    if (!absl::IsNotFound(stored.status())) Count(&CacheCounters::damaged_entries);
  }
  if (request.is_counted) Count(&CacheCounters::misses);
  ASSIGN_OR_RETURN(std::string made, request.make());
  RETURN_IF_ERROR(request.accept(made));
  if (folder_ != nullptr && !folder_->Write(request.key, made).ok())
    Count(&CacheCounters::failed_writes);
  made.shrink_to_fit();
  bytes = std::make_shared<const std::string>(std::move(made));
  return Origin::kCompiled;
}

void CacheStore::Land(const std::string& key, const Bytes& bytes) {
  const std::lock_guard lock(mutex_);
  *flights_.extract(key).mapped() = {.has_landed = true, .bytes = bytes};
  landed_.notify_all();
  if (bytes == nullptr || SizeInMemory(*bytes) > most_bytes_) return;
  entries_.push_front({key, bytes});
  by_key_[key] = entries_.begin();
  counters_.memory_bytes += SizeInMemory(*bytes);
  while (counters_.memory_bytes > most_bytes_) {
    counters_.memory_bytes -= SizeInMemory(*entries_.back().bytes);
    by_key_.erase(entries_.back().key);
    entries_.pop_back();
    ++counters_.evictions;
  }
  counters_.memory_entries = std::ssize(entries_);
}

void CacheStore::Count(int64_t CacheCounters::* counter) {
  const std::lock_guard lock(mutex_);
  ++(counters_.*counter);
}

CacheCounters CacheStore::counters() const {
  const std::lock_guard lock(mutex_);
  return counters_;
}

}  // namespace tilewright
