#include "xla/host_memory.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>
#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "xla/file.h"
#include "xla/limit_table.h"
#include "xla/status.h"

namespace tilewright {
namespace {

constexpr int64_t kUnlimited = std::numeric_limits<int64_t>::max();
// Asking the system takes longer than filling this much.
constexpr int64_t kTooFewBytesToAsk = 16 << 20;

// The number that follows `key` in a file.
std::optional<int64_t> ReadNumber(absl::string_view path, const char* key = "") {
  const absl::StatusOr<std::string> text = ReadFile(path);
  const size_t place = text.ok() ? text->find(key) : std::string::npos;
  if (place == std::string::npos) return std::nullopt;
  const char* start = text->c_str() + place + absl::string_view(key).size();
  char* end = nullptr;
  const int64_t number = std::strtoll(start, &end, 10);
  return end == start ? std::nullopt : std::optional(number);
}

// A group's file cache is given up on demand, so only anonymous memory counts as used.
int64_t RoomInGroup(absl::string_view limit_file, absl::string_view usage_file, const char* key) {
  const std::optional<int64_t> limit = ReadNumber(limit_file);
  return limit ? *limit - ReadNumber(usage_file, key).value_or(0) : kUnlimited;
}

}  // namespace

std::string FormatBytes(double bytes) {
  constexpr std::array kUnits = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return absl::StrFormat("%.*f %s", unit == 0 ? 0 : 1, bytes, kUnits[unit]);
}

int64_t AvailableHostBytes() {
  const std::optional<int64_t> kibibytes = ReadNumber("/proc/meminfo", "MemAvailable:");
  return std::min({kibibytes ? *kibibytes * 1024 : kUnlimited,
                   RoomInGroup("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory.stat", "anon "),
                   RoomInGroup("/sys/fs/cgroup/memory/memory.limit_in_bytes",
                               "/sys/fs/cgroup/memory/memory.stat", "total_rss ")});
}

absl::Status CheckHostMemory(HostBytes bytes, const Limits& limits, absl::string_view place,
                             absl::string_view remedy) {
  if (limits.host_bytes > 0 && bytes.more > limits.host_bytes - bytes.held) {
    return Error(
        absl::StatusCode::kResourceExhausted, place,
        absl::StrCat("the run needs ", FormatBytes(static_cast<double>(bytes.more) + bytes.held),
                     " of host memory, more than ", NameLimit(limits, &Limits::host_bytes)),
        absl::StrCat(remedy, ", or raise the limit"));
  }
  const int64_t available = bytes.more < kTooFewBytesToAsk ? kUnlimited : AvailableHostBytes();
  if (bytes.more <= available) return absl::OkStatus();
  return Error(absl::StatusCode::kResourceExhausted, place,
               absl::StrCat("needs ", FormatBytes(bytes.more), " of host memory, but ",
                            FormatBytes(available), " is free"),
               absl::StrCat(remedy, ", or use a larger host"));
}

}  // namespace tilewright
