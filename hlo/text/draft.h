#ifndef TILEWRIGHT_HLO_TEXT_DRAFT_H_
#define TILEWRIGHT_HLO_TEXT_DRAFT_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "hlo/annotations.h"
#include "hlo/module.h"
#include "hlo/text/scanner.h"

// The steps of reading an instruction that need to know no names.

namespace tilewright {

// An instruction that is being read.
struct Draft {
  InstructionSpec spec;
  size_t opcode_offset = 0;
  bool has_shape = false;
  // `negate-start` is an async-start around a negate, whose attributes `spec` then gathers.
  bool is_async_start = false;
  std::string async_thread;
  std::optional<Annotations> annotations;
  std::vector<Instruction*> control_predecessors;
};

// Also sets the attributes to the opcode's defaults.
void ParseOpcode(Scanner& in, Draft& draft);

// Both of these copy shapes that the text does not spell out, so a short text could ask for vast
// ones. `budget` is how many parts all such shapes may still have.

// Moves the operation into a computation of its own, which the draft then calls.
void WrapInAsyncStart(Scanner& in, Module& module, Draft& draft, int64_t& budget);
void InferResultShape(Scanner& in, Draft& draft, int64_t& budget);

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_TEXT_DRAFT_H_
