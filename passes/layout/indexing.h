#ifndef TILEWRIGHT_PASSES_LAYOUT_INDEXING_H_
#define TILEWRIGHT_PASSES_LAYOUT_INDEXING_H_

#include <optional>

#include "hlo/instruction.h"

// The layouts that suit a table which a gather reads, or a scatter updates.

namespace tilewright::layout {

// Whether, with the table in this order, it moves single rows that are long enough to be worth
// keeping out of tiles. In tiles, each 16 elements of a row are a transfer of their own.
bool MovesWholeRows(const Instruction& indexing, DimSpan order);

// Whether it moves enough of the table to pay for laying that out anew.
bool MovesMuchOfItsTable(const Instruction& indexing);

// An order in which a gather takes runs of elements, if it takes single ones in this order.
std::optional<Dims> OrderWithRuns(const Instruction& gather, DimSpan order);

}  // namespace tilewright::layout

#endif  // TILEWRIGHT_PASSES_LAYOUT_INDEXING_H_
