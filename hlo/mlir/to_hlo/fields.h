#ifndef TILEWRIGHT_HLO_MLIR_TO_HLO_FIELDS_H_
#define TILEWRIGHT_HLO_MLIR_TO_HLO_FIELDS_H_

#include "hlo/instruction.h"
#include "hlo/mlir/to_hlo/attribute_reader.h"

namespace tilewright::mlir {

// The attributes of an instruction with that opcode and those operands, from an op's. Each field of
// the opcode's Syntax comes from the attribute that StableHLO has for it.
Attributes AttributesFor(Opcode opcode, const Operands& operands, AttributeReader& op);

}  // namespace tilewright::mlir

#endif  // TILEWRIGHT_HLO_MLIR_TO_HLO_FIELDS_H_
