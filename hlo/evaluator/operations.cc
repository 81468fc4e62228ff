#include "hlo/evaluator/operations.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "hlo/evaluator/linear_algebra.h"
#include "hlo/evaluator/machine.h"
#include "hlo/shape_inference.h"
#include "hlo/size_rules.h"
#include "xla/literal_ops.h"

namespace tilewright::evaluator {
namespace {

using enum Opcode;

Result EvaluateConstant(const Invocation& call) {
  const auto& constant = call.instruction.get<ConstantValue>();
  if (!constant.elided) return constant.literal;
  return call.Invalid("the constant's values were left out of the text as {...}",
                      "dump the module again with --xla_dump_large_constants, or as a proto");
}

Result EvaluateCholesky(const Invocation& call) {
  return Cholesky(call, call.instruction.get<CholeskyConfig>().lower);
}

Result EvaluateTriangularSolve(const Invocation& call) {
  return TriangularSolve(call, call.instruction.get<TriangularSolveConfig>());
}

// The start has done all the work, unless operands or the result come only with later steps.
Result FinishedPart(const Invocation& call, const Literal& part) {
  if (call.operands.size() == 1 && part.Leaves().size() == call.instruction.shape().Leaves().size())
    return part;
  return call.Unsupported("an asynchronous operation is bound to its operands or result late",
                          "give all of them to its start");
}

Literal TupleOf(absl::Span<Literal> values) {
  return Literal::Tuple({std::move_iterator(values.begin()), std::move_iterator(values.end())});
}

// For the operations whose operands must agree in ways that no cutting can restore.
Result AtFullSize(Result (*evaluate)(const Invocation&), const Invocation& call) {
  for (size_t i = 0; i < call.operands.size(); ++i) {
    if (call.operand_shape(i).dims() == call.instruction.operand(i).shape().dims()) continue;
    return call.Unsupported(
        absl::StrCat(Name(call.instruction.opcode()), " does not take dynamic sizes, and operand ",
                     i, " is ", call.operand_shape(i).ToString()),
        "pad the operand to its bound with set-dimension-size");
  }
  return evaluate(call);
}

Result Dispatch(const Invocation& call) {
  const Instruction& instruction = call.instruction;
  const absl::Span<Literal> operands = call.operands;
  // clang-format off
  switch (instruction.opcode()) {
    case kConstant: return EvaluateConstant(call);
    case kIota: return EvaluateIota(call);
    case kMap: return EvaluateMap(call);
    case kBitcast: return EvaluateBitcast(call);
    case kBitcastConvert: return EvaluateBitcastConvert(call);
    case kBroadcast: return EvaluateBroadcast(call);
    case kReshape: return EvaluateReshape(call);
    case kDynamicReshape: return EvaluateDynamicReshape(call);
    case kTranspose: return Transpose(operands[0], instruction.dimensions(), call.threads);
    case kReverse: return Reverse(operands[0], instruction.dimensions(), call.threads);
    case kConcatenate: return Concatenate(operands, instruction.dimensions()[0], call.threads);
    case kSlice: return EvaluateSlice(call);
    case kDynamicSlice: return EvaluateDynamicSlice(call);
    case kDynamicUpdateSlice: return EvaluateDynamicUpdateSlice(call);
    case kPad: return EvaluatePad(call);
    case kShuffle: return AtFullSize(EvaluateShuffle, call);
    case kGather: return EvaluateGather(call);
    case kScatter: return EvaluateScatter(call);
    case kDot: return EvaluateDot(call);
    case kRaggedDot: return AtFullSize(EvaluateRaggedDot, call);
    case kScaledDot: return AtFullSize(EvaluateScaledDot, call);
    case kConvolution: return EvaluateConvolution(call);
    case kReduce: return EvaluateReduce(call);
    case kReduceWindow: return EvaluateReduceWindow(call);
    case kSelectAndScatter: return EvaluateSelectAndScatter(call);
    case kSort: return EvaluateSort(call);
    case kScan: return AtFullSize(EvaluateScan, call);
    case kFft: return AtFullSize(EvaluateFft, call);
    case kCholesky: return AtFullSize(EvaluateCholesky, call);
    case kTriangularSolve: return AtFullSize(EvaluateTriangularSolve, call);
    case kBatchNormTraining: case kBatchNormInference: case kBatchNormGrad:
      return AtFullSize(EvaluateBatchNorm, call);
    case kRng: return EvaluateRng(call);
    case kRngBitGenerator: return AtFullSize(EvaluateRngBitGenerator, call);
    case kRngGetAndUpdateState: return EvaluateRngGetAndUpdateState(call);
    case kTuple: return TupleOf(operands);
    case kGetTupleElement: return operands[0].elements()[instruction.get<TupleIndex>().index];
    case kCall: case kFusion: return EvaluateCall(call);
    case kWhile: return EvaluateWhile(call);
    case kConditional: return EvaluateConditional(call);
    case kCustomCall: return EvaluateCustomCall(call);
    case kSetDimensionSize: return EvaluateSetDimensionSize(call);
    case kAfterAll: return Literal(Shape::Token());
    case kAsyncStart: return EvaluateAsyncStart(call);
    case kCopyStart:
      return Literal::Tuple({operands[0], operands[0], Literal::FromInteger(ElementType::kU32, 0)});
    case kCopyDone: return operands[0].elements()[0];
    case kAsyncUpdate: return FinishedPart(call, operands[0]);
    case kAsyncDone: return FinishedPart(call, operands[0].elements()[1]);
    case kAllGatherDone: case kCollectivePermuteDone: return operands[0].elements()[1];
    case kCopy: case kOptBarrier: case kAddDependency: case kDomain: case kAllReduceDone:
      return std::move(operands[0]);
    case kReplicaId: case kPartitionId: case kAllReduce: case kAllReduceStart: case kReduceScatter:
    case kAllGather: case kAllGatherStart: case kAllToAll: case kCollectiveBroadcast:
    case kCollectiveReduce: case kCollectivePermute: case kCollectivePermuteStart:
      return EvaluateCollective(call);
    case kRaggedAllToAll: return AtFullSize(EvaluateCollective, call);
    case kSend: case kSendDone: case kRecv: case kRecvDone: return EvaluateHostTransfer(call);
    case kParameter: case kInfeed: case kOutfeed:
      // clang-format on
      return RefuseWithoutPartner(call);
    case kTopk: {
      const auto& config = instruction.get<TopkConfig>();
      return TopK(call, config.k, config.largest);
    }
    case kGetDimensionSize:
      return Literal::FromInteger(instruction.type(),
                                  call.operand_shape(0).dim(instruction.dimensions()[0]));
    default:
      return EvaluateElementwise(call);
  }
}

}  // namespace

Result Execute(const Invocation& call) {
  const Shape& shape = call.instruction.shape();
  if (IsUnbounded(shape)) {
    return call.Unsupported(absl::StrCat(shape.ToString(), " has a dimension without a bound"),
                            "give it a size, or a bound such as <=128");
  }
  Result result = Dispatch(call);
  // In a copy of a module whose shapes were widened, a value may still have its old type.
  if (result.ok() && shape.is_array() && result->shape().type() != shape.type()) {
    return Convert(*result, shape.type(), call.threads);
  }
  return result;
}

void CutToCommonSize(absl::Span<Literal> arrays) {
  const auto differs = [&](const Literal& array) {
    return array.shape().dims() != arrays[0].shape().dims();
  };
  if (absl::c_none_of(arrays, differs)) return;
  const Dims all = Sequence(arrays[0].shape().rank());
  // The first round cuts arrays[0] to the common size, and the second cuts the rest to that.
  for (int round = 0; round < 2; ++round) {
    for (Literal& array : arrays.subspan(1)) CutToCommonSize(arrays[0], all, array, all);
  }
}

void CutToCommonSize(Literal& a, DimSpan a_dims, Literal& b, DimSpan b_dims) {
  Dims a_sizes = a.shape().dims();
  Dims b_sizes = b.shape().dims();
  for (size_t i = 0; i < a_dims.size(); ++i) {
    a_sizes[a_dims[i]] = b_sizes[b_dims[i]] = std::min(a_sizes[a_dims[i]], b_sizes[b_dims[i]]);
  }
  a = Resize(a, a_sizes, 1);
  b = Resize(b, b_sizes, 1);
}

void RepeatOrCutToCommonSize(const Invocation& call) {
  const auto differs = [&](const Literal& array) {
    return array.shape().dims() != call.operand_shape(0).dims();
  };
  if (absl::c_none_of(call.operands, differs)) return;
  for (int64_t d = 0; d < call.operand_shape(0).rank(); ++d) {
    int64_t longest = 0;
    for (int64_t i = 0; i < std::ssize(call.operands); ++i) {
      if (call.machine.IsDynamic(call.instruction.operand(i), d))
        longest = std::max(longest, call.operand_shape(i).dim(d));
    }
    for (Literal& array : call.operands) {
      if (longest <= 1 || array.shape().dim(d) != 1) continue;
      Dims sizes = array.shape().dims();
      Dims strides = RowMajorStrides(sizes);
      sizes[d] = longest;
      strides[d] = 0;
      array = Restride(array, sizes, strides, 0, call.threads);
    }
  }
  CutToCommonSize(call.operands);
}

Literal FillStaticDimensions(const Invocation& call, const Literal& result) {
  Dims sizes = call.instruction.shape().dims();
  if (sizes == result.shape().dims()) return result;
  for (const SizeRule& rule : SizeRulesOf(call.instruction).value_or(std::vector<SizeRule>()))
    sizes[rule.result_dim] = result.shape().dim(rule.result_dim);
  return Resize(result, sizes, call.threads);
}

int64_t IndexValue(const Literal& indices, int64_t position) {
  const int64_t value = indices.GetInteger(position);
  const bool wrapped = value < 0 && indices.shape().type() == ElementType::kU64;
  return wrapped ? std::numeric_limits<int64_t>::max() : value;
}

Literal ArrayOrTuple(const Shape& shape, std::vector<Literal> values) {
  return shape.is_tuple() ? Literal::Tuple(std::move(values)) : std::move(values[0]);
}

}  // namespace tilewright::evaluator
