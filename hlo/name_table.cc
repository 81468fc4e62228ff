#include "hlo/name_table.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "xla/element_type.h"

namespace tilewright {
namespace {

// "add" of "add.12".
absl::string_view Stem(absl::string_view name) {
  const size_t end = name.find_last_not_of("0123456789");
  return end + 1 < name.size() && name[end] == '.' ? name.substr(0, end) : name;
}

bool IsTypeName(absl::string_view name) {
  if (name.find('.') != absl::string_view::npos) return false;
  const std::optional<ElementType> type = ElementTypeNamed(name);
  return type.has_value() && type != ElementType::kTuple && type != ElementType::kBuffer;
}

}  // namespace

std::string LegalName(absl::string_view hint) {
  std::string name(hint);
  for (char& c : name) {
    if (!IsNamePart(c)) c = '_';
  }
  if (name.empty() || !IsNameStart(name.front())) name.insert(name.begin(), '_');
  // XLA keeps such names for its backends.
  if (absl::StartsWith(name, "__") && !absl::StartsWith(name, "__xla_")) name.front() = 'a';
  if (IsTypeName(name)) name += '_';
  return name;
}

void NameTable::Claim(absl::string_view hint, std::string& name) {
  name = LegalName(hint);
  if (taken_.insert(name).second) return;
  auto& [stem, suffix] = *last_suffixes_.try_emplace(Stem(name), 0).first;
  do {
    name = absl::StrCat(stem, ".", ++suffix);
  } while (!taken_.insert(name).second);
}

}  // namespace tilewright
