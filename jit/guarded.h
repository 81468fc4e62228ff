#ifndef TILEWRIGHT_JIT_GUARDED_H_
#define TILEWRIGHT_JIT_GUARDED_H_

#include <exception>
#include <new>

#include "absl/status/status.h"
#include "xla/status.h"

namespace tilewright {

// Calls `body`, which returns a status or a StatusOr, so that no exception reaches an embedder.
template <typename Body>
auto Guarded(const Body& body) -> decltype(body()) {
  try {
    return body();
  } catch (const std::bad_alloc&) {
    return Error(absl::StatusCode::kResourceExhausted, "tilewright", "the host is out of memory",
                 "use a smaller module, or a host with more memory");
  } catch (const std::exception& exception) {
    return absl::InternalError(exception.what());
  }
}

}  // namespace tilewright

#endif  // TILEWRIGHT_JIT_GUARDED_H_
