#ifndef TILEWRIGHT_XLA_LAYOUT_EXTRAS_H_
#define TILEWRIGHT_XLA_LAYOUT_EXTRAS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "xla/element_type.h"
#include "xla/shape.h"

namespace tilewright {

// In the order of the notation. A layout without extras equals one whose extras are all defaults.
struct LayoutExtras {
  struct Split {
    int64_t dimension = 0;
    Dims points;
    bool operator==(const Split&) const = default;
  };

  int64_t tail_padding_alignment = 1;        // L(4)
  std::optional<ElementType> index_type;     // #(u32)
  std::optional<ElementType> pointer_type;   // *(u32)
  int64_t element_size_in_bits = 0;          // E(4)
  int64_t memory_space = 0;                  // S(1)
  std::vector<Split> splits;                 // SC(0:4)
  std::optional<Shape> physical_shape;       // P(f32[8]{0})
  int64_t dynamic_shape_metadata_bytes = 0;  // M(8)

  bool operator==(const LayoutExtras&) const = default;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_XLA_LAYOUT_EXTRAS_H_
