#ifndef TILEWRIGHT_TOOLS_SAME_FILE_H_
#define TILEWRIGHT_TOOLS_SAME_FILE_H_

#include <filesystem>
#include <string>
#include <system_error>

namespace tilewright {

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

#endif  // TILEWRIGHT_TOOLS_SAME_FILE_H_
