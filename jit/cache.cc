#include "jit/cache.h"

#include <utility>

#include "jit/cache_store.h"
#include "xla/status.h"

namespace tilewright {

absl::StatusOr<Cache> Cache::Open(const CacheOptions& options) {
  if (options.memory_bytes < 0 || options.disk_bytes < 0) {
    return Error(absl::StatusCode::kInvalidArgument, "the cache", "its bound is negative",
                 "give a number of bytes, or 0 to keep nothing");
  }
  std::unique_ptr<CacheFolder> folder;
  if (!options.folder.empty()) {
    ASSIGN_OR_RETURN(folder, CacheFolder::Open(options.folder, options.disk_bytes));
  }
  Cache cache;
  cache.store_ = std::make_shared<CacheStore>(options.memory_bytes, std::move(folder));
  return cache;
}

CacheCounters Cache::counters() const { return store_->counters(); }

}  // namespace tilewright
