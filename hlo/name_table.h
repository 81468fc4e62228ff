#ifndef TILEWRIGHT_HLO_NAME_TABLE_H_
#define TILEWRIGHT_HLO_NAME_TABLE_H_

#include <cstdint>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/string_view.h"

namespace tilewright {

// A name of HLO text is a start followed by any number of parts.
constexpr bool IsNameStart(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}
constexpr bool IsNamePart(char c) {
  return IsNameStart(c) || (c >= '0' && c <= '9') || c == '.' || c == '-';
}

// The nearest thing to `hint` that XLA takes as a name.
std::string LegalName(absl::string_view hint);

// Hands out names that are legal and unique.
class NameTable {
 public:
  // Stores a free name that resembles `hint` in `name`, which must neither move nor change until it
  // is released.
  void Claim(absl::string_view hint, std::string& name);
  void Release(const std::string& name) { taken_.erase(name); }

 private:
  absl::flat_hash_set<absl::string_view> taken_;
  absl::flat_hash_map<std::string, int64_t> last_suffixes_;  // By stem.
};

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_NAME_TABLE_H_
