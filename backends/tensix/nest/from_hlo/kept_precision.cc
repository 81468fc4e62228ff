#include "backends/tensix/nest/from_hlo/kept_precision.h"

#include <algorithm>

namespace tilewright::tensix {
namespace {

// Looks through conversions. `is_shared` tells whether a value before them had several users.
bool ReachesReduceShared(const Instruction& value, bool is_shared) {
  is_shared |= value.users().size() > 1;
  return std::ranges::any_of(value.users(), [&](const Instruction* user) {
    return user->opcode() == Opcode::kConvert ? ReachesReduceShared(*user, is_shared)
                                              : is_shared && user->opcode() == Opcode::kReduce;
  });
}

// It may stand for a quotient, which only its rounding makes exact.
bool IsScaledByConstant(const Instruction& value) {
  if (value.opcode() != Opcode::kMultiply) return false;
  return std::ranges::any_of(value.operands(), [](const Instruction* factor) {
    while (factor->opcode() == Opcode::kBroadcast) factor = &factor->operand(0);
    return factor->opcode() == Opcode::kConstant;
  });
}

}  // namespace

bool IsNarrowedOnlyToAdd(const Instruction& term) {
  return term.opcode() == Opcode::kConvert && term.type() == ElementType::kBf16 &&
         term.operand(0).type() == ElementType::kF32 && term.users().size() == 1 &&
         term.users()[0]->opcode() == Opcode::kAdd && !IsScaledByConstant(term.operand(0));
}

bool IsSharedWithReduce(const Instruction& value) { return ReachesReduceShared(value, false); }

Rounding RoundingOf(const Instruction& product) {
  const bool pays = std::ranges::any_of(product.users(), [](const Instruction* user) {
    return user->opcode() == Opcode::kConvert || user->opcode() == Opcode::kSelect ||
           user->opcode() == Opcode::kReduce;
  });
  return pays && product.type() == ElementType::kBf16 ? Rounding::kAllowed : Rounding::kNone;
}

}  // namespace tilewright::tensix
