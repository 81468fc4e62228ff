#ifndef TILEWRIGHT_HLO_EVALUATOR_OPERATIONS_H_
#define TILEWRIGHT_HLO_EVALUATOR_OPERATIONS_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hlo/instruction.h"
#include "xla/literal.h"

// The meaning of each opcode. An operand with a dynamic dimension is smaller than its shape says,
// so sizes come from the operands' values and never from their instructions.

namespace tilewright::evaluator {

class Machine;

// One execution of an instruction.
struct Invocation {
  const Shape& operand_shape(int64_t i) const { return operands[i].shape(); }
  absl::Status Invalid(absl::string_view cause, absl::string_view remedy) const {
    return instruction.Error(absl::StatusCode::kInvalidArgument, cause, remedy);
  }
  absl::Status Unsupported(absl::string_view cause, absl::string_view remedy) const {
    return instruction.Error(absl::StatusCode::kUnimplemented, cause, remedy);
  }
  void Poll() const;  // As Machine::Poll().

  const Instruction& instruction;
  absl::Span<Literal> operands;  // The call's own: it may change them or move from them.
  Machine& machine;
  int threads;
};

using Result = absl::StatusOr<Literal>;

// operations.cc
Result Execute(const Invocation& call);
// Cuts arrays of one rank to the smallest size in each dimension. An operand that is static, or
// that was broadcast to the bound, so takes on the dynamic size of the others.
void CutToCommonSize(absl::Span<Literal> arrays);
// The same, for the paired dimensions of two arrays.
void CutToCommonSize(Literal& a, DimSpan a_dims, Literal& b, DimSpan b_dims);
// Makes the operands of an elementwise call agree, as SizeRule::Kind::kLeastOrRepeated says.
void RepeatOrCutToCommonSize(const Invocation& call);
// Fills `result` out with zeros in each dimension to which the call's size rules give no size.
Literal FillStaticDimensions(const Invocation& call, const Literal& result);
// An integer as an index: a u64 beyond s64 is as out of range as the largest s64.
int64_t IndexValue(const Literal& indices, int64_t position);
// The only one of `values` if `shape` is an array, or else their tuple.
Literal ArrayOrTuple(const Shape& shape, std::vector<Literal> values);

// host_transfer.cc
Result EvaluateHostTransfer(const Invocation& call);
absl::Status RefuseWithoutPartner(const Invocation& call);

// elementwise.cc
Result EvaluateElementwise(const Invocation& call);
Result EvaluateMap(const Invocation& call);

// movement.cc
Result EvaluateIota(const Invocation& call);
Result EvaluateBroadcast(const Invocation& call);
Result EvaluateSlice(const Invocation& call);
Result EvaluateDynamicSlice(const Invocation& call);
Result EvaluateDynamicUpdateSlice(const Invocation& call);
Result EvaluatePad(const Invocation& call);
Result EvaluateShuffle(const Invocation& call);

// reshape.cc
Result EvaluateReshape(const Invocation& call);
Result EvaluateDynamicReshape(const Invocation& call);
Result EvaluateBitcast(const Invocation& call);
Result EvaluateBitcastConvert(const Invocation& call);
Result EvaluateSetDimensionSize(const Invocation& call);
Result EvaluateSliceToDynamic(const Invocation& call);
Result EvaluatePadToStatic(const Invocation& call);

// indexing.cc
Result EvaluateGather(const Invocation& call);
Result EvaluateScatter(const Invocation& call);

// reduction.cc
Result EvaluateReduce(const Invocation& call);
Result EvaluateReduceWindow(const Invocation& call);
Result EvaluateSelectAndScatter(const Invocation& call);

// sort.cc
Result EvaluateSort(const Invocation& call);
Literal TopK(const Invocation& call, int64_t k, bool largest);

// dot.cc and convolution.cc
Result EvaluateDot(const Invocation& call);
Result EvaluateRaggedDot(const Invocation& call);
Result EvaluateScaledDot(const Invocation& call);
Result EvaluateConvolution(const Invocation& call);

// fft.cc and batch_norm.cc
Result EvaluateFft(const Invocation& call);
Result EvaluateBatchNorm(const Invocation& call);

// random.cc
Result EvaluateRng(const Invocation& call);
Result EvaluateRngBitGenerator(const Invocation& call);
Result EvaluateRngGetAndUpdateState(const Invocation& call);

// control_flow.cc
Result EvaluateCall(const Invocation& call);
Result EvaluateWhile(const Invocation& call);
Result EvaluateConditional(const Invocation& call);
Result EvaluateScan(const Invocation& call);
Result EvaluateAsyncStart(const Invocation& call);

// collectives.cc and custom_call.cc
Result EvaluateCollective(const Invocation& call);
Result EvaluateManualBorder(const Invocation& call);
Result EvaluateCustomCall(const Invocation& call);

}  // namespace tilewright::evaluator

#endif  // TILEWRIGHT_HLO_EVALUATOR_OPERATIONS_H_
