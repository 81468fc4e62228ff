#ifndef TILEWRIGHT_HLO_INSTRUCTION_RARE_H_
#define TILEWRIGHT_HLO_INSTRUCTION_RARE_H_

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "hlo/instruction.h"

namespace tilewright {

// What few instructions need, kept apart so that the rest stay small.
struct Instruction::Rare {
  std::vector<Instruction*> control_predecessors;
  std::vector<Instruction*> control_successors;
  // Each user's place in users(). Empty while they are few enough to search.
  absl::flat_hash_map<const Instruction*, int32_t> user_places;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_INSTRUCTION_RARE_H_
