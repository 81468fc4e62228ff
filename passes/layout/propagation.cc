#include "passes/layout/propagation.h"

#include <algorithm>
#include <vector>

namespace tilewright::layout {
namespace {

Dims WithoutUnits(DimSpan dims, DimSpan sizes) {
  Dims kept;
  std::ranges::copy_if(dims, std::back_inserter(kept), [&](int64_t d) { return sizes[d] != 1; });
  return kept;
}

// The order of `to` in which the reshape moves nothing.
std::optional<Dims> ReshapedOrder(DimSpan order, DimSpan from, DimSpan to) {
  // Runs of dimensions on the two sides that hold the same elements.
  const Dims sources = WithoutUnits(Sequence(std::ssize(from)), from);
  const Dims targets = WithoutUnits(Sequence(std::ssize(to)), to);
  std::vector<std::pair<Dims, Dims>> runs;
  for (size_t s = 0, t = 0; s < sources.size() && t < targets.size();) {
    auto& [left, right] = runs.emplace_back(Dims{sources[s++]}, Dims{targets[t++]});
    for (int64_t a = from[left[0]], b = to[right[0]]; a != b;) {
      if (a < b) {
        a *= from[left.emplace_back(sources[s++])];
      } else {
        b *= to[right.emplace_back(targets[t++])];
      }
    }
  }
  const Dims physical = WithoutUnits(order, from);
  Dims result;
  for (const auto* next = physical.begin(); next != physical.end();) {
    const auto run = std::ranges::find(runs, *next, [](const auto& r) { return r.first[0]; });
    if (run == runs.end() || physical.end() - next < std::ssize(run->first) ||
        !std::equal(run->first.begin(), run->first.end(), next)) {
      return std::nullopt;
    }
    result.insert(result.end(), run->second.begin(), run->second.end());
    next += run->first.size();
  }
  // A dimension of size 1 follows its logical neighbour, so that row-major stays row-major.
  for (int64_t d = 0; d < std::ssize(to); ++d) {
    if (to[d] == 1)
      result.insert(d == 0 ? result.begin() : std::ranges::find(result, d - 1) + 1, d);
  }
  return result;
}

std::optional<Tiling> Reshaped(const Tiling& known, DimSpan from, DimSpan to) {
  if (Product(from) == 0) return std::nullopt;
  const std::optional<Dims> order = ReshapedOrder(known.order, from, to);
  if (!order) return std::nullopt;
  Tiling result{*order};
  if (!known.is_tiled()) return result;
  size_t remaining = order->size();
  auto take = [&](int64_t elements, int64_t& count) {
    int64_t taken = 1;
    for (; remaining > 0 && (count == 0 || taken < elements); ++count)
      taken *= to[(*order)[--remaining]];
    return count > 0 && taken == elements;
  };
  if (!take(Product(Pick(from, known.columns())), result.column_count) ||
      !take(Product(Pick(from, known.rows())), result.row_count)) {
    return std::nullopt;
  }
  return result;
}

}  // namespace

bool TiesLayouts(const Instruction& instruction, int64_t operand) {
  const Shape& from = instruction.operand(operand).shape();
  if (!from.is_array() || !instruction.shape().is_array()) return false;
  switch (instruction.opcode()) {
    case Opcode::kReshape:
    case Opcode::kTranspose:
      return true;
    case Opcode::kDynamicSlice:
    case Opcode::kDynamicUpdateSlice:
    case Opcode::kPad:
    case Opcode::kReduceWindow:
    case Opcode::kReverse:
    case Opcode::kScatter:
    case Opcode::kSlice:
      return operand == 0;
    case Opcode::kAllGather:
    case Opcode::kAllReduce:
    case Opcode::kAllToAll:
    case Opcode::kCollectiveBroadcast:
    case Opcode::kCollectivePermute:
    case Opcode::kReduceScatter:
    case Opcode::kBitcastConvert:
    case Opcode::kConcatenate:
      return from.rank() == instruction.shape().rank();
    default:
      return Has(instruction.opcode(), kElementwise) && from.rank() == instruction.shape().rank();
  }
}

std::optional<Tiling> Across(const Instruction& instruction, const Tiling& known, Toward toward) {
  const bool forward = toward == Toward::kResult;
  if (instruction.opcode() == Opcode::kTranspose) {
    Tiling result = known;
    result.order =
        Pick(forward ? InversePermutation(instruction.dimensions()) : instruction.dimensions(),
             known.order);
    return result;
  }
  if (instruction.opcode() != Opcode::kReshape) return known;
  const Dims& operand = instruction.operand(0).shape().dims();
  return forward ? Reshaped(known, operand, instruction.shape().dims())
                 : Reshaped(known, instruction.shape().dims(), operand);
}

bool Equivalent(const Tiling& a, const Tiling& b, DimSpan sizes) {
  return a.is_tiled() == b.is_tiled() &&
         WithoutUnits(a.order, sizes) == WithoutUnits(b.order, sizes) &&
         WithoutUnits(a.rows(), sizes) == WithoutUnits(b.rows(), sizes) &&
         WithoutUnits(a.columns(), sizes) == WithoutUnits(b.columns(), sizes);
}

}  // namespace tilewright::layout
