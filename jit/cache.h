#ifndef TILEWRIGHT_JIT_CACHE_H_
#define TILEWRIGHT_JIT_CACHE_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace tilewright {

class CacheStore;

struct CacheOptions {
  int64_t memory_bytes = int64_t{512} << 20;
  // Made if it is missing. Several processes may share it. Empty for none.
  std::string folder = {};
  int64_t disk_bytes = int64_t{4} << 30;
};

struct CacheCounters {
  int64_t memory_hits = 0;  // Also the requests that waited for another's compilation.
  int64_t disk_hits = 0;
  int64_t misses = 0;
  int64_t evictions = 0;        // From memory.
  int64_t damaged_entries = 0;  // On disk. Each was compiled again.
  int64_t failed_writes = 0;    // They fail no call.
  int64_t memory_entries = 0;
  int64_t memory_bytes = 0;
};

// Compiled modules, by their meaning, options, device and this build of the compiler. What was
// used longest ago goes first. Copies are the same cache. Thread-safe.
class Cache {
 public:
  static absl::StatusOr<Cache> Open(const CacheOptions& options = {});

  CacheCounters counters() const;

 private:
  friend class Compiler;
  Cache() = default;

  std::shared_ptr<CacheStore> store_;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_JIT_CACHE_H_
