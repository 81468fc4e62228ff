#ifndef TILEWRIGHT_JIT_DIGEST_H_
#define TILEWRIGHT_JIT_DIGEST_H_

#include <string>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace tilewright {

inline constexpr size_t kDigestBytes = 32;

// BLAKE2b of the parts, each after its length as 8 bytes, low ones first. Clients share a cache,
// so none may be able to make a key that collides with another's.
std::string Digest(absl::Span<const absl::string_view> parts);

// Differs between any two builds of the program or shared library that holds this code.
const std::string& BuildId();

}  // namespace tilewright

#endif  // TILEWRIGHT_JIT_DIGEST_H_
