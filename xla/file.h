#ifndef TILEWRIGHT_XLA_FILE_H_
#define TILEWRIGHT_XLA_FILE_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace tilewright {

// Protocol Buffers' own limit, and far above any module in text.
inline constexpr int64_t kDefaultMaxFileBytes = int64_t{2} << 30;

// The contents of a file, or of standard input for "-", unpacked if they are gzip. More than
// `max_bytes`, before or after unpacking, is refused.
absl::StatusOr<std::string> ReadFile(absl::string_view path,
                                     int64_t max_bytes = kDefaultMaxFileBytes);

bool IsGzip(absl::string_view bytes);
// Errors name `place`.
absl::StatusOr<std::string> Gunzip(absl::string_view bytes, absl::string_view place,
                                   int64_t max_bytes = kDefaultMaxFileBytes);
absl::StatusOr<std::string> Gzip(absl::string_view bytes);

// Replaces a file whole or not at all, keeping its permissions and any link that leads to it.
// What cannot be replaced (a device, a pipe, standard output as "-") is written to.
absl::Status WriteFileAtomically(absl::string_view path, absl::string_view contents);

bool IsStandardOutput(absl::string_view path);

// Finds the usual reasons for WriteFileAtomically to fail, before long work is spent.
absl::Status CheckWritable(absl::string_view path);

}  // namespace tilewright

#endif  // TILEWRIGHT_XLA_FILE_H_
