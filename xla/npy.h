#ifndef TILEWRIGHT_XLA_NPY_H_
#define TILEWRIGHT_XLA_NPY_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "xla/literal.h"

// NumPy's format for one array.

namespace tilewright {

struct NpyArray {
  Literal value;
  // NumPy saves the types that it lacks, such as JAX's bfloat16, as bytes without a type. They are
  // held as unsigned integers.
  bool untyped = false;
};

// The type in which NumPy holds every value of `type`: f32 for bf16, s8 for s4.
ElementType NumpyType(ElementType type);
// NumPy's name for that type: "float32".
std::string NumpyName(ElementType type);

// Takes versions 1 to 3, either byte order, and C or Fortran order. Errors name `place`.
absl::StatusOr<NpyArray> ParseNpy(absl::string_view bytes, absl::string_view place);

// Widens to NumpyType().
std::string SerializeNpy(const Literal& array);

}  // namespace tilewright

#endif  // TILEWRIGHT_XLA_NPY_H_
