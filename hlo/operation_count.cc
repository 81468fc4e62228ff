#include "hlo/operation_count.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "hlo/opcode_table.h"

namespace tilewright {
namespace {

using enum Opcode;
using Counts = absl::flat_hash_map<const Computation*, OperationCount>;

double Elements(const Shape& shape) {
  const std::vector<const Shape*> leaves = shape.Leaves();
  return leaves.empty() ? 0 : static_cast<double>(leaves[0]->element_count());
}

// How often each of its callees runs.
double Applications(const Instruction& x) {
  double taps = 1;
  if (const auto* window = x.attributes_if<Window>()) {
    for (const WindowDimension& dimension : window->dims)
      taps *= static_cast<double>(dimension.size);
  }
  switch (x.opcode()) {
    case kReduce:
    case kMap:
    case kSort:
      return Elements(x.operand(0).shape());
    case kReduceWindow:
      return Elements(x.shape()) * taps;
    case kSelectAndScatter:
      return Elements(x.operand(1).shape()) * taps;
    case kScatter:
      return Elements(x.operands().back()->shape());
    default:
      return 1;
  }
}

OperationCount CountOf(const Instruction& x, const Counts& of_callees) {
  if (const auto* dot = x.attributes_if<DotDimensions>()) {
    const int64_t depth = Product(Pick(x.operand(0).shape().dims(), dot->lhs_contracting));
    return {2 * Elements(x.shape()) * static_cast<double>(depth)};
  }
  if (const auto* convolution = x.attributes_if<ConvolutionConfig>()) {
    const Shape& kernel = x.operand(1).shape();
    const int64_t features =
        std::max<int64_t>(kernel.dim(convolution->labels.kernel_output_feature), 1);
    return {2 * Elements(x.shape()) * Elements(kernel) / static_cast<double>(features)};
  }
  if (InfoOf(x.opcode()).syntax == &syntax::kAccuracy || x.opcode() == kPower ||
      x.opcode() == kAtan2)
    return {0, Elements(x.shape())};
  if (Has(x.opcode(), kElementwise) && x.opcode() != kCopy) return {Elements(x.shape())};
  OperationCount all;
  for (const Computation* callee : x.callees()) {
    const OperationCount& one = of_callees.at(callee);
    if (x.opcode() == kConditional) {
      all = {std::max(all.flops, one.flops), std::max(all.transcendentals, one.transcendentals)};
    } else {
      all = {all.flops + Applications(x) * one.flops,
             all.transcendentals + Applications(x) * one.transcendentals};
    }
  }
  return all;
}

}  // namespace

OperationCount CountOperations(const Module& module) {
  Counts counts;
  for (const Computation* computation : module.PostOrder()) {
    OperationCount all;
    for (const Instruction* instruction : computation->PostOrderFrom({&computation->root()})) {
      const OperationCount one = CountOf(*instruction, counts);
      all = {all.flops + one.flops, all.transcendentals + one.transcendentals};
    }
    counts[computation] = all;
  }
  return counts.at(&module.entry());
}

}  // namespace tilewright
