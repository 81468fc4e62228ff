#ifndef TILEWRIGHT_XLA_SHAPE_H_
#define TILEWRIGHT_XLA_SHAPE_H_

#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "xla/element_type.h"

namespace tilewright {

// A list with an entry for each dimension: sizes, an index, or dimension numbers.
using Dims = absl::InlinedVector<int64_t, 6>;
using DimSpan = absl::Span<const int64_t>;

// The parts of XLA's layout notation that we carry along and never interpret (layout_extras.h).
struct LayoutExtras;

struct Layout {
  // A tile's `*`: merges a dimension into the next more minor one.
  static constexpr int64_t kMerge = std::numeric_limits<int64_t>::min();

  static Layout RowMajor(int64_t rank);
  bool operator==(const Layout& other) const;
  // "{1,0:T(32,32)}". Empty for a scalar's plain layout, which has no spelling.
  std::string ToString() const;

  Dims minor_to_major;
  std::vector<Dims> tiles;  // Outermost first.
  std::shared_ptr<const LayoutExtras> extras;
};

// An array, a tuple, or a token. An array always has a layout, row-major unless it is given one.
class Shape {
 public:
  // The size of a `?` dimension.
  static constexpr int64_t kUnbounded = std::numeric_limits<int64_t>::min();

  static constexpr int64_t kMaxRank = 64;

  Shape() = default;  // The empty tuple.
  Shape(ElementType type, DimSpan dims);
  static Shape Tuple(std::vector<Shape> elements);
  static Shape Token() { return {ElementType::kToken, {}}; }
  // `b(array)`. The array is its only element.
  static Shape Buffer(Shape array);

  ElementType type() const { return type_; }
  bool is_tuple() const { return type_ == ElementType::kTuple; }
  bool is_array() const { return type_ < ElementType::kToken; }
  bool is_scalar() const { return is_array() && dims_.empty(); }

  int64_t rank() const { return static_cast<int64_t>(dims_.size()); }
  const Dims& dims() const { return dims_; }
  int64_t dim(int64_t i) const { return dims_[i]; }  // The bound, if the dimension is dynamic.
  bool is_dynamic(int64_t i) const { return i < kMaxRank && (dynamic_mask_ >> i & 1) != 0; }
  void set_dynamic(int64_t i, bool dynamic);
  bool is_static() const;  // Of every leaf.
  int64_t element_count() const;
  int64_t byte_size() const;  // Of every leaf, as a Literal holds it.

  const Layout& layout() const { return layout_; }
  Layout& layout() { return layout_; }
  const std::vector<Shape>& elements() const { return elements_; }
  std::vector<Shape>& elements() { return elements_; }
  // Depth first. Anything but a tuple is its own only leaf.
  std::vector<const Shape*> Leaves() const;

  Shape WithType(ElementType type) const;
  Shape WithLayout(Layout layout) const;
  // With every dynamic dimension of every leaf fixed at its bound.
  Shape AsStatic() const;

  std::string ToString(bool with_layout = false) const;
  bool operator==(const Shape& other) const;  // Layouts count.

 private:
  ElementType type_ = ElementType::kTuple;
  uint64_t dynamic_mask_ = 0;
  Dims dims_;
  Layout layout_;
  std::vector<Shape> elements_;
};

// Equal, layouts aside.
bool Compatible(const Shape& a, const Shape& b);

// Refuses negative sizes, sizes in bytes that overflow, too many dimensions, and layouts that are
// no permutation or have bad tiles. The message is a bare cause, for the caller to place.
absl::Status ValidateShape(const Shape& shape);

bool IsPermutation(DimSpan values);
int64_t Product(DimSpan sizes);
// result[i] = values[positions[i]].
Dims Pick(DimSpan values, DimSpan positions);
// The lists, one after another.
Dims Join(DimSpan a, DimSpan b, DimSpan c = {});
Dims InversePermutation(DimSpan permutation);
// 0, 1, ..., count - 1.
Dims Sequence(int64_t count);
// The dimensions below `rank` that `excluded` does not list, ascending.
Dims OtherDims(int64_t rank, DimSpan excluded);
Dims RowMajorStrides(DimSpan sizes);

}  // namespace tilewright

#endif  // TILEWRIGHT_XLA_SHAPE_H_
