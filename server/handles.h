#ifndef TILEWRIGHT_SERVER_HANDLES_H_
#define TILEWRIGHT_SERVER_HANDLES_H_

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>
#include <variant>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "jit/buffer.h"
#include "jit/program.h"

namespace tilewright {

// The programs and buffers that a server keeps for its clients, each under 128 random bits.
// Thread-safe.
class Handles {
 public:
  using Clock = std::chrono::steady_clock;
  using Object = std::variant<Program, Buffer>;

  struct Use {
    int64_t programs = 0;
    int64_t buffers = 0;
    int64_t bytes = 0;
    int64_t expired = 0;  // Since the start.
  };

  Handles(int64_t max_bytes, std::chrono::duration<double> idle_time)
      : max_bytes_(max_bytes), idle_time_(idle_time) {}

  // Refuses if `bytes` more would not fit, even without what has been idle for long.
  absl::Status MakeRoom(int64_t bytes);
  // Never refuses, since a run's results may be all that is left of its donated arguments. So make
  // room first.
  std::string Keep(Object object);

  absl::StatusOr<Program> FindProgram(absl::string_view handle);
  absl::StatusOr<Buffer> FindBuffer(absl::string_view handle);
  absl::Status Release(absl::string_view handle);

  Use use() const;

 private:
  struct Entry {
    Object object;
    int64_t bytes;
    Clock::time_point last_use;
  };

  template <typename T>
  absl::StatusOr<T> Find(absl::string_view handle, absl::string_view kind);
  void Count(const Entry& entry, int sign);

  const int64_t max_bytes_;
  const std::chrono::duration<double> idle_time_;

  mutable std::mutex mutex_;
  absl::flat_hash_map<std::string, Entry> entries_;
  Use use_;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_SERVER_HANDLES_H_
