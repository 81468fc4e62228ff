#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_FROM_HLO_ARITHMETIC_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_FROM_HLO_ARITHMETIC_H_

#include <optional>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "backends/tensix/nest/graph.h"
#include "hlo/instruction.h"

// HLO's elementwise operations in terms of the vector unit's.

namespace tilewright::tensix {

// An HLO element in lanes. Floats are f32s, narrow integers are extended to 32 bits by their sign,
// a pred is 0 or 1, and only 64-bit integers have a high word.
struct Words {
  NodeId low = kNoNode;
  NodeId high = kNoNode;
};

// One entry, or one for each element of a tuple.
using WordsList = absl::InlinedVector<Words, 1>;

inline bool IsWide(ElementType type) { return IsInteger(type) && BitWidth(type) == 64; }

// A float of a byte or less stays as its bits. Kernels can only move it, and convert from it.
inline bool IsTinyFloat(ElementType type) { return IsFloat(type) && BitWidth(type) <= 8; }

// Whether Elementwise() takes this instruction, given that the chip holds its types.
bool HasVectorForm(const Instruction& instruction);
Words Elementwise(Graph& graph, const Instruction& instruction, absl::Span<const Words> operands);

Words Binary(Graph& graph, Opcode opcode, ElementType type, Words a, Words b);
Words Convert(Graph& graph, Words x, ElementType from, ElementType to);
Words Select(Graph& graph, NodeId condition, Words on_true, Words on_false);
Words ScalarConstant(Graph& graph, const Literal& literal);
Words ZeroOf(Graph& graph, ElementType type);

// Brings an integer back into the range of its type, and rounds an f16. A bf16 keeps its extra
// bits.
NodeId Normalize(Graph& graph, NodeId x, ElementType type);
// Also drops those bits, for a use in which they would show.
NodeId Exactly(Graph& graph, NodeId x, ElementType type);

// The operation that does the binary `opcode` on lanes in any order, if there is one.
std::optional<VectorOp> CombinerFor(Opcode opcode, ElementType type);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_FROM_HLO_ARITHMETIC_H_
