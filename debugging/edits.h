#ifndef TILEWRIGHT_DEBUGGING_EDITS_H_
#define TILEWRIGHT_DEBUGGING_EDITS_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "debugging/test_case.h"

// The ways in which the reducer makes a case smaller. Each says whether it changed anything, and
// may leave the module invalid, or in need of Tidy().

namespace tilewright::edits {

// The entry's instructions, but for its parameters, a tuple of its results, and scalar constants,
// since a reduction's initial value must stay its identity.
std::vector<Instruction*> Operations(const Module& module);

// Takes operations out of the entry. What they gave becomes a parameter with the same value, and
// what only they used becomes a result. Without `keeps_values`, the arguments are dropped.
bool CutOut(TestCase& test, absl::Span<Instruction* const> operations, bool keeps_values);
bool DropResult(TestCase& test, int64_t number);
// Replaces an instruction by its operand, if that has its shape.
bool Bypass(Instruction& instruction, int64_t operand);
// Replaces a call, a fusion, a loop or a conditional by one run of this callee.
bool Open(Instruction& instruction, int64_t callee);
bool ReplaceByOnes(Instruction& instruction);
// Shrinks every dimension of size `from`, or with `multiples`, every one that `from` divides.
bool Shrink(TestCase& test, int64_t from, int64_t to, bool multiples);
bool DropLayouts(TestCase& test);

// Removes what is unused, parameters too, and brings the module's header up to date.
void Tidy(TestCase& test);

}  // namespace tilewright::edits

#endif  // TILEWRIGHT_DEBUGGING_EDITS_H_
