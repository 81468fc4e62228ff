#include "xla/folder.h"

#include <filesystem>
#include <system_error>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "xla/file.h"
#include "xla/status.h"

namespace tilewright {

namespace fs = std::filesystem;

bool NamesFolder(absl::string_view path) {
  std::error_code ignored;
  return absl::EndsWith(path, "/") ||
         (!IsStandardOutput(path) && fs::is_directory(std::string(path), ignored));
}

absl::Status WriteFolder(absl::string_view folder, absl::Span<const FolderFile> files,
                         absl::string_view mark) {
  const fs::path root = std::string(folder);
  const absl::StatusOr<std::string> first = ReadFile((root / files.front().path).string());
  const bool is_marked = first.ok() && absl::StrContains(*first, mark);
  std::error_code error;
  for (const FolderFile& file : files) {
    if (is_marked || !fs::exists(root / file.path, error)) continue;
    return Error(absl::StatusCode::kInvalidArgument, (root / file.path).string(),
                 "would be replaced, and is not from an earlier export",
                 "name a new or an empty folder");
  }
  for (const FolderFile& file : files) {
    const fs::path path = root / file.path;
    fs::create_directories(path.parent_path(), error);
    if (error) {
      return Error(absl::StatusCode::kInvalidArgument, path.parent_path().string(),
                   absl::StrCat("cannot make this folder: ", error.message()),
                   "name a folder that you can write to");
    }
    RETURN_IF_ERROR(WriteFileAtomically(path.string(), file.contents));
  }
  return absl::OkStatus();
}

}  // namespace tilewright
