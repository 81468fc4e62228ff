#ifndef TILEWRIGHT_PASSES_SPMD_LOCAL_OPERATION_H_
#define TILEWRIGHT_PASSES_SPMD_LOCAL_OPERATION_H_

#include <vector>

#include "passes/spmd/propagation.h"
#include "passes/spmd/shard_builder.h"

namespace tilewright::spmd {

// An instruction whose factors have been given axes.
struct AssignedOperation {
  const Instruction& instruction;
  const FactorRule& rule;
  const Assignment& assignment;
  std::vector<const Value*> arrays;  // As the rule's.
};

// Builds one device's part of it, from operands that are split as the assignment says. Returns a
// shard for each leaf of the result, which is no longer partial.
std::vector<Shard> BuildLocally(const AssignedOperation& operation, Operands operands,
                                ShardBuilder& builder);

}  // namespace tilewright::spmd

#endif  // TILEWRIGHT_PASSES_SPMD_LOCAL_OPERATION_H_
