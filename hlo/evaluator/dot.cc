#include <algorithm>
#include <utility>

#include "hlo/evaluator/matmul.h"
#include "hlo/evaluator/operations.h"
#include "xla/literal_ops.h"

namespace tilewright::evaluator {
namespace {

// `array` with its dimensions in three groups, each merged into one.
Literal Regroup(const Literal& array, DimSpan first, DimSpan second, DimSpan third, int threads) {
  const auto size = [&](DimSpan group) { return Product(Pick(array.shape().dims(), group)); };
  return Reshape(Transpose(array, Join(first, second, third), threads),
                 {size(first), size(second), size(third)});
}

Literal Dot(const Invocation& call, Literal lhs, Literal rhs, const DotDimensions& dims,
            ElementType type) {
  const Dims lhs_paired = Join(dims.lhs_batch, dims.lhs_contracting);
  const Dims rhs_paired = Join(dims.rhs_batch, dims.rhs_contracting);
  CutToCommonSize(lhs, lhs_paired, rhs, rhs_paired);
  const Dims lhs_free = OtherDims(lhs.shape().rank(), lhs_paired);
  const Dims rhs_free = OtherDims(rhs.shape().rank(), rhs_paired);
  const Literal product =
      BatchMatmul(call, Regroup(lhs, dims.lhs_batch, lhs_free, dims.lhs_contracting, call.threads),
                  Regroup(rhs, dims.rhs_batch, dims.rhs_contracting, rhs_free, call.threads), type);
  return Reshape(product, Join(Pick(lhs.shape().dims(), Join(dims.lhs_batch, lhs_free)),
                               Pick(rhs.shape().dims(), rhs_free)));
}

// The dimensions of a ragged dot's lhs that its group sizes are indexed by, then the ragged one.
Dims GroupedDims(const RaggedDotDimensions& dims, int64_t lhs_rank, int64_t group_sizes_rank) {
  const DotDimensions& dot = dims.dot;
  const int64_t ragged = dims.lhs_ragged[0];
  if (group_sizes_rank == 1) return {ragged};
  Dims grouped =
      Join(dot.lhs_batch, std::ranges::count(dot.lhs_contracting, ragged) > 0
                              ? dot.lhs_contracting
                              : OtherDims(lhs_rank, Join(dot.lhs_batch, dot.lhs_contracting)));
  grouped.erase(std::ranges::find(grouped, ragged) + 1, grouped.end());
  return grouped;
}

// The group that each element of an array of `sizes` is in, or -1 after the last group.
Literal GroupNumbers(const Literal& group_sizes, DimSpan sizes, DimSpan grouped) {
  Literal numbers =
      Broadcast(Literal::FromInteger(ElementType::kS32, -1), Pick(sizes, grouped), {}, 1)
          .Unshared();
  const int64_t length = sizes[grouped.back()];
  const int64_t groups = group_sizes.shape().dims().back();
  int64_t start = 0;
  for (int64_t i = 0; i < group_sizes.shape().element_count(); ++i) {
    if (i % groups == 0) start = 0;
    const int64_t size = std::clamp<int64_t>(IndexValue(group_sizes, i), 0, length - start);
    std::ranges::fill(numbers.mutable_data<int32_t>().subspan(i / groups * length + start, size),
                      i % groups);
    start += size;
  }
  return Broadcast(numbers, sizes, grouped, 1);
}

// Copies the elements that are in `group`.
void CopyGroup(const Literal& numbers, int64_t group, const Literal& from, Literal& to) {
  const int width = ByteWidth(from.shape().type());
  const absl::Span<const int32_t> groups = numbers.data<int32_t>();
  for (size_t i = 0; i < groups.size(); ++i) {
    if (groups[i] == group)
      std::copy_n(&from.bytes()[i * width], width, &to.mutable_bytes()[i * width]);
  }
}

// Each group sums its own stretch of the contracted dimension, and has a result of its own.
Literal RaggedInContraction(const Invocation& call, const DotDimensions& dot, DimSpan grouped) {
  const Literal& lhs = call.operands[0];
  const Literal numbers = GroupNumbers(call.operands[2], lhs.shape().dims(), grouped);
  std::vector<Literal> products;
  for (int64_t group = 0; group < call.instruction.shape().dim(0); ++group) {
    Literal masked(lhs.shape());
    CopyGroup(numbers, group, lhs, masked);
    const Literal product = Dot(call, masked, call.operands[1], dot, call.instruction.type());
    products.push_back(Reshape(product, Join({1}, product.shape().dims())));
  }
  return Concatenate(products, 0, call.threads);
}

// Each group of rows has a matrix of its own.
Literal RaggedInRows(const Invocation& call, const RaggedDotDimensions& dims, DimSpan grouped) {
  const Literal& lhs = call.operands[0];
  const Literal& rhs = call.operands[1];
  const Dims lhs_in_result =
      Join(dims.dot.lhs_batch,
           OtherDims(lhs.shape().rank(), Join(dims.dot.lhs_batch, dims.dot.lhs_contracting)));
  Dims grouped_in_result;
  for (int64_t d : grouped) {
    grouped_in_result.push_back(std::ranges::find(lhs_in_result, d) - lhs_in_result.begin());
  }
  Literal result(call.instruction.shape());
  const Literal numbers = GroupNumbers(call.operands[2], result.shape().dims(), grouped_in_result);
  const int64_t group_dim = dims.rhs_group[0];
  Dims starts(rhs.shape().rank(), 0);
  Dims sizes = rhs.shape().dims();
  sizes[group_dim] = 1;
  for (int64_t& group = starts[group_dim]; group < rhs.shape().dim(group_dim); ++group) {
    const Literal matrix = Slice(rhs, starts, sizes, call.threads);
    CopyGroup(numbers, group, Dot(call, lhs, matrix, dims.dot, result.shape().type()), result);
  }
  return result;
}

// Each scale serves one block of `array`.
Literal Scaled(const Literal& array, const Literal& scales, int threads) {
  const Dims& dims = array.shape().dims();
  Dims blocked;
  Dims positions;
  for (int64_t d = 0; d < scales.shape().rank(); ++d) {
    const int64_t blocks = scales.shape().dim(d);
    positions.push_back(2 * d);
    blocked.insert(blocked.end(), {blocks, blocks == 0 ? 0 : dims[d] / blocks});
  }
  const std::vector<double> factors =
      ToLanes<double>(Broadcast(scales, blocked.empty() ? dims : blocked, positions, threads));
  std::vector<double> values = ToLanes<double>(array);
  for (size_t i = 0; i < values.size(); ++i) values[i] *= factors[i];
  return FromLanes(Shape(ElementType::kF32, dims), values);
}

}  // namespace

Result EvaluateDot(const Invocation& call) {
  return Dot(call, std::move(call.operands[0]), std::move(call.operands[1]),
             call.instruction.get<DotDimensions>(), call.instruction.type());
}

Result EvaluateRaggedDot(const Invocation& call) {
  const auto& dims = call.instruction.get<RaggedDotDimensions>();
  const int64_t ragged = dims.lhs_ragged[0];
  if (call.instruction.shape().element_count() == 0) return Literal(call.instruction.shape());
  if (std::ranges::count(dims.dot.lhs_batch, ragged) > 0) {
    return Dot(call, call.operands[0], call.operands[1], dims.dot, call.instruction.type());
  }
  const Shape& lhs = call.operand_shape(0);
  const Dims& group_dims = call.operand_shape(2).dims();
  const Dims grouped = GroupedDims(dims, lhs.rank(), std::ssize(group_dims));
  Dims expected = Pick(lhs.dims(), grouped);
  if (!group_dims.empty()) expected.back() = group_dims.back();
  if (expected != group_dims) {
    return call.Invalid("the group sizes do not match the dimensions before the ragged one",
                        "give one list of sizes, or one for each index of those dimensions");
  }
  if (dims.rhs_group.empty()) return RaggedInContraction(call, dims.dot, grouped);
  return RaggedInRows(call, dims, grouped);
}

Result EvaluateScaledDot(const Invocation& call) {
  return Dot(call, Scaled(call.operands[0], call.operands[2], call.threads),
             Scaled(call.operands[1], call.operands[3], call.threads),
             call.instruction.get<DotDimensions>(), call.instruction.type());
}

}  // namespace tilewright::evaluator
