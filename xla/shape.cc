#include "xla/shape.h"

#include <functional>
#include <numeric>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "xla/layout_extras.h"
#include "xla/limit_table.h"
#include "xla/status.h"

namespace tilewright {
namespace {

static_assert(kCeilings.rank == Shape::kMaxRank);

// Leaves room to pad, widen and add up sizes without a check at every step.
constexpr int64_t kMaxBytes = int64_t{1} << 60;

void AppendExtras(const LayoutExtras& extras, std::string& text) {
  const auto append_number = [&](absl::string_view key, int64_t value, int64_t unset) {
    if (value != unset) absl::StrAppend(&text, key, "(", value, ")");
  };
  append_number("L", extras.tail_padding_alignment, 1);
  if (extras.index_type) absl::StrAppend(&text, "#(", Name(*extras.index_type), ")");
  if (extras.pointer_type) absl::StrAppend(&text, "*(", Name(*extras.pointer_type), ")");
  append_number("E", extras.element_size_in_bits, 0);
  append_number("S", extras.memory_space, 0);
  if (!extras.splits.empty()) text += "SC";
  for (const LayoutExtras::Split& split : extras.splits) {
    absl::StrAppend(&text, "(", split.dimension, ":", absl::StrJoin(split.points, ","), ")");
  }
  if (extras.physical_shape) {
    absl::StrAppend(&text, "P(", extras.physical_shape->ToString(true), ")");
  }
  append_number("M", extras.dynamic_shape_metadata_bytes, 0);
}

void AppendTileSize(std::string* text, int64_t size) {
  if (size == Layout::kMerge) {
    *text += '*';
  } else {
    absl::StrAppend(text, size);
  }
}

void AppendShape(const Shape& shape, bool with_layout, std::string& text) {
  if (shape.is_tuple() || shape.type() == ElementType::kBuffer) {
    text += shape.is_tuple() ? "(" : "b(";
    for (size_t i = 0; i < shape.elements().size(); ++i) {
      if (i > 0) text += ", ";
      if (i > 0 && i % 5 == 0) absl::StrAppend(&text, "/*index=", i, "*/");
      AppendShape(shape.elements()[i], with_layout, text);
    }
    text += ')';
    return;
  }
  absl::StrAppend(&text, Name(shape.type()), "[");
  for (int64_t i = 0; i < shape.rank(); ++i) {
    if (i > 0) text += ',';
    if (shape.dim(i) == Shape::kUnbounded) {
      text += '?';
    } else {
      absl::StrAppend(&text, shape.is_dynamic(i) ? "<=" : "", shape.dim(i));
    }
  }
  text += ']';
  if (with_layout && shape.is_array()) text += shape.layout().ToString();
}

void CollectLeaves(const Shape& shape, std::vector<const Shape*>& leaves) {
  if (!shape.is_tuple()) return leaves.push_back(&shape);
  for (const Shape& element : shape.elements()) CollectLeaves(element, leaves);
}

absl::Status Invalid(const Shape& shape, absl::string_view fault) {
  return absl::InvalidArgumentError(absl::StrCat("shape ", shape.ToString(true), " ", fault));
}

absl::Status ValidateSizes(const Shape& shape) {
  if (shape.rank() > Shape::kMaxRank) {
    return absl::InvalidArgumentError(absl::StrCat("a shape has ", shape.rank(),
                                                   " dimensions, more than even ",
                                                   NameLimit(kCeilings, &Limits::rank), " allows"));
  }
  // An empty dimension excuses nothing: strides multiply the others.
  int64_t bytes = ByteWidth(shape.type());
  for (int64_t size : shape.dims()) {
    if (size == Shape::kUnbounded || size == 0) continue;
    if (size < 0) return Invalid(shape, "has a negative size");
    if (__builtin_mul_overflow(bytes, size, &bytes) || bytes > kMaxBytes) {
      return Invalid(shape, "is too large: its size in bytes overflows");
    }
  }
  return absl::OkStatus();
}

absl::Status ValidateLayout(const Shape& shape) {
  const Layout& layout = shape.layout();
  if (std::ssize(layout.minor_to_major) != shape.rank() || !IsPermutation(layout.minor_to_major)) {
    return Invalid(shape, "has a layout that does not list each dimension once");
  }
  const auto is_valid = [](int64_t size) { return size > 0 || size == Layout::kMerge; };
  for (const Dims& tile : layout.tiles) {
    if (tile.empty() || tile.back() == Layout::kMerge || !absl::c_all_of(tile, is_valid)) {
      return Invalid(shape, "has a tile whose sizes are not positive");
    }
  }
  return absl::OkStatus();
}

}  // namespace

Layout Layout::RowMajor(int64_t rank) {
  Layout layout;
  for (int64_t i = rank - 1; i >= 0; --i) layout.minor_to_major.push_back(i);
  return layout;
}

bool Layout::operator==(const Layout& other) const {
  if (minor_to_major != other.minor_to_major || tiles != other.tiles) return false;
  if (extras == other.extras) return true;
  const LayoutExtras none;
  return (extras ? *extras : none) == (other.extras ? *other.extras : none);
}

std::string Layout::ToString() const {
  std::string tail = tiles.empty() ? "" : "T";
  for (const Dims& tile : tiles) {
    absl::StrAppend(&tail, "(", absl::StrJoin(tile, ",", AppendTileSize), ")");
  }
  if (extras) AppendExtras(*extras, tail);
  if (minor_to_major.empty() && tail.empty()) return "";
  return absl::StrCat("{", absl::StrJoin(minor_to_major, ","), tail.empty() ? "" : ":", tail, "}");
}

Shape::Shape(ElementType type, DimSpan dims)
    : type_(type), dims_(dims.begin(), dims.end()), layout_(Layout::RowMajor(std::ssize(dims))) {
  for (int64_t i = 0; i < rank(); ++i) {
    if (dims_[i] == kUnbounded) set_dynamic(i, true);
  }
}

Shape Shape::Tuple(std::vector<Shape> elements) {
  Shape tuple;
  tuple.elements_ = std::move(elements);
  return tuple;
}

Shape Shape::Buffer(Shape array) {
  Shape buffer(ElementType::kBuffer, {});
  buffer.elements_.push_back(std::move(array));
  return buffer;
}

void Shape::set_dynamic(int64_t i, bool dynamic) {
  if (i >= kMaxRank) return;  // ValidateShape refuses such a shape.
  const uint64_t bit = uint64_t{1} << i;
  dynamic_mask_ = dynamic ? dynamic_mask_ | bit : dynamic_mask_ & ~bit;
}

bool Shape::is_static() const {
  return dynamic_mask_ == 0 && absl::c_all_of(elements_, std::mem_fn(&Shape::is_static));
}

int64_t Shape::element_count() const { return is_array() ? Product(dims_) : 0; }

int64_t Shape::byte_size() const {
  int64_t bytes = element_count() * ByteWidth(type_);
  for (const Shape& element : elements_) bytes += element.byte_size();
  return bytes;
}

std::vector<const Shape*> Shape::Leaves() const {
  std::vector<const Shape*> leaves;
  CollectLeaves(*this, leaves);
  return leaves;
}

Shape Shape::WithType(ElementType type) const {
  Shape result = *this;
  result.type_ = type;
  return result;
}

Shape Shape::WithLayout(Layout layout) const {
  Shape result = *this;
  result.layout_ = std::move(layout);
  return result;
}

Shape Shape::AsStatic() const {
  Shape result = *this;
  result.dynamic_mask_ = 0;
  for (Shape& element : result.elements_) element = element.AsStatic();
  return result;
}

std::string Shape::ToString(bool with_layout) const {
  std::string text;
  AppendShape(*this, with_layout, text);
  return text;
}

bool Shape::operator==(const Shape& other) const = default;

bool Compatible(const Shape& a, const Shape& b) {
  if (a.type() != b.type() || a.dims() != b.dims()) return false;
  for (int64_t i = 0; i < a.rank(); ++i) {
    if (a.is_dynamic(i) != b.is_dynamic(i)) return false;
  }
  return absl::c_equal(a.elements(), b.elements(), Compatible);
}

absl::Status ValidateShape(const Shape& shape) {
  if (shape.is_array()) {
    RETURN_IF_ERROR(ValidateSizes(shape));
    return ValidateLayout(shape);
  }
  if (shape.rank() != 0) return Invalid(shape, "cannot have dimensions");
  int64_t bytes = 0;
  for (const Shape& element : shape.elements()) {
    RETURN_IF_ERROR(ValidateShape(element));
    bytes += element.byte_size();
    if (bytes > kMaxBytes) return Invalid(shape, "is too large: its size in bytes overflows");
  }
  return absl::OkStatus();
}

bool IsPermutation(DimSpan values) {
  absl::InlinedVector<bool, 8> seen(values.size(), false);
  for (int64_t value : values) {
    if (value < 0 || value >= std::ssize(values) || std::exchange(seen[value], true)) return false;
  }
  return true;
}

int64_t Product(DimSpan sizes) {
  // Unsigned, so that sizes which validation will refuse wrap round harmlessly.
  uint64_t product = 1;
  for (int64_t size : sizes) product *= size == Shape::kUnbounded ? 0 : size;
  return static_cast<int64_t>(product);
}

Dims Pick(DimSpan values, DimSpan positions) {
  Dims picked;
  for (int64_t position : positions) picked.push_back(values[position]);
  return picked;
}

Dims Join(DimSpan a, DimSpan b, DimSpan c) {
  Dims joined;
  for (const DimSpan part : {a, b, c}) joined.insert(joined.end(), part.begin(), part.end());
  return joined;
}

Dims InversePermutation(DimSpan permutation) {
  Dims inverse(permutation.size());
  for (int64_t i = 0; i < std::ssize(permutation); ++i) inverse[permutation[i]] = i;
  return inverse;
}

Dims Sequence(int64_t count) {
  Dims sequence(count);
  std::iota(sequence.begin(), sequence.end(), 0);
  return sequence;
}

Dims OtherDims(int64_t rank, DimSpan excluded) {
  Dims others;
  for (int64_t i = 0; i < rank; ++i) {
    if (!absl::c_linear_search(excluded, i)) others.push_back(i);
  }
  return others;
}

Dims RowMajorStrides(DimSpan sizes) {
  Dims strides(sizes.size(), 1);
  for (int64_t i = std::ssize(sizes) - 1; i > 0; --i) strides[i - 1] = strides[i] * sizes[i];
  return strides;
}

}  // namespace tilewright
