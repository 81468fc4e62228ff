#include "server/streams.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "xla/host_memory.h"
#include "xla/status.h"

namespace tilewright {

absl::Status CheckRequestBytes(int64_t bytes, int64_t max_bytes, absl::string_view place) {
  if (bytes <= max_bytes) return absl::OkStatus();
  return Error(absl::StatusCode::kResourceExhausted, place,
               absl::StrCat("the request needs more than the ", FormatBytes(max_bytes),
                            " that this server allows one"),
               "send less, or start the server with a larger --max_request_bytes");
}

absl::StatusOr<std::string> Upload::Take(int64_t size, absl::string_view place) {
  RETURN_IF_ERROR(CheckRequestBytes(taken_ + size, max_bytes_, place));
  std::string bytes = TakeUpTo(size);
  if (std::ssize(bytes) == size) return bytes;
  return Error(absl::StatusCode::kInvalidArgument, place,
               absl::StrCat("needs ", size, " bytes, but the data ends after ", bytes.size()),
               "send every element of each array that is not a buffer");
}

absl::StatusOr<std::string> Upload::TakeRest(absl::string_view place) {
  std::string bytes = TakeUpTo(max_bytes_ - taken_);
  RETURN_IF_ERROR(CheckRequestBytes(taken_ + (HasMore() ? 1 : 0), max_bytes_, place));
  return bytes;
}

absl::Status Upload::ExpectEnd(absl::string_view place) {
  if (!HasMore()) return absl::OkStatus();
  return Error(absl::StatusCode::kInvalidArgument, place,
               absl::StrCat("the data goes on after the ", taken_, " bytes that the shapes need"),
               "send only the elements of each array that is not a buffer");
}

bool Upload::HasMore() {
  while (used_ == piece_.size()) {
    if (!next_(piece_)) return false;
    used_ = 0;
  }
  return true;
}

std::string Upload::TakeUpTo(int64_t size) {
  std::string bytes;
  while (std::ssize(bytes) < size && HasMore()) {
    const size_t count = std::min(size - bytes.size(), piece_.size() - used_);
    bytes.append(piece_, used_, count);
    used_ += count;
  }
  taken_ += std::ssize(bytes);
  return bytes;
}

}  // namespace tilewright
