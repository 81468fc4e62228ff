#ifndef TILEWRIGHT_HLO_BUILDER_H_
#define TILEWRIGHT_HLO_BUILDER_H_

#include <cstdint>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "hlo/computation.h"

namespace tilewright {

// Adds instructions to a computation and infers their shapes, with row-major layouts. The first
// error is kept in status(), and the call that met it returns a placeholder, so that a long formula
// needs one check. An operation that would change nothing (a reshape to the same sizes, a convert
// to the same type, a whole slice) returns its operand.
class Builder {
 public:
  explicit Builder(Computation& computation) : computation_(computation) {}
  // Builds beside `origin`; what it makes inherits that instruction's place and metadata.
  explicit Builder(const Instruction& origin) : computation_(origin.parent()), origin_(&origin) {}

  const absl::Status& status() const { return status_; }
  Computation& computation() const { return computation_; }

  // Any instruction. `spec.shape` is needed only where InferShape() needs it.
  Instruction& Add(InstructionSpec spec);

  Instruction& Parameter(int64_t number, const Shape& shape, absl::string_view name = "");
  Instruction& Constant(Literal value);
  // `value` in every element of `shape`.
  Instruction& Full(const Shape& shape, double value);
  Instruction& FullInteger(const Shape& shape, int64_t value);
  Instruction& Iota(const Shape& shape, int64_t dimension);

  Instruction& Unary(Opcode opcode, Instruction& x);
  Instruction& Binary(Opcode opcode, Instruction& a, Instruction& b);
  Instruction& Compare(Comparison::Direction direction, Instruction& a, Instruction& b);
  Instruction& Select(Instruction& condition, Instruction& on_true, Instruction& on_false);
  Instruction& Convert(Instruction& x, ElementType type);
  Instruction& BitcastConvert(Instruction& x, ElementType type);

  Instruction& Broadcast(Instruction& x, DimSpan sizes, DimSpan dimensions);
  Instruction& Reshape(Instruction& x, DimSpan sizes);
  Instruction& Transpose(Instruction& x, DimSpan permutation);
  Instruction& Reverse(Instruction& x, DimSpan dimensions);
  Instruction& Slice(Instruction& x, SliceBounds bounds);
  Instruction& SliceInDim(Instruction& x, int64_t dimension, int64_t start, int64_t limit);
  Instruction& Pad(Instruction& x, Instruction& value, Padding padding);
  Instruction& Concatenate(absl::Span<Instruction* const> parts, int64_t dimension);

  Instruction& Dot(Instruction& lhs, Instruction& rhs, DotDimensions dimensions, ElementType type);
  // Reduces with a new computation that applies the binary `combiner`.
  Instruction& Reduce(Instruction& x, Instruction& initial, DimSpan dimensions, Opcode combiner);

  Instruction& Tuple(absl::Span<Instruction* const> elements);
  Instruction& GetTupleElement(Instruction& tuple, int64_t index);
  // Copies the body of `callee` here, and returns what stands for its root.
  Instruction& Inline(const Computation& callee, absl::Span<Instruction* const> arguments);

 private:
  Instruction& Placeholder(const InstructionSpec& spec, const absl::Status& error);

  Computation& computation_;
  const Instruction* origin_ = nullptr;
  absl::Status status_;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_BUILDER_H_
