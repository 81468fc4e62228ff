#ifndef TILEWRIGHT_XLA_STATUS_H_
#define TILEWRIGHT_XLA_STATUS_H_

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

// A status code says whose fault an error is. kInternal is ours; every other code refuses the
// user's input: kInvalidArgument (malformed), kNotFound, kUnimplemented (valid but unsupported),
// kResourceExhausted (does not fit).

#define RETURN_IF_ERROR(...)                                             \
  do {                                                                   \
    if (absl::Status macro_status = (__VA_ARGS__); !macro_status.ok()) { \
      return macro_status;                                               \
    }                                                                    \
  } while (false)

#define TILEWRIGHT_JOIN_TOKENS(a, b) a##b
#define TILEWRIGHT_JOIN(a, b) TILEWRIGHT_JOIN_TOKENS(a, b)
#define TILEWRIGHT_ASSIGN_OR_RETURN(result, target, ...) \
  auto result = (__VA_ARGS__);                           \
  if (!(result).ok()) return std::move(result).status(); \
  target = *std::move(result)
#define ASSIGN_OR_RETURN(target, ...) \
  TILEWRIGHT_ASSIGN_OR_RETURN(TILEWRIGHT_JOIN(macro_result_, __COUNTER__), target, __VA_ARGS__)

namespace tilewright {

// An error in the form that users see: "PLACE: CAUSE", then "  remedy: REMEDY" on the next line.
absl::Status Error(absl::StatusCode code, absl::string_view place, absl::string_view cause,
                   absl::string_view remedy);

// The same error, with "PLACE: " in front.
absl::Status WithPlace(const absl::Status& status, absl::string_view place);

}  // namespace tilewright

#endif  // TILEWRIGHT_XLA_STATUS_H_
