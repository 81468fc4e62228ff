#include "xla/status.h"

#include "absl/strings/str_cat.h"

namespace tilewright {

absl::Status Error(absl::StatusCode code, absl::string_view place, absl::string_view cause,
                   absl::string_view remedy) {
  return {code, absl::StrCat(place, ": ", cause, "\n  remedy: ", remedy)};
}

absl::Status WithPlace(const absl::Status& status, absl::string_view place) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(place, ": ", status.message())};
}

}  // namespace tilewright
