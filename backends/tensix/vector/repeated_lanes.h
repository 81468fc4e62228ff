#ifndef TILEWRIGHT_BACKENDS_TENSIX_VECTOR_REPEATED_LANES_H_
#define TILEWRIGHT_BACKENDS_TENSIX_VECTOR_REPEATED_LANES_H_

#include <optional>

#include "backends/tensix/kernel/vector_routine.h"

namespace tilewright::tensix::lanes {

// The sides along which every tile in DST repeats its values, as a statistic of each row does.
struct Repetition {
  bool down_rows = false;
  bool across_columns = false;
};

// Straight code that computes only the passes that differ, and stores each result in all the
// passes that repeat it. There is none for a routine that looks at the positions of its lanes.
std::optional<VectorRoutine> WithoutRepeatedPasses(const VectorRoutine& routine,
                                                   Repetition repetition);

}  // namespace tilewright::tensix::lanes

#endif  // TILEWRIGHT_BACKENDS_TENSIX_VECTOR_REPEATED_LANES_H_
