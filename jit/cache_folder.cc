#include "jit/cache_folder.h"

#include <algorithm>
#include <chrono>
#include <tuple>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "jit/digest.h"
#include "jit/seal.h"
#include "xla/file.h"
#include "xla/status.h"

namespace tilewright {
namespace {

namespace fs = std::filesystem;

constexpr SealedFormat kEntryFormat = {"TWCACHE\n", 1};
constexpr absl::string_view kSuffix = ".twcache";

// Counting the folder is slow, and is the only way to see what other processes wrote. So it is done
// each time this share of the bound has been written, and makes room for as much again.
constexpr int64_t kCountsPerBound = 16;

// No write takes this long, so its process was killed.
constexpr std::chrono::minutes kAgeOfAbandonedDraft(10);

bool IsEntry(absl::string_view name) {
  return name.size() == 2 * kDigestBytes + kSuffix.size() && absl::EndsWith(name, kSuffix);
}

// As WriteFileAtomically() names them.
bool IsDraft(absl::string_view name) {
  return absl::StartsWith(name, ".tilewright-") && absl::EndsWith(name, ".tmp");
}

}  // namespace

absl::StatusOr<std::unique_ptr<CacheFolder>> CacheFolder::Open(const std::string& path,
                                                               int64_t most_bytes) {
  std::error_code error;
  fs::create_directories(path, error);
  fs::path whole = error ? fs::path() : fs::absolute(path, error);
  if (!error) return std::unique_ptr<CacheFolder>(new CacheFolder(std::move(whole), most_bytes));
  return Error(absl::StatusCode::kInvalidArgument, path,
               absl::StrCat("cannot make the cache's folder: ", error.message()),
               "name a folder, or a place where one can be made");
}

std::string CacheFolder::PathOf(absl::string_view key) const {
  return path_ / absl::StrCat(absl::BytesToHexString(key), kSuffix);
}

absl::StatusOr<std::string> CacheFolder::Read(absl::string_view key) const {
  const std::string path = PathOf(key);
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return absl::NotFoundError(path);
  ASSIGN_OR_RETURN(std::string sealed, ReadFile(path, std::max(most_bytes_, Limits().file_bytes)));
  ASSIGN_OR_RETURN(const absl::string_view contents, Unseal(kEntryFormat, key, sealed));
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  sealed.erase(0, sealed.size() - contents.size());
  return sealed;
}

absl::Status CacheFolder::Write(absl::string_view key, absl::string_view contents) {
  const std::string sealed = Seal(kEntryFormat, key, contents);
  const int64_t size = std::ssize(sealed);
  if (size > most_bytes_) return absl::OkStatus();
  const std::string path = PathOf(key);
  std::error_code ignored;
  const std::lock_guard lock(mutex_);
  if (size > room_) {
    fs::create_directories(path_, ignored);  // Removing the folder is how a user clears it.
    room_ = std::max(size, most_bytes_ / kCountsPerBound);
    Trim(most_bytes_ - room_);
  }
  room_ -= size;
  // A write would follow a link out of the folder, or wait on a pipe.
  if (!fs::is_regular_file(fs::symlink_status(path, ignored))) fs::remove(path, ignored);
  return WriteFileAtomically(path, sealed);
}

void CacheFolder::Trim(int64_t bytes) const {
  std::vector<std::tuple<fs::file_time_type, int64_t, fs::path>> entries;
  int64_t total = 0;
  std::error_code error;
  for (fs::directory_iterator file(path_, error), end; !error && file != end;
       file.increment(error)) {
    std::error_code gone;
    const std::string name = file->path().filename();
    const fs::file_time_type used = file->last_write_time(gone);
    const auto size = static_cast<int64_t>(gone ? 0 : file->file_size(gone));
    if (gone) continue;
    if (IsDraft(name) && used + kAgeOfAbandonedDraft < fs::file_time_type::clock::now())
      fs::remove(file->path(), gone);
    if (!IsEntry(name)) continue;
    entries.emplace_back(used, size, file->path());
    total += size;
  }
  std::ranges::sort(entries);
  for (const auto& [used, size, path] : entries) {
    if (total <= bytes) break;
    fs::remove(path, error);
    total -= size;
  }
}

}  // namespace tilewright
