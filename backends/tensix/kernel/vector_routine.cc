#include "backends/tensix/kernel/vector_routine.h"

#include "backends/tensix/kernel/op_table.h"

namespace tilewright::tensix {
namespace {

constexpr OpRow<VectorOp> kOps[] = {
    {VectorOp::kLoad, "load", 0},
    {VectorOp::kStore, "store", 1},
    {VectorOp::kConstant, "constant", 0},
    {VectorOp::kScalar, "scalar", 0},
    {VectorOp::kLaneRow, "lane_row", 0},
    {VectorOp::kLaneColumn, "lane_column", 0},
    {VectorOp::kAdd, "add", 2},
    {VectorOp::kSubtract, "subtract", 2},
    {VectorOp::kMultiply, "multiply", 2},
    {VectorOp::kMultiplyAdd, "multiply_add", 3},
    {VectorOp::kMinimum, "minimum", 2},
    {VectorOp::kMaximum, "maximum", 2},
    {VectorOp::kNegate, "negate", 1},
    {VectorOp::kAbs, "abs", 1},
    {VectorOp::kCopySign, "copy_sign", 2},
    {VectorOp::kLess, "less", 2},
    {VectorOp::kLessEqual, "less_equal", 2},
    {VectorOp::kEqual, "equal", 2},
    {VectorOp::kFloor, "floor", 1},
    {VectorOp::kCeil, "ceil", 1},
    {VectorOp::kRoundEven, "round_even", 1},
    {VectorOp::kRoundToBf16, "round_to_bf16", 1},
    {VectorOp::kRoundToF16, "round_to_f16", 1},
    {VectorOp::kIntAdd, "int_add", 2},
    {VectorOp::kIntSubtract, "int_subtract", 2},
    {VectorOp::kIntMinimum, "int_minimum", 2},
    {VectorOp::kIntMaximum, "int_maximum", 2},
    {VectorOp::kIntLess, "int_less", 2},
    {VectorOp::kUintLess, "uint_less", 2},
    {VectorOp::kIntEqual, "int_equal", 2},
    {VectorOp::kAnd, "and", 2},
    {VectorOp::kOr, "or", 2},
    {VectorOp::kXor, "xor", 2},
    {VectorOp::kNot, "not", 1},
    {VectorOp::kShiftLeft, "shift_left", 2},
    {VectorOp::kShiftRight, "shift_right", 2},
    {VectorOp::kShiftRightSigned, "shift_right_signed", 2},
    {VectorOp::kLeadingZeros, "leading_zeros", 1},
    {VectorOp::kSelect, "select", 3},
    {VectorOp::kIntToFloat, "int_to_float", 1},
    {VectorOp::kUintToFloat, "uint_to_float", 1},
    {VectorOp::kFloatToInt, "float_to_int", 1},
    {VectorOp::kFloatToUint, "float_to_uint", 1},
};
static_assert(ListsAllInOrder(kOps, kVectorOpCount));

constexpr OpRow<VectorFunction> kFunctions[] = {
    {VectorFunction::kExp, "exp", 1},
    {VectorFunction::kExpMinusOne, "exp_minus_one", 1},
    {VectorFunction::kLog, "log", 1},
    {VectorFunction::kLogPlusOne, "log_plus_one", 1},
    {VectorFunction::kLogistic, "logistic", 1},
    {VectorFunction::kReciprocal, "reciprocal", 1},
    {VectorFunction::kSqrt, "sqrt", 1},
    {VectorFunction::kRsqrt, "rsqrt", 1},
    {VectorFunction::kCbrt, "cbrt", 1},
    {VectorFunction::kErf, "erf", 1},
    {VectorFunction::kSin, "sin", 1},
    {VectorFunction::kCos, "cos", 1},
    {VectorFunction::kTan, "tan", 1},
    {VectorFunction::kAsin, "asin", 1},
    {VectorFunction::kAcos, "acos", 1},
    {VectorFunction::kSinh, "sinh", 1},
    {VectorFunction::kCosh, "cosh", 1},
    {VectorFunction::kTanh, "tanh", 1},
    {VectorFunction::kAsinh, "asinh", 1},
    {VectorFunction::kAcosh, "acosh", 1},
    {VectorFunction::kAtanh, "atanh", 1},
    {VectorFunction::kF16ToBits, "f16_to_bits", 1},
    {VectorFunction::kBitsToF16, "bits_to_f16", 1},
    {VectorFunction::kDivide, "divide", 2},
    {VectorFunction::kRemainder, "remainder", 2},
    {VectorFunction::kPower, "power", 2},
    {VectorFunction::kAtan2, "atan2", 2},
    {VectorFunction::kIntMultiply, "int_multiply", 2},
    {VectorFunction::kUintMultiplyHigh, "uint_multiply_high", 2},
    {VectorFunction::kIntDivide, "int_divide", 2},
    {VectorFunction::kIntRemainder, "int_remainder", 2},
    {VectorFunction::kUintDivide, "uint_divide", 2},
    {VectorFunction::kUintRemainder, "uint_remainder", 2},
};
static_assert(ListsAllInOrder(kFunctions, kVectorFunctionCount));

}  // namespace

absl::string_view Name(VectorOp op) { return kOps[static_cast<int>(op)].name; }

int Arity(VectorOp op) { return kOps[static_cast<int>(op)].arity; }

absl::string_view Name(VectorFunction function) {
  return kFunctions[static_cast<int>(function)].name;
}

int Arity(VectorFunction function) { return kFunctions[static_cast<int>(function)].arity; }

}  // namespace tilewright::tensix
