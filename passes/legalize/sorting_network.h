#ifndef TILEWRIGHT_PASSES_LEGALIZE_SORTING_NETWORK_H_
#define TILEWRIGHT_PASSES_LEGALIZE_SORTING_NETWORK_H_

#include <bit>

#include "absl/functional/function_ref.h"
#include "passes/legalize/expansions.h"

namespace tilewright::legalize {

inline int Log2Ceiling(int64_t count) { return std::bit_width(static_cast<uint64_t>(count - 1)); }

// Given the arrays of the later elements of pairs and those of the earlier ones, whether the two
// must change places.
using IsOutOfOrder = absl::FunctionRef<Instruction&(const Values& later, const Values& earlier)>;

// Sorts the rows of the matrices together, by a bitonic network. A null one, which may not be the
// first, stands for the positions along the rows. The first is filled up with `padding`. If the
// order `is_antisymmetric`, it says the opposite of a pair that is given swapped.
Values SortedByNetwork(Builder& b, Values matrices, int64_t padding, IsOutOfOrder is_out_of_order,
                       bool is_antisymmetric);

}  // namespace tilewright::legalize

#endif  // TILEWRIGHT_PASSES_LEGALIZE_SORTING_NETWORK_H_
