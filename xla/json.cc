#include "xla/json.h"

#include <algorithm>

namespace tilewright {
namespace {

bool HoldsObjects(const Json& value) {
  return value.is_array() && !value.empty() && value.front().is_object();
}

void Append(const Json& value, size_t indent, std::string& text) {
  if (!value.is_structured()) {
    text += value.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
    return;
  }
  const bool has_lines =
      indent == 0 || HoldsObjects(value) || std::any_of(value.begin(), value.end(), HoldsObjects);
  const std::string margin = has_lines ? "\n" + std::string(indent + 2, ' ') : "";
  text += value.is_array() ? "[" : "{";
  for (auto item = value.begin(); item != value.end(); ++item) {
    if (item != value.begin()) text += has_lines ? "," : ", ";
    text += margin;
    if (value.is_object()) text += Json(item.key()).dump() + ": ";
    Append(*item, indent + 2, text);
  }
  text += margin.substr(0, indent + 1) + (value.is_array() ? "]" : "}");
}

}  // namespace

std::string ToText(const Json& document) {
  std::string text;
  Append(document, 0, text);
  return text + "\n";
}

}  // namespace tilewright
