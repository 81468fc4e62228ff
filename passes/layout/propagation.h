#ifndef TILEWRIGHT_PASSES_LAYOUT_PROPAGATION_H_
#define TILEWRIGHT_PASSES_LAYOUT_PROPAGATION_H_

#include <optional>

#include "hlo/index/tiling.h"
#include "hlo/instruction.h"

namespace tilewright::layout {

// Whether an instruction runs best with this operand laid out to match its result.
bool TiesLayouts(const Instruction& instruction, int64_t operand);

// The matching layout, if there is one: of the result given the operand's, or the reverse. For a
// transpose or a reshape it is the one in which no element moves.
enum class Toward : bool { kOperand, kResult };
std::optional<Tiling> Across(const Instruction& instruction, const Tiling& known, Toward toward);

// Whether two layouts differ only in where they put dimensions of size 1.
bool Equivalent(const Tiling& a, const Tiling& b, DimSpan sizes);

// The same order with no tiles.
inline Tiling OrderOf(const Tiling& tiling) { return {tiling.order}; }

}  // namespace tilewright::layout

#endif  // TILEWRIGHT_PASSES_LAYOUT_PROPAGATION_H_
