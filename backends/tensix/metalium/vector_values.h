#ifndef TILEWRIGHT_BACKENDS_TENSIX_METALIUM_VECTOR_VALUES_H_
#define TILEWRIGHT_BACKENDS_TENSIX_METALIUM_VECTOR_VALUES_H_

#include <cstdint>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "backends/tensix/kernel/vector_routine.h"

// A routine as values, since SFPI assigns the registers itself.

namespace tilewright::tensix::metalium {

struct VectorValue {
  enum class Home : uint8_t {
    kBuiltIn,      // 0.0 or 1.0.
    kKept,         // In a constant register.
    kAheadOfLoop,  // In a general one, through all the passes.
    kInLoop,
    kWhereUsed,  // A constant, a scalar or a load, which is done again for each use.
  };

  VectorInstruction instruction;
  absl::InlinedVector<int, 3> operands = {};  // Earlier values.
  Home home = Home::kInLoop;
};

// In the order of their instructions, stores included. SFPI cannot spill, and an operation of
// several instructions needs registers of its own. So where those would run out, values that are
// cheap to make again give theirs up, and then others wait in DST.
absl::StatusOr<std::vector<VectorValue>> FitToRegisters(const VectorRoutine& routine,
                                                        bool wide_dst);

// Whether it is a shift whose amount goes into the instruction, and is no operand.
bool ShiftsByImmediate(const VectorValue& value);

}  // namespace tilewright::tensix::metalium

#endif  // TILEWRIGHT_BACKENDS_TENSIX_METALIUM_VECTOR_VALUES_H_
