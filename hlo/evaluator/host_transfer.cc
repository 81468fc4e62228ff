#include "absl/strings/str_cat.h"
#include "hlo/evaluator/machine.h"
#include "hlo/evaluator/operations.h"
#include "xla/literal_ops.h"
#include "xla/status.h"

namespace tilewright::evaluator {

absl::Status RefuseWithoutPartner(const Invocation& call) {
  return call.Unsupported(
      absl::StrCat(Name(call.instruction.opcode()), " needs a partner outside the module"),
      "pass the data as an argument or a result of the module");
}

// A transfer is over as soon as it starts. Until it is done, its value is (data, context, token).
Result EvaluateHostTransfer(const Invocation& call) {
  const auto& [channel, is_host_transfer] = call.instruction.get<ChannelConfig>();
  HostChannels* host = call.machine.options().host;
  if (host == nullptr || !channel || !is_host_transfer) return RefuseWithoutPartner(call);
  const Shape& shape = call.instruction.shape();
  Literal token(Shape::Token());
  const Literal context(Shape(ElementType::kU32, {}));
  switch (call.instruction.opcode()) {
    case Opcode::kSend:
      RETURN_IF_ERROR(host->Send(*channel, call.operands[0]));
      return Literal::Tuple({call.operands[0], context, token});
    case Opcode::kRecv: {
      ASSIGN_OR_RETURN(const Literal data, host->Receive(*channel, shape.elements()[0]));
      if (IsInstanceOf(data.shape(), shape.elements()[0]))
        return Literal::Tuple({data, context, token});
      return call.Invalid(absl::StrCat("the host sent ", data.shape().ToString()),
                          "send a value of the declared shape");
    }
    case Opcode::kRecvDone:
      return Literal::Tuple({call.operands[0].elements()[0], token});
    default:
      return token;
  }
}

}  // namespace tilewright::evaluator
