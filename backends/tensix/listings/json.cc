#include "backends/tensix/listings/json.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace tilewright::tensix {

std::string Json(const std::string& text) {
  std::string quoted = "\"";
  for (const unsigned char c : text) {
    quoted += c < ' ' || c == '"' || c == '\\' ? absl::StrFormat("\\u%04x", c) : std::string(1, c);
  }
  return quoted + "\"";
}

std::string Json(Core core) { return absl::StrCat("[", core.x, ", ", core.y, "]"); }

std::string Json(const CircularBuffer& buffer) {
  return absl::StrFormat(
      R"({"name": %s, "format": "%s", "address": %d, "pages": %d, "page_bytes": %d})",
      Json(buffer.name), Name(buffer.format), buffer.address, buffer.pages,
      TileBytes(buffer.format));
}

std::string OnOneLine(const std::vector<std::string>& items) {
  return absl::StrCat("[", absl::StrJoin(items, ", "), "]");
}

std::string OnLines(const std::vector<std::string>& items, size_t indent) {
  if (items.empty()) return "[]";
  const std::string margin = "\n" + std::string(indent, ' ');
  return absl::StrCat("[", margin, "  ", absl::StrJoin(items, "," + margin + "  "), margin, "]");
}

}  // namespace tilewright::tensix
