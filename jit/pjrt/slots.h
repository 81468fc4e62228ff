#ifndef TILEWRIGHT_JIT_PJRT_SLOTS_H_
#define TILEWRIGHT_JIT_PJRT_SLOTS_H_

#include <cstddef>
#include <type_traits>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "jit/guarded.h"
#include "jit/pjrt/include/pjrt_c_api.h"

// How the plugin fills in PJRT's table of functions.

struct PJRT_Error {
  absl::Status status;
};

// All work is done within the call that asks for it, so every event is over, and has succeeded.
struct PJRT_Event {};

namespace tilewright::pjrt {

void FillDeviceSlots(PJRT_Api& api);
void FillBufferSlots(PJRT_Api& api);
void FillExecutableSlots(PJRT_Api& api);
void FillStreamSlots(PJRT_Api& api);

absl::Status TooOld(absl::string_view function);

// `body` takes the struct of arguments, and returns a status or nothing.
template <typename Arguments, typename Body>
PJRT_Error* Serve(absl::string_view function, Arguments& arguments, size_t least_size, Body body) {
  absl::Status status = Guarded([&]() -> absl::Status {
    if (arguments.struct_size < least_size) return TooOld(function);
    if constexpr (std::is_void_v<decltype(body(arguments))>) {
      body(arguments);
      return absl::OkStatus();
    } else {
      return body(arguments);
    }
  });
  return status.ok() ? nullptr : new PJRT_Error{std::move(status)};
}

// The text must live as long as the handle that was asked.
inline void Lend(absl::string_view text, const char*& data, size_t& size) {
  data = text.data();
  size = text.size();
}

template <typename List, typename Element>
void LendAll(const List& list, const Element*& data, size_t& size) {
  data = list.data();
  size = list.size();
}

inline PJRT_NamedValue Named(absl::string_view name, PJRT_NamedValue_Type type) {
  PJRT_NamedValue value = {};
  value.struct_size = PJRT_NamedValue_STRUCT_SIZE;
  Lend(name, value.name, value.name_size);
  value.type = type;
  value.value_size = 1;
  return value;
}

}  // namespace tilewright::pjrt

// Serves the function PJRT_`name` of `api`, as Serve() does.
#define TILEWRIGHT_SLOT(name, ...)                                                          \
  api.PJRT_##name = [](PJRT_##name##_Args* arguments) {                                     \
    return Serve("PJRT_" #name, *arguments, PJRT_##name##_Args_STRUCT_SIZE, (__VA_ARGS__)); \
  }

#endif  // TILEWRIGHT_JIT_PJRT_SLOTS_H_
