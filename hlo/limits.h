#ifndef TILEWRIGHT_HLO_LIMITS_H_
#define TILEWRIGHT_HLO_LIMITS_H_

#include <cstdint>

#include "xla/limit_table.h"

// Bounds that hold for every verified module, whatever the options say.

namespace tilewright {

// Passes add a few levels to those of the input: a fusion, and the reducers in it.
inline constexpr int64_t kMaxCallDepth = kCeilings.call_depth + 8;
// Of a value's size in bytes, and of a padding, a stride or a dilated extent.
inline constexpr int64_t kMaxSize = int64_t{1} << 60;

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_LIMITS_H_
