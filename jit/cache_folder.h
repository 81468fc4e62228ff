#ifndef TILEWRIGHT_JIT_CACHE_FOLDER_H_
#define TILEWRIGHT_JIT_CACHE_FOLDER_H_

#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace tilewright {

// The cache's part on disk: a sealed file for each key. Processes need no lock to share it, since
// a file is replaced whole, and any file may vanish at any time. Thread-safe.
class CacheFolder {
 public:
  static absl::StatusOr<std::unique_ptr<CacheFolder>> Open(const std::string& path,
                                                           int64_t most_bytes);

  // kNotFound if there is no such entry. Any other error means that it is damaged.
  absl::StatusOr<std::string> Read(absl::string_view key) const;
  absl::Status Write(absl::string_view key, absl::string_view contents);

 private:
  CacheFolder(std::filesystem::path path, int64_t most_bytes)
      : path_(std::move(path)), most_bytes_(most_bytes) {}

  std::string PathOf(absl::string_view key) const;
  // Removes what was used longest ago, until at most `bytes` are left.
  void Trim(int64_t bytes) const;

  const std::filesystem::path path_;
  const int64_t most_bytes_;
  std::mutex mutex_;
  int64_t room_ = 0;  // What may be written before the folder is counted again.
};

}  // namespace tilewright

#endif  // TILEWRIGHT_JIT_CACHE_FOLDER_H_
