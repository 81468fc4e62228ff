#ifndef TILEWRIGHT_HLO_LIMITS_H_
#define TILEWRIGHT_HLO_LIMITS_H_

#include <cstdint>

// Bounds that lie far above real use. Within them no arithmetic on sizes overflows, and recursion
// on shapes and on calls cannot exhaust a stack.

namespace tilewright {

// Of tuples in a shape, and of instructions and computations written inside an instruction.
inline constexpr int kMaxNesting = 64;
inline constexpr int kMaxCallDepth = 256;
// Of a value's size in bytes, and of a padding, a stride or a dilated extent.
inline constexpr int64_t kMaxSize = int64_t{1} << 60;

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_LIMITS_H_
