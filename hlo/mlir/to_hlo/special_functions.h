#ifndef TILEWRIGHT_HLO_MLIR_TO_HLO_SPECIAL_FUNCTIONS_H_
#define TILEWRIGHT_HLO_MLIR_TO_HLO_SPECIAL_FUNCTIONS_H_

#include "hlo/builder.h"

// The functions of CHLO for which HLO has no instruction, as formulas that are accurate for their
// operands' type. The operands have one shape, and are floats except where said.

namespace tilewright::mlir {

Instruction& Erfc(Builder& b, const Operands& x);
Instruction& ErfInv(Builder& b, const Operands& x);
Instruction& Lgamma(Builder& b, const Operands& x);
Instruction& Digamma(Builder& b, const Operands& x);
Instruction& BesselI1e(Builder& b, const Operands& x);
// Hurwitz's, of (x, q).
Instruction& Zeta(Builder& b, const Operands& x_and_q);
// Of (n, x).
Instruction& Polygamma(Builder& b, const Operands& n_and_x);
Instruction& NextAfter(Builder& b, const Operands& x_and_goal);
// These two take any array.
Instruction& Square(Builder& b, const Operands& x);
Instruction& Conjugate(Builder& b, const Operands& x);

}  // namespace tilewright::mlir

#endif  // TILEWRIGHT_HLO_MLIR_TO_HLO_SPECIAL_FUNCTIONS_H_
