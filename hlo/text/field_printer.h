#ifndef TILEWRIGHT_HLO_TEXT_FIELD_PRINTER_H_
#define TILEWRIGHT_HLO_TEXT_FIELD_PRINTER_H_

#include <string>

#include "hlo/instruction.h"

namespace tilewright {

// Appends ", key=value" for each attribute that the instruction's opcode gives it, callees aside.
void AppendFields(const Instruction& instruction, std::string& out);

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_TEXT_FIELD_PRINTER_H_
