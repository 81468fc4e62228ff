#include <memory>
#include <utility>

#include "hlo/evaluator/lookahead.h"
#include "hlo/evaluator/machine.h"
#include "hlo/evaluator/operations.h"
#include "hlo/shape_inference.h"
#include "xla/literal_ops.h"
#include "xla/status.h"

namespace tilewright::evaluator {
namespace {

constexpr int64_t kIterationsBeforeLookingAhead = 16;
// At this rate, looking ahead takes a few times as long as the loop itself, until it sees the end.
constexpr double kBytesForAnIterationAhead = 1024;

}  // namespace

Result EvaluateCall(const Invocation& call) {
  return call.machine.Run(call.instruction.callee(), call.operands);
}

Result EvaluateWhile(const Invocation& call) {
  const Computation& body = call.instruction.callee(0);
  const Computation& condition = call.instruction.callee(1);
  Literal& state = call.operands[0];
  std::unique_ptr<Lookahead> lookahead;
  double touched_before = 0;
  for (int64_t iteration = 0;; ++iteration) {
    RETURN_IF_ERROR(call.machine.CheckSteps(call.instruction));
    const double touched = call.machine.bytes_touched();
    const double last_bytes = touched - std::exchange(touched_before, touched);
    if (iteration == kIterationsBeforeLookingAhead)
      lookahead = Lookahead::Start(call.instruction, state, call.machine);
    if (lookahead != nullptr) {
      RETURN_IF_ERROR(
          lookahead->Advance(static_cast<int64_t>(last_bytes / kBytesForAnIterationAhead) +
                             (iteration == kIterationsBeforeLookingAhead ? 1 : 0)));
    }
    Literal copy = state;
    ASSIGN_OR_RETURN(const Literal goes_on, call.machine.Run(condition, {&copy, 1}));
    if (goes_on.GetInteger(0) == 0) return std::move(state);
    copy = Literal();  // The body updates in place only what nothing else holds.
    ASSIGN_OR_RETURN(state, call.machine.Run(body, {&state, 1}));
  }
}

Result EvaluateConditional(const Invocation& call) {
  const int64_t last = std::ssize(call.instruction.callees()) - 1;
  int64_t branch = call.operands[0].GetInteger(0);
  if (call.operand_shape(0).type() == ElementType::kPred) branch = 1 - branch;
  if (branch < 0 || branch > last) branch = last;
  return call.machine.Run(call.instruction.callee(branch), call.operands.subspan(1 + branch, 1));
}

Result EvaluateScan(const Invocation& call) {
  const auto& config = call.instruction.get<ScanConfig>();
  const int64_t dimension = config.dimension;
  const Shape& shape = call.instruction.shape();
  const absl::Span<Literal> inputs = call.operands.first(call.operands.size() - config.num_carries);
  std::vector<Literal> carries(inputs.end(), call.operands.end());
  std::vector<Literal> outputs;
  for (const Shape& element : shape.is_tuple() ? shape.elements() : std::vector{shape}) {
    outputs.emplace_back(element);
  }
  outputs.resize(outputs.size() - carries.size());

  const int64_t length = inputs.empty() ? 0 : inputs[0].shape().dim(dimension);
  for (int64_t n = 0; n < length; ++n) {
    RETURN_IF_ERROR(call.machine.CheckSteps(call.instruction));
    const int64_t place = config.is_reverse ? length - 1 - n : n;
    std::vector<Literal> arguments;
    for (const Literal& input : inputs) {
      const Dims others = OtherDims(input.shape().rank(), {dimension});
      const Dims strides = RowMajorStrides(input.shape().dims());
      arguments.push_back(Restride(input, Pick(input.shape().dims(), others), Pick(strides, others),
                                   place * strides[dimension], call.threads));
    }
    arguments.insert(arguments.end(), carries.begin(), carries.end());
    ASSIGN_OR_RETURN(const Literal result,
                     call.machine.Run(call.instruction.callee(), absl::MakeSpan(arguments)));
    const std::vector<Literal> parts = shape.is_tuple() ? result.elements() : std::vector{result};
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Dims strides = RowMajorStrides(outputs[i].shape().dims());
      Overwrite(outputs[i], Pick(strides, OtherDims(std::ssize(strides), {dimension})),
                place * strides[dimension], parts[i], call.threads);
    }
    carries.assign(parts.begin() + std::ssize(outputs), parts.end());
  }
  outputs.insert(outputs.end(), carries.begin(), carries.end());
  return ArrayOrTuple(shape, std::move(outputs));
}

// The work is done at once. The value is (operands, result, context...).
Result EvaluateAsyncStart(const Invocation& call) {
  std::vector<Literal> parts = {Literal::Tuple({call.operands.begin(), call.operands.end()})};
  const std::vector<Shape>& shapes = call.instruction.shape().elements();
  const Computation& callee = call.instruction.callee();
  if (call.operands.size() != callee.parameters().size() ||
      !SameBounds(shapes[1], callee.root().shape())) {
    return call.Unsupported("it is bound to its operands or result late", "give all of them to it");
  }
  ASSIGN_OR_RETURN(parts.emplace_back(), EvaluateCall(call));
  while (parts.size() < shapes.size()) parts.emplace_back(shapes[parts.size()]);
  return Literal::Tuple(std::move(parts));
}

}  // namespace tilewright::evaluator
