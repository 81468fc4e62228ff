#ifndef TILEWRIGHT_JIT_CACHE_STORE_H_
#define TILEWRIGHT_JIT_CACHE_STORE_H_

#include <condition_variable>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "jit/cache.h"
#include "jit/cache_folder.h"
#include "jit/program.h"
#include "xla/watch.h"

namespace tilewright {

// Bytes by key, in memory and perhaps on disk. Thread-safe.
class CacheStore {
 public:
  struct Request {
    std::string key;
    absl::FunctionRef<absl::StatusOr<std::string>()> make;
    // Is given the entry. If it refuses one from disk, that is made again.
    absl::FunctionRef<absl::Status(absl::string_view)> accept;
    const Watch& watch;
    bool is_counted = true;  // Among hits and misses.
  };

  CacheStore(int64_t most_bytes, std::unique_ptr<CacheFolder> folder)
      : most_bytes_(most_bytes), folder_(std::move(folder)) {}

  // Of the requests for one key, one makes the entry while the others wait. If it fails, which may
  // be for its own deadline, the next takes over.
  absl::StatusOr<Program::Origin> Get(const Request& request);

  CacheCounters counters() const;

 private:
  using Bytes = std::shared_ptr<const std::string>;
  struct Entry {
    std::string key;
    Bytes bytes;
  };
  // An entry in the making. It reaches those who wait even if it is too large to keep.
  struct Flight {
    bool has_landed = false;
    Bytes bytes;
  };

  // Null if it falls to the caller to make the entry, and then to call Land().
  absl::StatusOr<Bytes> FindOrClaim(const Request& request);
  absl::StatusOr<Program::Origin> Fetch(const Request& request, Bytes& bytes);
  void Land(const std::string& key, const Bytes& bytes);
  void Count(int64_t CacheCounters::* counter);

  const int64_t most_bytes_;
  const std::unique_ptr<CacheFolder> folder_;  // May be null.
  mutable std::mutex mutex_;
  std::condition_variable landed_;
  std::list<Entry> entries_;  // The latest used first.
  std::map<std::string, std::list<Entry>::iterator> by_key_;
  std::map<std::string, std::shared_ptr<Flight>> flights_;
  CacheCounters counters_;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_JIT_CACHE_STORE_H_
