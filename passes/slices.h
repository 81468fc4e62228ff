#ifndef TILEWRIGHT_PASSES_SLICES_H_
#define TILEWRIGHT_PASSES_SLICES_H_

#include <cstdint>
#include <optional>

#include "hlo/instruction.h"

// A matrix unit that rounds each term to the largest of its neighbours loses nothing if all are
// small multiples of one unit. So an f32 factor is cut into fixed-point slices, and then written as
// their sum. A backend that recognizes such sums multiplies slice by slice.

namespace tilewright {

struct SliceWidths {
  int bits = 0;  // Of each slice, with its sign. At most 8, so that a bf16 holds it.
  int count = 0;
};

struct Slicing {
  SliceWidths left;
  SliceWidths right;
};

// What an instruction does for slicing. It is kept as a frontend attribute.
enum class SlicingRole : uint8_t {
  kMeasure,  // Works out a scale.
  kCut,      // Scales or cuts its first operand.
  kSum,      // Adds a slice to the larger ones, which are its first operand.
  kProduct,  // Multiplies one slice of integers by another.
};

std::optional<SlicingRole> SlicingRoleOf(const Instruction& instruction);
void SetSlicingRole(Instruction& instruction, std::optional<SlicingRole> role);

// Whether it brings a slice to the type of the sum that it feeds.
bool IsWidenedSlice(const Instruction& instruction);

}  // namespace tilewright

#endif  // TILEWRIGHT_PASSES_SLICES_H_
