#ifndef TILEWRIGHT_PASSES_CONTROL_FLOW_COUNTER_H_
#define TILEWRIGHT_PASSES_CONTROL_FLOW_COUNTER_H_

#include <cstdint>
#include <optional>

#include "hlo/computation.h"

namespace tilewright {

// The element of a loop's state that steps from one constant towards another, and alone ends it.
struct Counter {
  int64_t element = 0;
  int64_t first = 0;
  int64_t step = 1;
  int64_t trips = 0;
};

// It is found before and after fusion.
std::optional<Counter> CounterOf(const Instruction& loop);

}  // namespace tilewright

#endif  // TILEWRIGHT_PASSES_CONTROL_FLOW_COUNTER_H_
