#ifndef TILEWRIGHT_JIT_C_CALLS_H_
#define TILEWRIGHT_JIT_C_CALLS_H_

#include <initializer_list>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "jit/c/handles.h"
#include "jit/guarded.h"
#include "xla/status.h"

// What all functions of the C API do alike.

namespace tilewright::c_api {

// A pointer that a call cannot do without.
struct Needed {
  // A list of none may be null.
  template <typename T>
  Needed(T* pointer, const char* name, size_t count = 1)
      : is_missing(pointer == nullptr && count > 0), name(name) {}

  bool is_missing;
  const char* name;
};

inline absl::Status Misuse(absl::string_view place, absl::string_view cause) {
  return Error(absl::StatusCode::kInvalidArgument, place, cause, "see tilewright.h");
}

template <typename Body>
tilewright_error* Call(const char* function, std::initializer_list<Needed> needed,
                       const Body& body) {
  const absl::Status status = Guarded([&]() -> absl::Status {
    for (const auto& [is_missing, name] : needed) {
      if (is_missing) return Misuse(function, absl::StrCat(name, " is NULL"));
    }
    return body();
  });
  if (status.ok()) return nullptr;
  return new tilewright_error{static_cast<int>(status.code()), std::string(status.message())};
}

inline absl::Status Give(absl::StatusOr<std::string> bytes, tilewright_bytes** out) {
  RETURN_IF_ERROR(bytes.status());
  *out = new tilewright_bytes{*std::move(bytes)};
  return absl::OkStatus();
}

inline Watch WatchOf(const tilewright_cancellation* given) {
  return given == nullptr ? Watch() : given->cancellation.watch();
}

}  // namespace tilewright::c_api

#endif  // TILEWRIGHT_JIT_C_CALLS_H_
