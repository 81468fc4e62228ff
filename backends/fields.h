#ifndef TILEWRIGHT_BACKENDS_FIELDS_H_
#define TILEWRIGHT_BACKENDS_FIELDS_H_

#include <cstddef>
#include <tuple>
#include <type_traits>

// The fields of a plain struct, found by the compiler, so that code which handles all of them
// cannot miss one that is added later.

namespace tilewright {

struct AnyField {
  template <typename T>
  operator T() const;
};

template <typename Struct, typename... Fields>
constexpr size_t FieldCount() {
  // One argument may be taken for a copy, and the first field always exists.
  if constexpr (sizeof...(Fields) == 0 || std::is_constructible_v<Struct, Fields..., AnyField>) {
    return FieldCount<Struct, Fields..., AnyField>();
  } else {
    return sizeof...(Fields);
  }
}

// A tuple of references.
template <typename Struct>
auto FieldsOf(Struct& value) {
  constexpr size_t kCount = FieldCount<std::remove_const_t<Struct>>();
  static_assert(kCount <= 20, "add a line below");
#define TILEWRIGHT_FIELDS(count, ...) \
  if constexpr (kCount == (count)) {  \
    auto& [__VA_ARGS__] = value;      \
    return std::tie(__VA_ARGS__);     \
  }
  TILEWRIGHT_FIELDS(1, a)
  TILEWRIGHT_FIELDS(2, a, b)
  TILEWRIGHT_FIELDS(3, a, b, c)
  TILEWRIGHT_FIELDS(4, a, b, c, d)
  TILEWRIGHT_FIELDS(5, a, b, c, d, e)
  TILEWRIGHT_FIELDS(6, a, b, c, d, e, f)
  TILEWRIGHT_FIELDS(7, a, b, c, d, e, f, g)
  TILEWRIGHT_FIELDS(8, a, b, c, d, e, f, g, h)
  TILEWRIGHT_FIELDS(9, a, b, c, d, e, f, g, h, i)
  TILEWRIGHT_FIELDS(10, a, b, c, d, e, f, g, h, i, j)
  TILEWRIGHT_FIELDS(11, a, b, c, d, e, f, g, h, i, j, k)
  TILEWRIGHT_FIELDS(12, a, b, c, d, e, f, g, h, i, j, k, l)
  TILEWRIGHT_FIELDS(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  TILEWRIGHT_FIELDS(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  TILEWRIGHT_FIELDS(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
  TILEWRIGHT_FIELDS(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
  TILEWRIGHT_FIELDS(17, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  TILEWRIGHT_FIELDS(18, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
  TILEWRIGHT_FIELDS(19, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s)
  TILEWRIGHT_FIELDS(20, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t)
#undef TILEWRIGHT_FIELDS
}

}  // namespace tilewright

#endif  // TILEWRIGHT_BACKENDS_FIELDS_H_
