#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "hlo/custom_calls.h"
#include "hlo/evaluator/lapack.h"
#include "hlo/evaluator/operations.h"
#include "hlo/spmd/shards.h"
#include "xla/literal_ops.h"

// The verifier knows nothing of a target's operands and results, so each is checked here.

namespace tilewright::evaluator {
namespace {

absl::Status Misfit(const Invocation& call) {
  return call.Invalid(absl::StrCat("the operands or the result do not fit the custom call \"",
                                   call.instruction.get<CustomCallConfig>().target, "\""),
                      "write the call as JAX prints it");
}

Result Identity(const Invocation& call) {
  const Shape& shape = call.instruction.shape();
  if (call.operands.size() == 1 && !shape.is_tuple()) return call.operands[0];
  if (call.operands.size() == 1 && call.operand_shape(0).is_tuple()) return call.operands[0];
  return Literal::Tuple({call.operands.begin(), call.operands.end()});
}

bool HasOneArray(const Invocation& call) {
  return call.operands.size() == 1 && call.operand_shape(0).is_array();
}

Result CallTopK(const Invocation& call) {
  const Shape& values = *call.instruction.shape().Leaves().front();
  if (!HasOneArray(call) || call.operand_shape(0).rank() == 0 || values.rank() == 0) {
    return Misfit(call);
  }
  return TopK(call, values.dims().back(), true);
}

Result SliceToDynamic(const Invocation& call) {
  const int64_t rank = call.instruction.shape().rank();
  const auto is_scalar = [](const Literal& size) { return size.shape().is_scalar(); };
  if (std::ssize(call.operands) != rank + 1 || !call.operand_shape(0).is_array() ||
      call.operand_shape(0).rank() != rank ||
      !absl::c_all_of(call.operands.subspan(1), is_scalar)) {
    return Misfit(call);
  }
  return EvaluateSliceToDynamic(call);
}

Result Call(const Invocation& call, const std::string& target) {
  const Shape& shape = call.instruction.shape();
  if (IsManualBorder(call.instruction)) return EvaluateManualBorder(call);
  if (IsIdentityCall(target)) return Identity(call);
  if (target == "AllocateBuffer" || target == "xla.sdy.ShardingGroup") return Literal(shape);
  if (target == "TopK" && !shape.Leaves().empty()) return CallTopK(call);
  if (target == "SliceToDynamic") return SliceToDynamic(call);
  if (target == "PadToStatic") return HasOneArray(call) ? EvaluatePadToStatic(call) : Misfit(call);
  if (const LapackRoutine routine = FindLapackRoutine(target)) {
    const std::optional<Literal> result = routine(call);
    return result ? Result(*result) : Misfit(call);
  }
  return call.Unsupported(
      absl::StrCat("the custom call \"", target, "\" is code outside the module"),
      absl::StrContains(target, "callback")
          ? "remove jax.debug.print and other callbacks from the program"
          : "write that part of the program with plain array operations");
}

}  // namespace

Result EvaluateCustomCall(const Invocation& call) {
  Result result = Call(call, call.instruction.get<CustomCallConfig>().target);
  if (result.ok() && !IsInstanceOf(result->shape(), call.instruction.shape())) return Misfit(call);
  return result;
}

}  // namespace tilewright::evaluator
