#include "hlo/mlir/to_hlo/rules.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "hlo/mlir/to_hlo/special_functions.h"
#include "hlo/mlir/to_hlo/special_rules.h"
#include "hlo/opcode_table.h"
#include "hlo/shape_inference.h"
#include "xla/status.h"
#include "xla/suggest.h"

namespace tilewright::mlir {
namespace {

using enum Opcode;

// These become one instruction with the same operands, attributes and regions.
// clang-format off
constexpr std::pair<absl::string_view, Opcode> kPlainOps[] = {
    {"abs", kAbs}, {"add", kAdd}, {"after_all", kAfterAll}, {"all_gather", kAllGather},
    {"all_reduce", kAllReduce}, {"and", kAnd}, {"atan2", kAtan2},
    {"batch_norm_grad", kBatchNormGrad}, {"batch_norm_inference", kBatchNormInference},
    {"batch_norm_training", kBatchNormTraining}, {"bitcast_convert", kBitcastConvert},
    {"cbrt", kCbrt}, {"ceil", kCeil}, {"cholesky", kCholesky}, {"clamp", kClamp},
    {"collective_broadcast", kCollectiveBroadcast}, {"collective_permute", kCollectivePermute},
    {"collective_reduce", kCollectiveReduce}, {"compare", kCompare}, {"complex", kComplex},
    {"concatenate", kConcatenate}, {"convert", kConvert}, {"convolution", kConvolution},
    {"cosine", kCosine}, {"count_leading_zeros", kCountLeadingZeros}, {"create_token", kAfterAll},
    {"divide", kDivide}, {"dot_general", kDot}, {"dynamic_slice", kDynamicSlice},
    {"dynamic_update_slice", kDynamicUpdateSlice}, {"exponential", kExponential},
    {"exponential_minus_one", kExponentialMinusOne}, {"fft", kFft}, {"floor", kFloor},
    {"gather", kGather}, {"get_dimension_size", kGetDimensionSize},
    {"get_tuple_element", kGetTupleElement}, {"imag", kImag}, {"iota", kIota},
    {"is_finite", kIsFinite}, {"log", kLog}, {"log_plus_one", kLogPlusOne}, {"logistic", kLogistic},
    {"map", kMap}, {"maximum", kMaximum}, {"minimum", kMinimum}, {"multiply", kMultiply},
    {"negate", kNegate}, {"not", kNot}, {"or", kOr}, {"pad", kPad}, {"partition_id", kPartitionId},
    {"popcnt", kPopcnt}, {"power", kPower}, {"real", kReal}, {"reduce_precision", kReducePrecision},
    {"reduce_scatter", kReduceScatter}, {"remainder", kRemainder}, {"replica_id", kReplicaId},
    {"reshape", kReshape}, {"reverse", kReverse}, {"rng_bit_generator", kRngBitGenerator},
    {"round_nearest_afz", kRoundNearestAfz}, {"round_nearest_even", kRoundNearestEven},
    {"rsqrt", kRsqrt}, {"scatter", kScatter}, {"select", kSelect},
    {"select_and_scatter", kSelectAndScatter}, {"set_dimension_size", kSetDimensionSize},
    {"shift_left", kShiftLeft}, {"shift_right_arithmetic", kShiftRightArithmetic},
    {"shift_right_logical", kShiftRightLogical}, {"sign", kSign}, {"sine", kSine},
    {"slice", kSlice}, {"sqrt", kSqrt}, {"subtract", kSubtract}, {"tan", kTan}, {"tanh", kTanh},
    {"transpose", kTranspose}, {"triangular_solve", kTriangularSolve}, {"tuple", kTuple},
    {"xor", kXor},
    {"chlo.acos", kAcos}, {"chlo.acosh", kAcosh}, {"chlo.asin", kAsin}, {"chlo.asinh", kAsinh},
    {"chlo.atan", kAtan}, {"chlo.atanh", kAtanh}, {"chlo.cosh", kCosh}, {"chlo.erf", kErf},
    {"chlo.mulhi", kMulhi}, {"chlo.ragged_dot", kRaggedDot}, {"chlo.scan", kScan},
    {"chlo.sinh", kSinh}, {"chlo.tan", kTan}, {"chlo.top_k", kTopk},
};
// clang-format on

// Applies a formula of special_functions.h, whose operands are alike.
template <auto kFormula, OperandKinds kKinds = kFloats>
Converted Formula(Conversion& c) {
  const Shape& first = c.operands[0]->shape();
  if (!first.is_array() || (kKinds == kFloats && !IsFloat(first.type())))
    return c.Invalid(absl::StrCat("it does not take ", first.ToString()));
  if (!SameBounds(first, c.operands.back()->shape()))
    return c.Invalid("its operands differ in type");
  return Operands{&kFormula(c.builder, c.operands)};
}

constexpr size_t kMany = std::numeric_limits<size_t>::max();

struct Count {
  constexpr Count(size_t exactly) : fewest(exactly), most(exactly) {}
  constexpr Count(size_t fewest, size_t most) : fewest(fewest), most(most) {}

  size_t fewest;
  size_t most;
};

constexpr Count kAny = {0, kMany};
constexpr Count kSome = {1, kMany};

struct Rule {
  absl::string_view name;
  Converted (*apply)(Conversion&) = nullptr;
  Count operands = kAny;
  Count results = kAny;
  Count regions = kAny;
  Opcode opcode = kTuple;  // If there is nothing to apply.
};

constexpr Rule kSpecialOps[] = {
    {"constant", rule::Constant, 0, 1, 0},
    {"chlo.constant", rule::Constant, 0, 1, 0},
    {"broadcast_in_dim", rule::BroadcastInDim, 1, 1, 0},
    {"broadcast", rule::Broadcast, 1, 1, 0},
    {"dot", rule::Dot, 2, 1, 0},
    {"sort", rule::Sort, kSome, kSome, 1},
    {"reduce", rule::Reduce, kSome, kSome, 1},
    {"reduce_window", rule::Reduce, kSome, kSome, 1},
    {"rng", rule::Rng, 3, 1, 0},
    {"unrealized_conversion_cast", rule::Identity, kAny, kAny, 0},
    {"dynamic_broadcast_in_dim", rule::WithConstantSizes, 2, 1, 0},
    {"dynamic_conv", rule::WithConstantSizes, 3, 1, 0},
    {"dynamic_gather", rule::WithConstantSizes, 3, 1, 0},
    {"dynamic_iota", rule::WithConstantSizes, 1, 1, 0},
    {"dynamic_pad", rule::WithConstantSizes, 5, 1, 0},
    {"dynamic_reshape", rule::WithConstantSizes, 2, 1, 0},
    {"real_dynamic_slice", rule::WithConstantSizes, 4, 1, 0},
    {"call", rule::Call, kAny, kAny, 0},
    {"composite", rule::Composite},
    {"while", rule::While, kAny, kAny, 2},
    {"case", rule::Conditional, 1, kAny, kSome},
    {"if", rule::Conditional, 1, kAny, 2},
    {"optimization_barrier", rule::Barrier, kAny, kAny, 0},
    {"custom_call", rule::CustomCall, kAny, kAny, 0},
    {"all_to_all", rule::AllToAll, kSome, kSome, 0},
    {"send", rule::Send, kSome, 1, 0},
    {"recv", rule::Receive, 1, kSome, 0},
    {"infeed", rule::Infeed, 1, kSome, 0},
    {"outfeed", rule::Outfeed, kSome, 1, 0},
    {"sdy.sharding_constraint", rule::ShardingConstraint, 1, 1, 0},
    {"sdy.reshard", rule::ShardingConstraint, 1, 1, 0},
    {"sdy.sharding_group", rule::ShardingGroup, 1, 0, 0},
    {"sdy.manual_computation", rule::ManualComputation, kAny, kAny, 1},
    {"chlo.bessel_i1e", Formula<BesselI1e>, 1, 1, 0},
    {"chlo.conj", Formula<Conjugate, kArrays>, 1, 1, 0},
    {"chlo.digamma", Formula<Digamma>, 1, 1, 0},
    {"chlo.erf_inv", Formula<ErfInv>, 1, 1, 0},
    {"chlo.erfc", Formula<Erfc>, 1, 1, 0},
    {"chlo.lgamma", Formula<Lgamma>, 1, 1, 0},
    {"chlo.next_after", Formula<NextAfter>, 2, 1, 0},
    {"chlo.polygamma", Formula<Polygamma>, 2, 1, 0},
    {"chlo.square", Formula<Square, kArrays>, 1, 1, 0},
    {"chlo.zeta", Formula<Zeta>, 2, 1, 0},
};

constexpr absl::string_view kStructure[] = {"module", "func", "return", "sdy.return", "sdy.mesh"};

const absl::flat_hash_map<absl::string_view, Rule>& AllRules() {
  static const auto& rules = *[] {
    auto* all = new absl::flat_hash_map<absl::string_view, Rule>();
    for (const auto& [name, opcode] : kPlainOps)
      all->emplace(name, Rule{.name = name, .opcode = opcode});
    for (const Rule& rule : kSpecialOps) all->emplace(rule.name, rule);
    return all;
  }();
  return rules;
}

absl::Status CheckCount(const Conversion& c, Count allowed, size_t count, absl::string_view what) {
  if (count >= allowed.fewest && count <= allowed.most) return absl::OkStatus();
  return c.Invalid(absl::StrCat("it needs ", allowed.most == kMany ? "at least " : "",
                                allowed.fewest, " ", what, ", not ", count));
}

}  // namespace

std::optional<Refusal> RefuseIfUnknown(absl::string_view op_name) {
  if (AllRules().contains(op_name) || std::ranges::count(kStructure, op_name) > 0)
    return std::nullopt;
  const std::string cause = absl::StrCat("the op ", op_name, " is not supported");
  if (absl::StartsWith(op_name, "shape.")) return Refusal{cause, std::string(kExportFixedSizes)};
  if (absl::StartsWith(op_name, "uniform_"))
    return Refusal{cause, "write integers and their scales as tensors of their own"};
  std::vector<std::string> names;
  for (const auto& [name, rule] : AllRules()) names.emplace_back(name);
  std::ranges::sort(names);
  return Refusal{cause, DidYouMean(op_name, names, "lower the program to plain StableHLO ops")};
}

Converted ApplyRule(absl::string_view op_name, Conversion& c) {
  const auto found = AllRules().find(op_name);
  if (found == AllRules().end()) {
    const std::optional<Refusal> refusal = RefuseIfUnknown(op_name);
    return refusal ? c.Unsupported(refusal->cause, refusal->remedy)
                   : c.Invalid("it cannot stand here");
  }
  const Rule& rule = found->second;
  RETURN_IF_ERROR(CheckCount(c, rule.operands, c.operands.size(), "operands"));
  RETURN_IF_ERROR(CheckCount(c, rule.results, c.op.results.size(), "results"));
  RETURN_IF_ERROR(CheckCount(c, rule.regions, c.op.regions.size(), "regions"));
  return rule.apply != nullptr ? rule.apply(c) : c.EmitWithRegions(rule.opcode);
}

}  // namespace tilewright::mlir
