#include "jit/seal.h"

#include <cstring>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "jit/digest.h"

namespace tilewright {

std::string Seal(const SealedFormat& format, absl::string_view subject,
                 absl::string_view contents) {
  const absl::string_view version(reinterpret_cast<const char*>(&format.version),
                                  sizeof format.version);
  return absl::StrCat(format.mark, version, Digest({subject, contents}), contents);
}

absl::StatusOr<absl::string_view> Unseal(const SealedFormat& format, absl::string_view subject,
                                         absl::string_view sealed) {
  uint32_t version = 0;
  if (!absl::ConsumePrefix(&sealed, format.mark))
    return absl::InvalidArgumentError("it does not start as one");
  if (sealed.size() < sizeof version + kDigestBytes)
    return absl::InvalidArgumentError("it is cut short");
  std::memcpy(&version, sealed.data(), sizeof version);
  if (version > format.version) {
    return absl::UnimplementedError(absl::StrCat(
        "its format is version ", version, ", and this release reads up to ", format.version));
  }
  const absl::string_view contents = sealed.substr(sizeof version + kDigestBytes);
  if (version == 0 || sealed.substr(sizeof version, kDigestBytes) != Digest({subject, contents}))
    return absl::InvalidArgumentError("its checksum is wrong, so it is damaged or cut short");
  return contents;
}

}  // namespace tilewright
