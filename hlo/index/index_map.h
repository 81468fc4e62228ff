#ifndef TILEWRIGHT_HLO_INDEX_INDEX_MAP_H_
#define TILEWRIGHT_HLO_INDEX_INDEX_MAP_H_

#include <cstdint>
#include <vector>

#include "hlo/index/index_expr.h"
#include "hlo/instruction.h"

// Which element of an operand each element of a result comes from.

namespace tilewright {

// An operand's element, and when it is the one that is read.
struct GuardedIndex {
  Index index;
  std::vector<Constraint> constraints = {};
};

// Broadcast, reshape, transpose, copy, slice and reverse: they only renumber one operand.
bool IsIndexMap(Opcode opcode);

// For those, and for the data operands of pad and concatenate.
GuardedIndex OperandIndex(const Instruction& instruction, int64_t operand, const Index& result);

// Appends the input position, along one dimension of `size`, that tap `tap` of the window at output
// position `output` reads.
void AppendWindowPosition(const WindowDimension& window, int64_t size, const IndexExpr& output,
                          const IndexExpr& tap, GuardedIndex& input);

// The elements that meet in one product. `contracted` has an entry for each contracting dimension
// of a dot; for a convolution, one for each spatial dimension and then the input feature.
struct FactorIndices {
  GuardedIndex lhs;
  Index rhs;
};
Dims ContractedSizes(const Instruction& dot_or_convolution);
FactorIndices FactorsOf(const Instruction& dot_or_convolution, const Index& result,
                        const Index& contracted);

// The parts of a gather's or a scatter's addressing that do not depend on data. The operand's
// element is `offsets`, plus the start that each of `starts` reads from the indices.
struct IndirectIndex {
  struct Start {
    int64_t operand_dim = 0;
    Index in_indices;
    int64_t window = 1;
  };
  Index offsets;
  std::vector<Start> starts;
};
IndirectIndex GatherIndex(const Instruction& gather, const Index& result);
IndirectIndex ScatterIndex(const Instruction& scatter, const Index& update);

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_INDEX_INDEX_MAP_H_
