#include "server/handles.h"

#include <random>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "xla/host_memory.h"
#include "xla/status.h"

namespace tilewright {
namespace {

constexpr int kHandleDigits = 32;
// What any entry is charged besides, so that empty arrays cannot be kept without end.
constexpr int64_t kEntryBytes = 1024;

std::string NewHandle() {
  std::random_device kernel("/dev/urandom");
  std::string handle;
  while (handle.size() < kHandleDigits)
    absl::StrAppend(&handle, absl::Hex(kernel(), absl::kZeroPad8));
  return handle;
}

absl::Status NoSuch(absl::string_view kind, absl::string_view handle) {
  return Error(absl::StatusCode::kNotFound, "hlo-serve",
               absl::StrCat("no ", kind, " has the handle '",
                            absl::CHexEscape(handle.substr(0, kHandleDigits + 1)), "'"),
               "make it again, if it was released, donated, long idle or another server's");
}

}  // namespace

absl::Status Handles::MakeRoom(int64_t bytes) {
  const std::lock_guard lock(mutex_);
  const auto fits = [&] { return bytes <= max_bytes_ - use_.bytes; };
  if (fits()) return absl::OkStatus();
  const Clock::time_point now = Clock::now();
  absl::erase_if(entries_, [&](const auto& named) {
    if (now - named.second.last_use < idle_time_) return false;
    Count(named.second, -1);
    ++use_.expired;
    return true;
  });
  if (fits()) return absl::OkStatus();
  return Error(absl::StatusCode::kResourceExhausted, "hlo-serve",
               absl::StrCat("cannot keep ", FormatBytes(bytes), " more: ", FormatBytes(use_.bytes),
                            " of ", FormatBytes(max_bytes_), " are in use"),
               "release programs and buffers, or start the server with a larger --max_kept_bytes");
}

std::string Handles::Keep(Object object) {
  const auto* buffer = std::get_if<Buffer>(&object);
  const int64_t bytes =
      buffer != nullptr ? buffer->device_bytes() : std::get<Program>(object).memory_bytes();
  std::string handle = NewHandle();
  const std::lock_guard lock(mutex_);
  const auto added =
      entries_.emplace(handle, Entry{std::move(object), bytes + kEntryBytes, Clock::now()});
  Count(added.first->second, +1);
  return handle;
}

template <typename T>
absl::StatusOr<T> Handles::Find(absl::string_view handle, absl::string_view kind) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(handle);
  const T* object = found == entries_.end() ? nullptr : std::get_if<T>(&found->second.object);
  if (object == nullptr) return NoSuch(kind, handle);
  found->second.last_use = Clock::now();
  return *object;
}

absl::StatusOr<Program> Handles::FindProgram(absl::string_view handle) {
  return Find<Program>(handle, "program");
}

absl::StatusOr<Buffer> Handles::FindBuffer(absl::string_view handle) {
  return Find<Buffer>(handle, "buffer");
}

absl::Status Handles::Release(absl::string_view handle) {
  decltype(entries_)::node_type released;  // Outlives the lock, since freeing may take long.
  const std::lock_guard lock(mutex_);
  released = entries_.extract(handle);
  if (released.empty()) return NoSuch("program or buffer", handle);
  Count(released.mapped(), -1);
  return absl::OkStatus();
}

Handles::Use Handles::use() const {
  const std::lock_guard lock(mutex_);
  return use_;
}

void Handles::Count(const Entry& entry, int sign) {
  (std::holds_alternative<Buffer>(entry.object) ? use_.buffers : use_.programs) += sign;
  use_.bytes += sign * entry.bytes;
}

}  // namespace tilewright
