#ifndef TILEWRIGHT_JIT_LEDGER_H_
#define TILEWRIGHT_JIT_LEDGER_H_

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "jit/client.h"

namespace tilewright {

// Keeps account of one device's memory. Thread-safe.
class Ledger : public std::enable_shared_from_this<Ledger> {
 public:
  // Holds some bytes while it lives.
  class Claim {
   public:
    Claim(std::shared_ptr<Ledger> ledger, std::string holder, int64_t bytes);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

    int64_t bytes() const { return bytes_; }

   private:
    std::shared_ptr<Ledger> ledger_;
    std::string holder_;
    int64_t bytes_;
  };

  // `holder` says what the bytes are for: "f32[8] from jit_f". Like holders are counted together.
  std::unique_ptr<Claim> Take(std::string holder, int64_t bytes);
  // Refuses `place` more bytes than are free, and says what fills the memory.
  absl::Status CheckRoom(absl::string_view place, int64_t bytes, int64_t capacity) const;
  MemoryStatistics statistics() const;

 private:
  struct Held {
    int64_t count = 0;
    int64_t bytes = 0;
  };

  mutable std::mutex mutex_;
  std::map<std::string, Held> holders_;
  MemoryStatistics statistics_;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_JIT_LEDGER_H_
