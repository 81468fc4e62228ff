#ifndef TILEWRIGHT_HLO_LEAVES_H_
#define TILEWRIGHT_HLO_LEAVES_H_

#include <cstdint>

#include "absl/types/span.h"
#include "xla/shape.h"

namespace tilewright {

inline int64_t LeafCount(absl::Span<const Shape> shapes) {
  int64_t count = 0;
  for (const Shape& shape : shapes) count += shape.is_tuple() ? LeafCount(shape.elements()) : 1;
  return count;
}

// The number, depth first, of the first leaf of the element at `index`.
inline int64_t FirstLeaf(const Shape& shape, DimSpan index) {
  if (index.empty()) return 0;
  return LeafCount(absl::MakeConstSpan(shape.elements()).first(index[0])) +
         FirstLeaf(shape.elements()[index[0]], index.subspan(1));
}

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_LEAVES_H_
