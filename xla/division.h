#ifndef TILEWRIGHT_XLA_DIVISION_H_
#define TILEWRIGHT_XLA_DIVISION_H_

#include <cstdint>

namespace tilewright {

// Rounds down; `divisor` is positive.
constexpr int64_t FloorDivide(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}
constexpr int64_t CeilDivide(int64_t value, int64_t divisor) {
  return FloorDivide(value + divisor - 1, divisor);
}
constexpr int64_t RoundUp(int64_t value, int64_t multiple) {
  return CeilDivide(value, multiple) * multiple;
}

}  // namespace tilewright

#endif  // TILEWRIGHT_XLA_DIVISION_H_
