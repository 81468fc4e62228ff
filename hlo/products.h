#ifndef TILEWRIGHT_HLO_PRODUCTS_H_
#define TILEWRIGHT_HLO_PRODUCTS_H_

#include "hlo/instruction.h"

namespace tilewright {

inline bool IsProduct(const Instruction& instruction) {
  return instruction.opcode() == Opcode::kDot || instruction.opcode() == Opcode::kConvolution;
}

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_PRODUCTS_H_
