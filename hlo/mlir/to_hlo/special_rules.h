#ifndef TILEWRIGHT_HLO_MLIR_TO_HLO_SPECIAL_RULES_H_
#define TILEWRIGHT_HLO_MLIR_TO_HLO_SPECIAL_RULES_H_

#include "hlo/mlir/to_hlo/conversion.h"

// The rules of the ops that are more than one instruction of the same meaning. The table in
// rules.cc has checked how many operands, results and regions the op has.

namespace tilewright::mlir::rule {

// arrays.cc
Converted Constant(Conversion& c);
Converted BroadcastInDim(Conversion& c);
Converted Broadcast(Conversion& c);
Converted Dot(Conversion& c);
Converted Sort(Conversion& c);
Converted Reduce(Conversion& c);
Converted Rng(Conversion& c);
Converted Identity(Conversion& c);
// `dynamic_pad` and the like, where constants give the sizes.
Converted WithConstantSizes(Conversion& c);

// control_flow.cc
Converted Call(Conversion& c);
Converted Composite(Conversion& c);
Converted While(Conversion& c);
Converted Conditional(Conversion& c);
Converted Barrier(Conversion& c);

// custom_calls.cc
Converted CustomCall(Conversion& c);

// communication.cc
Converted AllToAll(Conversion& c);
Converted Send(Conversion& c);
Converted Receive(Conversion& c);
Converted Infeed(Conversion& c);
Converted Outfeed(Conversion& c);
Converted ShardingConstraint(Conversion& c);
Converted ShardingGroup(Conversion& c);
Converted ManualComputation(Conversion& c);

}  // namespace tilewright::mlir::rule

#endif  // TILEWRIGHT_HLO_MLIR_TO_HLO_SPECIAL_RULES_H_
