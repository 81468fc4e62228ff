// Integer arithmetic for kernels and the host.

#pragma once

#include <cstdint>
#include <type_traits>

namespace tw {

// Kernels count in 32 bits, and the host in 64.
template <typename A, typename B>
using Wider = std::conditional_t<sizeof(A) <= 4 && sizeof(B) <= 4, int32_t, int64_t>;

template <typename A, typename B>
constexpr Wider<A, B> min(A a, B b) {
  return a < b ? a : b;
}

template <typename A, typename B>
constexpr Wider<A, B> max(A a, B b) {
  return a < b ? b : a;
}

// `b` is not negative. It may be 0 ahead of a loop that does not run.
template <typename A, typename B>
constexpr Wider<A, B> floor_div(A a, B b) {
  using Unsigned = std::make_unsigned_t<Wider<A, B>>;
  const Unsigned sign = -static_cast<Unsigned>(a < 0);
  return b == 0 ? -1 : ((a ^ sign) / static_cast<Unsigned>(b)) ^ sign;
}

template <typename A, typename B>
constexpr Wider<A, B> floor_mod(A a, B b) {
  return a - floor_div(a, b) * b;
}

template <typename A, typename B>
constexpr Wider<A, B> ceildiv(A a, B b) {
  return floor_div(a + b - 1, b);
}

}  // namespace tw
