#include "hlo/evaluator/elementwise.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <type_traits>

#include "absl/strings/str_cat.h"
#include "hlo/evaluator/operations.h"
#include "hlo/evaluator/scalar_function.h"
#include "xla/literal_ops.h"
#include "xla/parallel.h"
#include "xla/status.h"

namespace tilewright::evaluator {
namespace {

constexpr int64_t kElementsForAThread = 256 * kLanes;

template <size_t kWidth>
void SelectElements(const ElementwiseKernel::Inputs& inputs, std::byte* output, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    const std::byte* chosen = inputs[inputs[0][i] != std::byte{0} ? 1 : 2];
    std::memcpy(output + i * kWidth, chosen + i * kWidth, kWidth);
  }
}

}  // namespace

std::optional<ElementwiseKernel> ElementwiseKernel::For(const Instruction& instruction) {
  const Opcode opcode = instruction.opcode();
  ElementwiseKernel kernel;
  kernel.operand_count_ = instruction.operand_count();
  if (kernel.operand_count_ < 1 || kernel.operand_count_ > kMaxOperands) return std::nullopt;
  for (int64_t i = 0; i < kernel.operand_count_; ++i) {
    kernel.operand_types_[i] = instruction.operand(i).type();
  }
  kernel.result_type_ = instruction.type();
  kernel.lane_type_ = opcode == Opcode::kComplex || opcode == Opcode::kSelect
                          ? kernel.result_type_
                          : kernel.operand_types_[0];
  LaneOperation& operation = kernel.operation_;
  operation = {.opcode = opcode, .type = kernel.operand_types_[0]};
  if (opcode == Opcode::kCompare) operation.comparison = instruction.get<Comparison>();
  if (opcode == Opcode::kReducePrecision) operation.precision = instruction.get<ReducedPrecision>();

  const bool is_known = opcode == Opcode::kConvert || opcode == Opcode::kSelect ||
                        opcode == Opcode::kClamp || opcode == Opcode::kFma ||
                        WithLaneType(kernel.lane_type_, [&](auto lane) {
                          return FindLaneFunction(operation, lane) != nullptr;
                        });
  return is_known && instruction.shape().is_array() ? std::optional(kernel) : std::nullopt;
}

void ElementwiseKernel::Run(const Inputs& inputs, std::byte* output, int64_t count) const {
  if (operation_.opcode == Opcode::kSelect) return Select(inputs, output, count);
  WithLaneType(lane_type_, [&]<typename Lane>(Lane) { RunInLanes<Lane>(inputs, output, count); });
}

template <typename Lane>
void ElementwiseKernel::RunInLanes(const Inputs& inputs, std::byte* output, int64_t count) const {
  LaneBuffer<Lane> a;
  LaneBuffer<Lane> b;
  LoadLanes(operand_types_[0], inputs[0], count, a.data());
  const auto apply = [&](const LaneOperation& operation, int64_t other) {
    if (other > 0) LoadLanes(operand_types_[other], inputs[other], count, b.data());
    FindLaneFunction(operation, Lane{})(operation, a.data(), b.data(), a.data(), count);
  };
  if (operation_.opcode == Opcode::kClamp) {
    apply({.opcode = Opcode::kMaximum}, 1);
    apply({.opcode = Opcode::kMinimum}, 2);
  } else if (operation_.opcode == Opcode::kFma) {
    if constexpr (std::is_same_v<Lane, double>) {
      LaneBuffer<Lane> c;
      LoadLanes(operand_types_[1], inputs[1], count, b.data());
      LoadLanes(operand_types_[2], inputs[2], count, c.data());
      for (int64_t i = 0; i < count; ++i)
        a.data()[i] = std::fma(a.data()[i], b.data()[i], c.data()[i]);
    } else {
      apply({.opcode = Opcode::kMultiply}, 1);
      apply({.opcode = Opcode::kAdd}, 2);
    }
  } else if (operation_.opcode != Opcode::kConvert) {
    apply(operation_, operand_count_ - 1);
  }
  StoreLanes(result_type_, a.data(), count, output);
}

void ElementwiseKernel::Select(const Inputs& inputs, std::byte* output, int64_t count) const {
  switch (ByteWidth(result_type_)) {
    case 1:
      return SelectElements<1>(inputs, output, count);
    case 2:
      return SelectElements<2>(inputs, output, count);
    case 4:
      return SelectElements<4>(inputs, output, count);
    case 8:
      return SelectElements<8>(inputs, output, count);
    default:
      return SelectElements<16>(inputs, output, count);
  }
}

Result EvaluateElementwise(const Invocation& call) {
  const Instruction& instruction = call.instruction;
  const std::optional<ElementwiseKernel> kernel = ElementwiseKernel::For(instruction);
  if (!kernel) {
    return call.Unsupported(absl::StrCat(Name(instruction.opcode()), " has no meaning for ",
                                         instruction.shape().ToString()),
                            "convert the operands to a type for which it has one");
  }
  RepeatOrCutToCommonSize(call);
  Literal result = Literal::Uninitialized(Shape(instruction.type(), call.operand_shape(0).dims()));
  const auto run = [&](int64_t begin, int64_t end) {
    if (begin > 0) call.Poll();
    for (int64_t position = begin; position < end; position += kLanes) {
      ElementwiseKernel::Inputs inputs = {};
      for (size_t i = 0; i < call.operands.size(); ++i) {
        inputs[i] = ElementAddress(call.operands[i], position);
      }
      kernel->Run(inputs, MutableElementAddress(result, position),
                  std::min(kLanes, end - position));
    }
  };
  ParallelForRanges(result.shape().element_count(), kElementsForAThread, call.threads, run);
  return result;
}

Result EvaluateMap(const Invocation& call) {
  RepeatOrCutToCommonSize(call);
  Literal result =
      Literal::Uninitialized(Shape(call.instruction.type(), call.operand_shape(0).dims()));
  ScalarFunction function(call.instruction.callee(), call.machine);
  const int64_t total = result.shape().element_count();
  for (int64_t position = 0; position < total; position += kLanes) {
    const int64_t count = std::min(kLanes, total - position);
    for (size_t i = 0; i < call.operands.size(); ++i) {
      function.SetArgument(i, call.operands[i], position, 1, count);
    }
    function.Run(count);
    function.GetResult(0, result, position, 1, count);
  }
  RETURN_IF_ERROR(function.status());
  return result;
}

}  // namespace tilewright::evaluator
