#include "hlo/inference/checks.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "hlo/limits.h"
#include "hlo/shape_inference.h"

namespace tilewright::infer {
namespace {

bool IsModest(int64_t value) { return value >= -kMaxSize && value <= kMaxSize; }

}  // namespace

void ArrayBuilder::Add(int64_t size, bool dynamic) {
  if (dynamic) dynamic_.push_back(std::ssize(sizes_));
  sizes_.push_back(size);
}

void ArrayBuilder::Take(const Shape& source, int64_t dimension) {
  Add(source.dim(dimension), source.is_dynamic(dimension));
}

void ArrayBuilder::Take(const Shape& source, DimSpan dimensions) {
  for (int64_t dimension : dimensions) Take(source, dimension);
}

Shape ArrayBuilder::Build(ElementType type) const {
  Shape shape(type, sizes_);
  for (int64_t dimension : dynamic_) shape.set_dynamic(dimension, true);
  return shape;
}

Shape Resized(const Shape& like, DimSpan sizes) {
  Shape shape(like.type(), sizes);
  for (int64_t i = 0; i < shape.rank(); ++i) shape.set_dynamic(i, like.is_dynamic(i));
  return shape;
}

Shape TupleIfSeveral(std::vector<Shape> shapes) {
  return shapes.size() == 1 ? std::move(shapes[0]) : Shape::Tuple(std::move(shapes));
}

std::vector<Shape> ShapesOf(absl::Span<Instruction* const> values) {
  std::vector<Shape> shapes;
  shapes.reserve(values.size());
  for (const Instruction* value : values) shapes.push_back(value->shape());
  return shapes;
}

std::string Braced(DimSpan values) { return absl::StrCat("{", absl::StrJoin(values, ","), "}"); }

absl::Status CheckDeclaredArray(const Operation& op) {
  REQUIRE(op.declared.is_array(), "the result of %s must be an array, not %s", Name(op.opcode),
          op.declared.ToString());
  return absl::OkStatus();
}

absl::Status CheckSame(absl::string_view what, const Shape& actual, const Shape& expected) {
  REQUIRE(SameBounds(actual, expected), "%s is %s, but must be %s", what, actual.ToString(),
          expected.ToString());
  return absl::OkStatus();
}

absl::Status CheckEqualDims(absl::Span<Instruction* const> values) {
  for (const Instruction* value : values) {
    REQUIRE(value->shape().dims() == values[0]->shape().dims(),
            "the operands' dimensions differ: %%%s is %s and %%%s is %s", values[0]->name(),
            values[0]->shape().ToString(), value->name(), value->shape().ToString());
  }
  return absl::OkStatus();
}

absl::Status CheckDimension(absl::string_view what, int64_t dimension, int64_t rank) {
  REQUIRE(dimension >= 0 && dimension < rank, "%s names dimension %d, but the rank is %d", what,
          dimension, rank);
  return absl::OkStatus();
}

absl::Status CheckDimensions(absl::string_view what, DimSpan dimensions, int64_t rank) {
  absl::InlinedVector<bool, 16> seen(rank, false);
  for (int64_t dimension : dimensions) {
    RETURN_IF_ERROR(CheckDimension(what, dimension, rank));
    REQUIRE(!seen[dimension], "%s names dimension %d twice", what, dimension);
    seen[dimension] = true;
  }
  return absl::OkStatus();
}

absl::Status CheckCount(absl::string_view what, size_t count, int64_t expected) {
  REQUIRE(std::cmp_equal(count, expected), "%s has %d entries, but needs %d", what, count,
          expected);
  return absl::OkStatus();
}

absl::Status CheckParameters(const Computation& callee, absl::Span<const Shape> arguments) {
  REQUIRE(callee.parameters().size() == arguments.size(),
          "%%%s takes %d parameters, but is given %d", callee.name(), callee.parameters().size(),
          arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Instruction* parameter = callee.parameters()[i];
    REQUIRE(parameter != nullptr, "%%%s has no parameter %d", callee.name(), i);
    REQUIRE(SameBounds(parameter->shape(), arguments[i]),
            "parameter %d of %%%s is %s, but is given %s", i, callee.name(),
            parameter->shape().ToString(), arguments[i].ToString());
  }
  return absl::OkStatus();
}

absl::Status CheckSignature(const Computation& callee, absl::Span<const Shape> arguments,
                            const Shape& result) {
  RETURN_IF_ERROR(CheckParameters(callee, arguments));
  REQUIRE(SameBounds(callee.root().shape(), result), "%%%s returns %s, but must return %s",
          callee.name(), callee.root().shape().ToString(), result.ToString());
  return absl::OkStatus();
}

absl::Status CheckCombiner(const Computation& callee, absl::Span<Instruction* const> arrays) {
  std::vector<Shape> scalars;
  scalars.reserve(arrays.size());
  for (const Instruction* array : arrays) scalars.emplace_back(array->type(), DimSpan());
  std::vector<Shape> arguments = scalars;
  arguments.insert(arguments.end(), scalars.begin(), scalars.end());
  return CheckSignature(callee, arguments, TupleIfSeveral(std::move(scalars)));
}

absl::StatusOr<int64_t> OnlyDimension(const Operation& op, int64_t rank) {
  const Dims& dimensions = op.get<Dimensions>().dims;
  RETURN_IF_ERROR(CheckCount("dimensions", dimensions.size(), 1));
  RETURN_IF_ERROR(CheckDimension(Name(op.opcode), dimensions[0], rank));
  return dimensions[0];
}

absl::StatusOr<int64_t> PaddedSize(int64_t size, const PaddingDimension& padding) {
  int64_t gaps = 0;
  const bool fits =
      IsModest(size) && IsModest(padding.low) && IsModest(padding.high) &&
      IsModest(padding.interior) &&
      !__builtin_mul_overflow(std::max<int64_t>(size - 1, 0), padding.interior, &gaps) &&
      IsModest(gaps);
  REQUIRE(fits, "a size overflows when padded or dilated");
  return padding.low + size + gaps + padding.high;
}

absl::StatusOr<Dims> WindowPositions(DimSpan sizes, const Window& window) {
  RETURN_IF_ERROR(CheckCount("window", window.dims.size(), std::ssize(sizes)));
  Dims positions;
  for (size_t i = 0; i < sizes.size(); ++i) {
    const WindowDimension& dim = window.dims[i];
    REQUIRE(dim.size > 0 && dim.stride > 0 && dim.base_dilation > 0 && dim.window_dilation > 0,
            "the window's size, stride and dilations must be positive, and in dimension %d are not",
            i);
    REQUIRE(IsModest(dim.stride), "the window's stride %d is too large", dim.stride);
    ASSIGN_OR_RETURN(const int64_t base, PaddedSize(sizes[i], {dim.padding_low, dim.padding_high,
                                                               dim.base_dilation - 1}));
    ASSIGN_OR_RETURN(const int64_t extent,
                     PaddedSize(dim.size, {.interior = dim.window_dilation - 1}));
    positions.push_back(extent > base ? 0 : (base - extent) / dim.stride + 1);
  }
  return positions;
}

}  // namespace tilewright::infer
