#ifndef TILEWRIGHT_PASSES_RULES_QUERIES_H_
#define TILEWRIGHT_PASSES_RULES_QUERIES_H_

#include <optional>

#include "hlo/builder.h"
#include "hlo/instruction.h"

// Questions that rules and passes ask about instructions, and builders that several share.

namespace tilewright::rules {

// Null unless `instruction` is a constant whose value is known.
const Literal* ConstantOf(const Instruction& instruction);
// Whether an array has elements, and all of them have the same bits.
bool IsUniform(const Literal& literal);
// An array's first element.
Literal FirstElement(const Literal& literal);

// A splat has one known value in every element. This is a literal whose first element is that
// value.
const Literal* SplatOf(const Instruction& instruction);
bool IsSplat(const Instruction& instruction);
// The value of a splat that is not complex.
std::optional<double> SplatNumber(const Instruction& instruction);
// Whether both are one instruction, or splats of the same bits.
bool SameElements(const Instruction& a, const Instruction& b);
// `splat` in another size.
Instruction& Resplat(Builder& builder, const Instruction& splat, DimSpan sizes);

// Splats of the ends of a type's range: -inf and inf for floats, false and true for pred.
bool IsLowest(const Instruction& instruction);
bool IsHighest(const Instruction& instruction);
// Whether `value` is a splat that the binary `combiner` leaves no trace of, the sign of zero aside.
bool IsIdentityOf(Opcode combiner, const Instruction& value);
// The opcode of a reducer that applies one commutative operation to its two parameters.
std::optional<Opcode> CombinerOf(const Computation& reducer);

// Whether `instruction` is arithmetic or data movement on arrays that depends on nothing but its
// operands' values and always ends, so that it may be computed at any time, or at compile time.
bool IsSelfContained(const Instruction& instruction);
// Whether a reducer or the like holds only such instructions and tuples, and calls nothing.
bool IsStraightLine(const Computation& computation);

bool HasOneUser(const Instruction& instruction);
// Elementwise, and not a copy, which is there for its layout.
bool IsPointwise(const Instruction& instruction);
// The pointwise `operation` on other operands, whose dimensions are `sizes`.
Instruction& Reapply(Builder& builder, const Instruction& operation, Operands operands,
                     DimSpan sizes);

// The dimensions of a dot's operand that are neither of these.
Dims FreeDims(const Instruction& operand, const Dims& batch, const Dims& contracting);
// The dimensions whose size is not 1.
Dims NonUnitDims(DimSpan sizes);
// Whether `instruction` is a reshape that only adds or drops dimensions of size 1.
bool IsUnitReshape(const Instruction& instruction);
// The dimensions of its operand that a unit reshape turns into `dims`, but for those of size 1.
Dims DimsBeforeReshape(const Instruction& reshape, DimSpan dims);
// Whether `permutation` reorders no two dimensions of `sizes` that are larger than 1.
bool MovesOnlyUnitDims(DimSpan sizes, DimSpan permutation);

}  // namespace tilewright::rules

#endif  // TILEWRIGHT_PASSES_RULES_QUERIES_H_
