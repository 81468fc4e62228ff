#ifndef TILEWRIGHT_BACKENDS_TENSIX_PROGRAM_WEIGHTS_H_
#define TILEWRIGHT_BACKENDS_TENSIX_PROGRAM_WEIGHTS_H_

#include <cstdint>
#include <vector>

#include "backends/tensix/program/device_program.h"

// Which arguments and constants are weights. docs/numerics.md states the rules.

namespace tilewright::tensix {

struct Weight {
  int tensor = 0;
  const Instruction* source = nullptr;       // Its parameter or constant.
  std::vector<const Instruction*> products;  // All that it feeds.
  bool is_guess = false;                     // It could as well be an input.
  bool is_gathered = false;                  // It is a table too, as a tied embedding is.
};

std::vector<Weight> FindWeights(const DeviceProgram& program);

// For each of the program's arguments.
std::vector<const Instruction*> ParametersOfArguments(const DeviceProgram& program);

// Whether its name or its op_name has a word such as "cache" or "past".
bool IsNamedAsKvCache(const Instruction& source);

// Whether a kernel has two products with a softmax between them.
bool IsAttention(const Computation& body);

// Whether the instruction hands on the elements of its operand number `position` as they are.
bool Forwards(const Instruction& instruction, int64_t position);

// What a kernel's body writes to its output of that number.
const Instruction& ResultOf(const Computation& body, size_t number);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_PROGRAM_WEIGHTS_H_
