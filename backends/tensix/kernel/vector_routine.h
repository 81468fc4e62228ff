#ifndef TILEWRIGHT_BACKENDS_TENSIX_KERNEL_VECTOR_ROUTINE_H_
#define TILEWRIGHT_BACKENDS_TENSIX_KERNEL_VECTOR_ROUTINE_H_

#include <array>
#include <cstdint>
#include <vector>

#include "absl/strings/string_view.h"

// What the vector unit runs: routines of our own, and the vendor library's accurate functions.

namespace tilewright::tensix {

// Each is one instruction of the vector unit or a short fixed sequence of them, on 32-bit lanes.
// Operands are a, b, c. Comparisons give the integers 1 and 0.
enum class VectorOp : uint8_t {
  kLoad,        // DST slot `immediate`.
  kStore,       // a, to DST slot `immediate`.
  kConstant,    // The bits `immediate`.
  kScalar,      // The call's scalar argument number `immediate`.
  kLaneRow,     // The element's row in its tile, 0 to 31.
  kLaneColumn,  // Its column.
  // f32.
  kAdd,
  kSubtract,
  kMultiply,
  kMultiplyAdd,  // a * b + c, rounded once.
  kMinimum,      // NaN if either is, and -0 is below +0.
  kMaximum,
  kNegate,
  kAbs,
  kCopySign,  // a with the sign of b.
  kLess,
  kLessEqual,
  kEqual,
  kFloor,
  kCeil,
  kRoundEven,
  kRoundToBf16,  // The nearest such value, as an f32.
  kRoundToF16,
  // Integers, which wrap. Shifts use the low five bits of b.
  kIntAdd,
  kIntSubtract,
  kIntMinimum,  // Signed.
  kIntMaximum,
  kIntLess,
  kUintLess,
  kIntEqual,
  kAnd,
  kOr,
  kXor,
  kNot,
  kShiftLeft,
  kShiftRight,
  kShiftRightSigned,
  kLeadingZeros,
  kSelect,  // b where a is not 0, else c.
  kIntToFloat,
  kUintToFloat,
  kFloatToInt,  // Toward zero and saturating; NaN gives 0.
  kFloatToUint,
};

inline constexpr int kVectorOpCount = static_cast<int>(VectorOp::kFloatToUint) + 1;

absl::string_view Name(VectorOp op);
int Arity(VectorOp op);
constexpr bool IsShift(VectorOp op) {
  return op >= VectorOp::kShiftLeft && op <= VectorOp::kShiftRightSigned;
}

// Registers 0 to 7 are general. The next three can be written only by a routine's setup, and the
// last two always hold 0.0 and 1.0.
inline constexpr int kGeneralVectorRegisters = 8;
inline constexpr int kConstantVectorRegisters = 3;
inline constexpr uint8_t kZeroRegister = 11;
inline constexpr uint8_t kOneRegister = 12;
inline constexpr int kVectorRegisters = 13;

struct VectorInstruction {
  VectorOp op = VectorOp::kConstant;
  uint8_t result = 0;  // May also be an operand.
  std::array<uint8_t, 3> operands = {};
  uint32_t immediate = 0;
  bool operator==(const VectorInstruction&) const = default;
};

// Straight-line code, applied to every element of some DST slots. Registers do not outlive a call.
struct VectorRoutine {
  std::vector<VectorInstruction> setup;  // Once a call: kConstant and kScalar only.
  std::vector<VectorInstruction> body;   // Once for each of a tile's 32 passes.
  bool operator==(const VectorRoutine&) const = default;
};

// Accurate to about one unit in the last place of f32, and IEEE in their special values.
enum class VectorFunction : uint8_t {
  // Of one slot.
  kExp,
  kExpMinusOne,
  kLog,
  kLogPlusOne,
  kLogistic,
  kReciprocal,  // Correctly rounded, as are kSqrt and kDivide.
  kSqrt,
  kRsqrt,
  kCbrt,
  kErf,
  kSin,
  kCos,
  kTan,
  kAsin,
  kAcos,
  kSinh,
  kCosh,
  kTanh,
  kAsinh,
  kAcosh,
  kAtanh,
  kF16ToBits,  // An f32 that holds an f16 value, to the f16's 16 bits.
  kBitsToF16,
  // Of two.
  kDivide,
  kRemainder,  // As fmod.
  kPower,
  kAtan2,
  kIntMultiply,
  kUintMultiplyHigh,
  kIntDivide,  // As HLO: x / 0 is all ones, x % 0 is x, and INT_MIN / -1 is INT_MIN.
  kIntRemainder,
  kUintDivide,
  kUintRemainder,
};

inline constexpr int kVectorFunctionCount = static_cast<int>(VectorFunction::kUintRemainder) + 1;

absl::string_view Name(VectorFunction function);
int Arity(VectorFunction function);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_KERNEL_VECTOR_ROUTINE_H_
