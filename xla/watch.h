#ifndef TILEWRIGHT_XLA_WATCH_H_
#define TILEWRIGHT_XLA_WATCH_H_

#include <cstdint>
#include <functional>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace tilewright {

struct Progress {
  absl::string_view doing;  // Such as "simulating".
  int64_t done = 0;
  int64_t total = 0;  // 0 if it is not known.
};

// Long work tells a watch of its progress, one call at a time, and ends with the first error that
// the watch returns. Progress lines, deadlines and cancellation all go this way. It may be empty.
using Watch = std::function<absl::Status(const Progress&)>;

inline absl::Status Tell(const Watch& watch, const Progress& progress) {
  return watch ? watch(progress) : absl::OkStatus();
}

}  // namespace tilewright

#endif  // TILEWRIGHT_XLA_WATCH_H_
