#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "hlo/annotations.h"
#include "hlo/evaluator/operations.h"
#include "hlo/module.h"
#include "hlo/shape_inference.h"
#include "xla/literal_ops.h"

// With one device, a collective has only its own operands to gather, reduce or pass on.

namespace tilewright::evaluator {
namespace {

bool NeedsOtherDevices(const Instruction& instruction) {
  const ModuleAnnotations& module = instruction.parent().parent().annotations();
  if (module.replica_count > 1 || module.num_partitions > 1) return true;
  const auto* config = instruction.attributes_if<CollectiveConfig>();
  if (config == nullptr) return false;
  const auto names_another = [](const Dims& devices) {
    return absl::c_any_of(devices, [](int64_t device) { return device != 0; });
  };
  return config->groups.count * config->groups.size > 1 ||
         absl::c_any_of(config->groups.listed, names_another) ||
         absl::c_any_of(config->source_target_pairs, names_another);
}

absl::Status RefuseOtherDevices(const Invocation& call) {
  return call.Unsupported(
      absl::StrCat("this ", Name(call.instruction.opcode()), " involves more than one device"),
      "lower the program for a single device, without pmap or a mesh");
}

// The operands as a value of `shape`. Any other size would have come from other devices.
Result OwnOperands(const Invocation& call, const Shape& shape) {
  const std::vector<const Shape*> leaves = shape.Leaves();
  const auto has_size = [](const Shape* leaf, const Instruction* operand) {
    return leaf->is_array() && leaf->dims() == operand->shape().dims();
  };
  const size_t count =
      call.operands.size() - (call.instruction.get<CollectiveConfig>().has_dynamic_root ? 1 : 0);
  if (!absl::c_equal(leaves, absl::MakeSpan(call.instruction.operands()).first(count), has_size))
    return RefuseOtherDevices(call);
  return Literal::FromLeaves(shape, call.operands.first(count));
}

Result Permute(const Invocation& call, const Shape& shape) {
  Result own = OwnOperands(call, shape);
  const bool receives = !call.instruction.get<CollectiveConfig>().source_target_pairs.empty();
  return !own.ok() || receives ? own : Literal(own->shape());
}

// Whether the leaves of `shape` are the operands, one for one.
bool HoldsTheOperands(const Shape& shape, const Invocation& call) {
  const auto is_like = [](const Shape* leaf, const Instruction* operand) {
    return SameBounds(*leaf, operand->shape());
  };
  return absl::c_equal(shape.Leaves(), call.instruction.operands(), is_like);
}

// The value is (operands, result, context...). The verifier believes how those are written.
Result Start(const Invocation& call, Result (*finish)(const Invocation&, const Shape&)) {
  const std::vector<Shape>& shapes = call.instruction.shape().elements();
  Result result = finish(call, shapes[1]);
  if (!result.ok()) return result;
  if (!HoldsTheOperands(shapes[0], call) || !HoldsTheOperands(shapes[1], call)) {
    return call.Invalid("its shape does not suit its operands",
                        "write it as (operands, result, context...)");
  }
  std::vector<Literal> parts = {Literal::FromLeaves(shapes[0], call.operands), *std::move(result)};
  while (parts.size() < shapes.size()) parts.emplace_back(shapes[parts.size()]);
  return Literal::Tuple(std::move(parts));
}

// The operands are the input, the output, input offsets, send sizes and output offsets.
Result RaggedAllToAll(const Invocation& call) {
  const Literal& input = call.operands[0];
  Literal output = std::move(call.operands[1]).Unshared();
  const Dims strides = RowMajorStrides(output.shape().dims());
  for (int64_t i = 0; i < call.operand_shape(2).element_count(); ++i) {
    Dims sizes = input.shape().dims();
    const int64_t from = IndexValue(call.operands[2], i);
    const int64_t rows = sizes[0] = IndexValue(call.operands[3], i);
    const int64_t to = IndexValue(call.operands[4], i);
    if (std::min({from, rows, to}) < 0 || rows > input.shape().dim(0) - from ||
        rows > output.shape().dim(0) - to) {
      return call.Invalid(absl::StrCat("transfer ", i, " reaches outside its arrays"),
                          "keep each offset plus its size within the first dimension");
    }
    Overwrite(output, strides, to * strides[0],
              Restride(input, sizes, strides, from * strides[0], call.threads), call.threads);
  }
  return output;
}

}  // namespace

Result EvaluateCollective(const Invocation& call) {
  if (NeedsOtherDevices(call.instruction)) return RefuseOtherDevices(call);
  const Shape& shape = call.instruction.shape();
  switch (call.instruction.opcode()) {
    case Opcode::kReplicaId:
    case Opcode::kPartitionId:
      return Literal(shape);
    case Opcode::kAllGatherStart:
      return Start(call, OwnOperands);
    case Opcode::kCollectivePermute:
      return Permute(call, shape);
    case Opcode::kCollectivePermuteStart:
      return Start(call, Permute);
    case Opcode::kRaggedAllToAll:
      return RaggedAllToAll(call);
    default:
      return OwnOperands(call, shape);
  }
}

}  // namespace tilewright::evaluator
