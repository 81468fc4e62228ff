#ifndef TILEWRIGHT_XLA_FILE_H_
#define TILEWRIGHT_XLA_FILE_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "xla/limits.h"

namespace tilewright {

// The contents of a file, or of standard input for "-", unpacked if they are gzip.
absl::StatusOr<std::string> ReadFile(absl::string_view path, const Limits& limits = {});
// For a kind of file whose limit no option sets. It holds before and after unpacking.
absl::StatusOr<std::string> ReadFile(absl::string_view path, int64_t max_bytes);

// Refuses contents that came some other way, if a file may not be that large.
absl::Status CheckFileBytes(absl::string_view bytes, absl::string_view place, const Limits& limits);

bool IsGzip(absl::string_view bytes);
// The result counts as a file too. Errors name `place`.
absl::StatusOr<std::string> Gunzip(absl::string_view bytes, absl::string_view place,
                                   const Limits& limits = {});
absl::StatusOr<std::string> Gzip(absl::string_view bytes);

// Replaces a file whole or not at all, keeping its permissions and any link that leads to it.
// Neither an error nor an interrupt leaves a temporary file. What cannot be replaced (a device, a
// pipe, standard output as "-") is written to.
absl::Status WriteFileAtomically(absl::string_view path, absl::string_view contents);

bool IsStandardOutput(absl::string_view path);

// Finds the usual reasons for WriteFileAtomically to fail, before long work is spent.
absl::Status CheckWritable(absl::string_view path);

}  // namespace tilewright

#endif  // TILEWRIGHT_XLA_FILE_H_
