#ifndef TILEWRIGHT_XLA_HOST_MEMORY_H_
#define TILEWRIGHT_XLA_HOST_MEMORY_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "xla/limits.h"

namespace tilewright {

// "512 B", "1.5 KiB", "3.2 GiB".
std::string FormatBytes(double bytes);

// What this process can still use, as the machine and its control group allow. Linux grants more
// than it has and kills later, so a large allocation asks here first.
int64_t AvailableHostBytes();

// The values of one run.
struct HostBytes {
  int64_t more = 0;  // What it is about to allocate.
  int64_t held = 0;  // What it has already.
};

// Refuses, as an error at `place`, if the two together pass limits.host_bytes, or if the machine
// lacks room for more. `remedy` says how to need less.
absl::Status CheckHostMemory(HostBytes bytes, const Limits& limits, absl::string_view place,
                             absl::string_view remedy);

}  // namespace tilewright

#endif  // TILEWRIGHT_XLA_HOST_MEMORY_H_
