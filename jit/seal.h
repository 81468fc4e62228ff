#ifndef TILEWRIGHT_JIT_SEAL_H_
#define TILEWRIGHT_JIT_SEAL_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

// How executables and cache entries are stored: a mark of 8 bytes, a version of 4, and the Digest()
// of the subject and the contents; then the contents.

namespace tilewright {

struct SealedFormat {
  absl::string_view mark;
  uint32_t version;  // The newest that this build reads, and the one that it writes.
};

// `subject` is not stored, and must be the same to unseal.
std::string Seal(const SealedFormat& format, absl::string_view subject, absl::string_view contents);

// A view of the contents. The message is a bare cause; a newer version is kUnimplemented.
absl::StatusOr<absl::string_view> Unseal(const SealedFormat& format, absl::string_view subject,
                                         absl::string_view sealed);

}  // namespace tilewright

#endif  // TILEWRIGHT_JIT_SEAL_H_
