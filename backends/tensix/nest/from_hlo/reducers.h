#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_FROM_HLO_REDUCERS_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_FROM_HLO_REDUCERS_H_

#include <optional>

#include "absl/functional/function_ref.h"
#include "backends/tensix/nest/from_hlo/arithmetic.h"
#include "hlo/computation.h"

// The computations on scalars that a reduce or a scatter calls, as nodes.

namespace tilewright::tensix {

// Whether ApplyToLanes() takes this reducer or combiner.
bool IsLaneComputation(const Computation& computation);
WordsList ApplyToLanes(Graph& graph, const Computation& computation, const WordsList& arguments);

// The opcode of a reducer that only combines its two parameters.
std::optional<Opcode> PlainReducer(const Computation& reducer);
// A value that changes no reduction which starts from `initial`, if one is known.
std::optional<Words> Neutral(Graph& graph, Opcode combiner, ElementType type, Words initial);

// The state that `step` leaves, once it has run for each value of the `bound` variables in turn.
WordsList ReduceInOrder(Graph& graph, const WordsList& initial, VarSet bound,
                        absl::FunctionRef<WordsList(WordsList)> step);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_FROM_HLO_REDUCERS_H_
