#ifndef TILEWRIGHT_XLA_HOST_MEMORY_H_
#define TILEWRIGHT_XLA_HOST_MEMORY_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace tilewright {

// "512 B", "1.5 KiB", "3.2 GiB".
std::string FormatBytes(double bytes);

// What this process can still use, as the machine and its control group allow. Linux grants more
// than it has and kills later, so a large allocation asks here first.
int64_t AvailableHostBytes();

// Refuses, as an error at `place`, if `bytes` more would not fit.
absl::Status CheckHostMemory(int64_t bytes, absl::string_view place, absl::string_view remedy);

}  // namespace tilewright

#endif  // TILEWRIGHT_XLA_HOST_MEMORY_H_
