#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "hlo/evaluator/operations.h"
#include "hlo/size_rules.h"
#include "xla/literal_ops.h"
#include "xla/status.h"

namespace tilewright::evaluator {
namespace {

// The sizes of `result` when the operand has `sizes` in place of `bounds`.
std::optional<Dims> ReshapedSizes(DimSpan bounds, DimSpan sizes, const Shape& result,
                                  int64_t inferred) {
  Dims dims = result.dims();
  if (sizes == bounds) return dims;
  for (const ReshapeGroup& group : ReshapeGroups(bounds, result, inferred)) {
    const auto count = [&](DimSpan of) {
      return Product(of.subspan(group.from_begin, group.from_end - group.from_begin));
    };
    const int64_t others = count(bounds) / dims[group.varying];
    if (count(sizes) % others != 0) return std::nullopt;
    dims[group.varying] = count(sizes) / others;
  }
  return Product(dims) == Product(sizes) ? std::optional(dims) : std::nullopt;
}

absl::Status CannotReshape(const Invocation& call) {
  return call.Invalid(absl::StrCat("the operand's actual size ", call.operand_shape(0).ToString(),
                                   " does not divide into ", call.instruction.shape().ToString()),
                      "give the dynamic dimensions sizes that the result can take");
}

// The dimensions from major to minor, as they lie in memory.
Dims PhysicalOrder(const Shape& shape) {
  return {shape.layout().minor_to_major.rbegin(), shape.layout().minor_to_major.rend()};
}

Shape PhysicalShape(const Shape& shape) {
  const Dims order = PhysicalOrder(shape);
  Shape physical(shape.type(), Pick(shape.dims(), order));
  for (int64_t d = 0; d < shape.rank(); ++d) physical.set_dynamic(d, shape.is_dynamic(order[d]));
  return physical;
}

// The bits of `array`, lowest first, as elements of `shape`.
Literal Reinterpret(const Literal& array, const Shape& shape) {
  const auto packed_width = [](ElementType type) {
    return type == ElementType::kPred ? 8 : BitWidth(type);
  };
  const int from_width = packed_width(array.shape().type());
  const int to_width = packed_width(shape.type());
  if (from_width >= 8 && to_width >= 8) return array.WithShape(shape);

  // A literal gives each narrow element a byte of its own.
  const auto locate = [](int64_t bit, int width) {
    return width < 8 ? std::pair(bit / width, bit % width) : std::pair(bit / 8, bit % 8);
  };
  Literal result(shape);
  for (int64_t bit = 0; bit < shape.element_count() * to_width; ++bit) {
    const auto [from_byte, from_bit] = locate(bit, from_width);
    const auto [to_byte, to_bit] = locate(bit, to_width);
    result.mutable_bytes()[to_byte] |= (array.bytes()[from_byte] >> from_bit & std::byte{1})
                                       << to_bit;
  }
  if (to_width >= 8 || !IsInteger(shape.type())) return result;
  return Convert(result.WithShape(shape.WithType(ElementType::kU8)), shape.type(), 1);
}

// The size that operand `number` gives to dimension `d` of the result.
absl::StatusOr<int64_t> GivenSize(const Invocation& call, int64_t number, int64_t d) {
  const int64_t size = IndexValue(call.operands[number], 0);
  const int64_t bound = call.instruction.shape().dim(d);
  if (size >= 0 && size <= bound) return size;
  return call.Invalid(absl::StrCat("dimension ", d, " is given the size ", size),
                      absl::StrCat("keep it between 0 and the bound, ", bound));
}

absl::StatusOr<Dims> GivenSizes(const Invocation& call) {
  Dims sizes;
  for (int64_t d = 0; d < call.instruction.shape().rank(); ++d) {
    ASSIGN_OR_RETURN(sizes.emplace_back(), GivenSize(call, d + 1, d));
  }
  return sizes;
}

}  // namespace

Result EvaluateReshape(const Invocation& call) {
  // A scalar has no dimension that could be empty.
  if (call.instruction.shape().is_scalar())
    call.operands[0] = Resize(call.operands[0], call.instruction.operand(0).shape().dims(), 1);
  const auto* inferred = call.instruction.attributes_if<InferredDimension>();
  const std::optional<Dims> dims =
      ReshapedSizes(call.instruction.operand(0).shape().dims(), call.operand_shape(0).dims(),
                    call.instruction.shape(), inferred != nullptr ? inferred->dimension : -1);
  if (!dims) return CannotReshape(call);
  return Reshape(call.operands[0], *dims);
}

Result EvaluateDynamicReshape(const Invocation& call) {
  ASSIGN_OR_RETURN(const Dims sizes, GivenSizes(call));
  if (Product(sizes) > call.operand_shape(0).element_count()) return CannotReshape(call);
  return Restride(call.operands[0], sizes, RowMajorStrides(sizes), 0, call.threads);
}

Result EvaluateBitcast(const Invocation& call) {
  const Shape& from = call.instruction.operand(0).shape();
  const Shape& to = call.instruction.shape();
  if (!from.is_array() || !to.is_array() || from.byte_size() != to.byte_size()) {
    return call.Unsupported(
        absl::StrCat(from.ToString(), " and ", to.ToString(), " are not arrays of one size"),
        "use reshape, transpose or bitcast-convert, whose meaning does not depend on padding");
  }
  const Literal memory = Transpose(call.operands[0], PhysicalOrder(from), call.threads);
  const std::optional<Dims> dims = ReshapedSizes(Pick(from.dims(), PhysicalOrder(from)),
                                                 memory.shape().dims(), PhysicalShape(to), -1);
  if (!dims) return CannotReshape(call);
  const Shape physical(to.type(), *dims);
  if (physical.byte_size() != memory.shape().byte_size()) return CannotReshape(call);
  const bool keeps_width = from.type() != to.type() && BitWidth(from.type()) == BitWidth(to.type());
  return Transpose(keeps_width ? Reinterpret(memory, physical) : memory.WithShape(physical),
                   InversePermutation(PhysicalOrder(to)), call.threads);
}

Result EvaluateBitcastConvert(const Invocation& call) {
  // The narrower type has one more dimension, which is static.
  const Shape& from = call.operand_shape(0);
  Dims dims = call.instruction.shape().dims();
  std::copy_n(from.dims().begin(), std::min(from.rank(), std::ssize(dims)), dims.begin());
  if (from.rank() > std::ssize(dims) &&
      from.dims().back() != call.instruction.operand(0).shape().dims().back()) {
    return CannotReshape(call);
  }
  return Reinterpret(call.operands[0], Shape(call.instruction.type(), dims));
}

Result EvaluateSetDimensionSize(const Invocation& call) {
  const int64_t d = call.instruction.dimensions()[0];
  Dims dims = call.operand_shape(0).dims();
  dims[d] = call.instruction.shape().dim(d);
  if (call.instruction.shape().is_dynamic(d)) {
    ASSIGN_OR_RETURN(dims[d], GivenSize(call, 1, d));
  }
  return Resize(call.operands[0], dims, call.threads);
}

Result EvaluateSliceToDynamic(const Invocation& call) {
  ASSIGN_OR_RETURN(const Dims sizes, GivenSizes(call));
  return Resize(call.operands[0], sizes, call.threads);
}

Result EvaluatePadToStatic(const Invocation& call) {
  std::vector<Literal> results = {
      Resize(call.operands[0], call.instruction.operand(0).shape().dims(), call.threads)};
  for (int64_t size : call.operand_shape(0).dims()) {
    results.push_back(Literal::FromInteger(ElementType::kS32, size));
  }
  return Literal::Tuple(std::move(results));
}

}  // namespace tilewright::evaluator
