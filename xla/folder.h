#ifndef TILEWRIGHT_XLA_FOLDER_H_
#define TILEWRIGHT_XLA_FOLDER_H_

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace tilewright {

struct FolderFile {
  std::string path;  // Within the folder.
  std::string contents;
};

// Whether it is one already, or ends in a slash.
bool NamesFolder(absl::string_view path);

// Writes each file whole or not at all, and leaves other files alone. The first file marks the
// folder as one of these: unless it is there and holds `mark`, no file is replaced.
absl::Status WriteFolder(absl::string_view folder, absl::Span<const FolderFile> files,
                         absl::string_view mark);

}  // namespace tilewright

#endif  // TILEWRIGHT_XLA_FOLDER_H_
