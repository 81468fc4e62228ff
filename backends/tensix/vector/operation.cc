#include "backends/tensix/vector/operation.h"

#include <iterator>

namespace tilewright::tensix {

const char* Name(VectorOp op) {
  // clang-format off
  constexpr const char* kNames[] = {
      "none", "add", "subtract", "multiply", "multiply_add", "minimum", "maximum", "negate", "abs",
      "copy_sign", "less", "less_equal", "equal", "floor", "ceil", "round_even", "round_to_bf16",
      "round_to_f16", "int_add", "int_subtract", "int_minimum", "int_maximum", "int_less",
      "uint_less", "int_equal", "and", "or", "xor", "not", "shift_left", "shift_right",
      "shift_right_signed", "leading_zeros", "select", "int_to_float", "uint_to_float",
      "float_to_int", "float_to_uint"};
  // clang-format on
  static_assert(std::size(kNames) == static_cast<size_t>(VectorOp::kFloatToUint) + 1);
  return kNames[static_cast<int>(op)];
}

const char* Name(VectorFunction function) {
  // clang-format off
  constexpr const char* kNames[] = {
      "exp", "exp2", "exp_minus_one", "log", "log2", "log_plus_one", "logistic", "reciprocal",
      "sqrt", "rsqrt", "cbrt", "erf", "erfc", "gelu", "exact_gelu", "sin", "cos", "tan", "asin",
      "acos", "atan",
      "sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "f16_to_bits", "bits_to_f16", "divide",
      "remainder", "power", "atan2", "int_multiply", "uint_multiply_high", "int_divide",
      "int_remainder", "uint_divide", "uint_remainder", "divide_by_reciprocal"};
  // clang-format on
  static_assert(std::size(kNames) == static_cast<size_t>(VectorFunction::kDivideByReciprocal) + 1);
  return kNames[static_cast<int>(function)];
}

}  // namespace tilewright::tensix
