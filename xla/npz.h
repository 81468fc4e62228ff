#ifndef TILEWRIGHT_XLA_NPZ_H_
#define TILEWRIGHT_XLA_NPZ_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "xla/limits.h"
#include "xla/literal.h"

// A program's arguments and results as NumPy archives. The leaves of all values are numbered depth
// first, so a tuple takes consecutive keys. A token takes a number but has no array. Types that
// NumPy lacks are widened, as NumpyType() says.

namespace tilewright {

// Reads a value for each of `shapes` from the keys PREFIX0, PREFIX1, ..., or from numpy.savez's own
// arr_0, arr_1, .... A dynamic dimension takes the array's size. Errors name `place`.
absl::StatusOr<std::vector<Literal>> ParseNpz(absl::string_view bytes, absl::string_view prefix,
                                              absl::Span<const Shape> shapes,
                                              absl::string_view place, const Limits& limits = {});

// The same from a file, or from standard input for "-". The file may be as large as its arrays.
absl::StatusOr<std::vector<Literal>> ReadNpz(absl::string_view path, absl::string_view prefix,
                                             absl::Span<const Shape> shapes, const Limits& limits);

// Equal values give equal bytes.
absl::StatusOr<std::string> SerializeNpz(absl::Span<const Literal> values,
                                         absl::string_view prefix);

}  // namespace tilewright

#endif  // TILEWRIGHT_XLA_NPZ_H_
