#ifndef TILEWRIGHT_TOOLS_ARGUMENTS_H_
#define TILEWRIGHT_TOOLS_ARGUMENTS_H_

#include <filesystem>
#include <string>
#include <system_error>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "xla/status.h"

// What several tools do with the words of their command lines.
namespace tilewright {

inline absl::Status Refuse(absl::string_view place, absl::string_view cause,
                           absl::string_view remedy) {
  return Error(absl::StatusCode::kInvalidArgument, place, cause, remedy);
}

// What messages call the input at `path`.
inline std::string PlaceOf(const std::string& path) { return path == "-" ? "<stdin>" : path; }

// Whether writing to one path would destroy what is read from or written to the other. The file
// need not exist yet.
inline bool IsSameFile(const std::string& a, const std::string& b) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (a.empty() || b.empty() || a == "-" || b == "-" || fs::is_other(a, error)) return false;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(a, error), error);
  return !error && resolved == fs::weakly_canonical(fs::absolute(b, error), error);
}

}  // namespace tilewright

#endif  // TILEWRIGHT_TOOLS_ARGUMENTS_H_
