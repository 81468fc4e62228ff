#include "backends/tensix/vector/repeated_lanes.h"

#include <algorithm>

namespace tilewright::tensix::lanes {
namespace {

// The bits of a pass's number that choose its columns. The others choose its rows.
constexpr int kColumnBits = kPassOfOddColumns | kPassOfRightFace;

bool NeedsItsPosition(const VectorInstruction& x) {
  return x.opcode == VectorOpcode::kLoadFirstRow || x.opcode == VectorOpcode::kLoadFirstColumn ||
         (x.Reads() >> kLaneRegister & 1) != 0;
}

// An earlier store to the same place only spills a register.
bool IsLastStore(const std::vector<VectorInstruction>& body, size_t position) {
  const auto stores_there = [&](const VectorInstruction& x) {
    return IsStore(x.opcode) && x.immediate == body[position].immediate;
  };
  return stores_there(body[position]) &&
         std::none_of(body.begin() + static_cast<std::ptrdiff_t>(position) + 1, body.end(),
                      stores_there);
}

}  // namespace

std::optional<VectorRoutine> WithoutRepeatedPasses(const VectorRoutine& routine,
                                                   Repetition repetition) {
  if (std::ranges::any_of(routine.body, NeedsItsPosition)) return std::nullopt;
  const int repeating_bits =
      (repetition.across_columns ? kColumnBits : 0) | (repetition.down_rows ? ~kColumnBits : 0);
  VectorRoutine straight{.setup = routine.setup, .body = {}, .iterations = 1};
  const auto append = [&](VectorInstruction instruction, int pass) {
    if (ReachesDst(instruction.opcode)) instruction.immediate += pass;
    straight.body.push_back(instruction);
  };
  for (int pass = 0; pass < routine.iterations; ++pass) {
    if ((pass & repeating_bits) != 0) continue;
    for (size_t i = 0; i < routine.body.size(); ++i) {
      append(routine.body[i], pass);
      if (!IsLastStore(routine.body, i)) continue;
      for (int twin = pass + 1; twin < routine.iterations; ++twin) {
        if ((twin & ~repeating_bits) == pass) append(routine.body[i], twin);
      }
    }
  }
  return straight;
}

}  // namespace tilewright::tensix::lanes
