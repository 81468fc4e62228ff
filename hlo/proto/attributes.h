#ifndef TILEWRIGHT_HLO_PROTO_ATTRIBUTES_H_
#define TILEWRIGHT_HLO_PROTO_ATTRIBUTES_H_

#include "absl/status/status.h"
#include "hlo/instruction.h"
#include "hlo/proto/hlo.pb.h"

namespace tilewright {

void WriteAttributes(const Instruction& instruction, HloInstructionProto* proto);
// `spec` has its opcode and operands.
absl::Status ReadAttributes(const HloInstructionProto& proto, InstructionSpec& spec);

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_PROTO_ATTRIBUTES_H_
