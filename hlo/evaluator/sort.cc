#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "hlo/evaluator/operations.h"
#include "hlo/evaluator/scalar_function.h"
#include "xla/literal_ops.h"
#include "xla/parallel.h"
#include "xla/status.h"
#include "xla/strided_copy.h"

namespace tilewright::evaluator {
namespace {

constexpr int64_t kElementsForAThread = 1 << 16;

// Writes the elements of `from` at `positions` to `first`, `first + stride`, ... of `to`.
void Permute(const Literal& from, absl::Span<const int64_t> positions, Literal& to, int64_t first,
             int64_t stride) {
  for (size_t i = 0; i < positions.size(); ++i) {
    CopyElements(MutableElementAddress(to, first + i * stride), 1,
                 ElementAddress(from, positions[i]), 1, 1, ByteWidth(from.shape().type()));
  }
}

// Stable. Unlike the library's sorts, it stays inside `order` even if `precedes` is no strict
// order.
template <typename Precedes>
void MergeSort(std::vector<int64_t>& order, Precedes precedes) {
  const int64_t length = std::ssize(order);
  const auto at = [&](int64_t i) { return order.begin() + std::min(i, length); };
  for (int64_t width = 1; width < length; width *= 2) {
    std::vector<int64_t> merged(length);
    for (int64_t i = 0; i < length; i += 2 * width) {
      std::merge(at(i), at(i + width), at(i + width), at(i + 2 * width), &merged[i], precedes);
    }
    order = std::move(merged);
  }
}

// Integers that are in the total order of the elements of one row.
std::vector<int64_t> OrderKeys(const Literal& array, int64_t first, int64_t count) {
  constexpr int64_t kSignBit = std::numeric_limits<int64_t>::min();
  const ElementType type = array.shape().type();
  std::vector<int64_t> keys(count);
  for (int64_t i = 0; i < count; ++i) {
    if (IsFloat(type) || IsComplex(type)) {
      keys[i] = TotalOrderKey(array.GetDouble(first + i));
    } else {
      keys[i] = array.GetInteger(first + i) ^ (IsSignedInteger(type) ? 0 : kSignBit);
    }
  }
  return keys;
}

}  // namespace

Result EvaluateSort(const Invocation& call) {
  CutToCommonSize(call.operands);
  const Shape& shape = call.operand_shape(0);
  const int64_t dimension = call.instruction.get<SortConfig>().dimension;
  std::vector<Literal> results;
  for (const Literal& operand : call.operands) {
    results.push_back(Literal::Uninitialized(operand.shape()));
  }
  ScalarFunction comparator(call.instruction.callee(), call.machine);
  const auto precedes = [&](int64_t a, int64_t b) {
    for (size_t i = 0; i < call.operands.size(); ++i) {
      comparator.SetArgument(2 * i, call.operands[i], a, 1, 1);
      comparator.SetArgument(2 * i + 1, call.operands[i], b, 1, 1);
    }
    return comparator.Test();
  };

  const int64_t length = shape.dim(dimension);
  const int64_t stride = RowMajorStrides(shape.dims())[dimension];
  for (int64_t row = 0; row * length < shape.element_count(); ++row) {
    const int64_t first = row / stride * stride * length + row % stride;
    std::vector<int64_t> order(length);
    for (int64_t i = 0; i < length; ++i) order[i] = first + i * stride;
    MergeSort(order, precedes);
    for (size_t i = 0; i < results.size(); ++i) {
      Permute(call.operands[i], order, results[i], first, stride);
    }
  }
  RETURN_IF_ERROR(comparator.status());
  return ArrayOrTuple(call.instruction.shape(), std::move(results));
}

Literal TopK(const Invocation& call, int64_t k, bool largest) {
  const Literal& array = call.operands[0];
  Dims dims = array.shape().dims();
  const int64_t length = dims.back();
  dims.back() = k = std::min(k, length);
  Literal values = Literal::Uninitialized(Shape(array.shape().type(), dims));
  Literal indices = Literal::Uninitialized(Shape(ElementType::kS32, dims));
  const auto select_rows = [&](int64_t begin, int64_t end) {
    call.Poll();
    std::vector<int64_t> order(length);
    for (int64_t row = begin; row < end; ++row) {
      const std::vector<int64_t> keys = OrderKeys(array, row * length, length);
      std::iota(order.begin(), order.end(), 0);
      std::partial_sort(order.begin(), order.begin() + k, order.end(), [&](int64_t a, int64_t b) {
        return keys[a] == keys[b] ? a < b : (keys[a] > keys[b]) == largest;
      });
      for (int64_t i = 0; i < k; ++i) {
        indices.SetInteger(row * k + i, order[i]);
        order[i] += row * length;
      }
      Permute(array, absl::MakeSpan(order).first(k), values, row * k, 1);
    }
  };
  if (k > 0)
    ParallelForRanges(Product(dims) / k, kElementsForAThread / length, call.threads, select_rows);
  return Literal::Tuple({values, indices});
}

}  // namespace tilewright::evaluator
