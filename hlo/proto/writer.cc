#include "hlo/proto/writer.h"

#include <limits>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "google/protobuf/text_format.h"
#include "hlo/annotations.h"
#include "hlo/proto/annotations.h"
#include "hlo/proto/attributes.h"
#include "hlo/proto/values.h"
#include "xla/status.h"

namespace tilewright {
namespace {

void WriteProgramShape(const ProgramShape& shape, const Computation& named_by,
                       ProgramShapeProto* proto) {
  for (const Shape& parameter : shape.parameters) ToProto(parameter, proto->add_parameters());
  for (const Instruction* parameter : named_by.parameters())
    proto->add_parameter_names(parameter->name());
  ToProto(shape.result, proto->mutable_result());
}

// Ids are small and unique in the module, which old and new releases of XLA both take.
class ModuleWriter {
 public:
  ModuleWriter(const Module& module, HloModuleProto& proto) : module_(module), proto_(proto) {}

  absl::Status Write() {
    proto_.set_name(module_.name());
    for (const Computation* computation : module_.PostOrder())
      RETURN_IF_ERROR(WriteComputation(*computation));
    proto_.set_entry_computation_name(module_.entry().name());
    proto_.set_entry_computation_id(computations_[&module_.entry()]->id());
    WriteProgramShape(module_.entry_layout(), module_.entry(), proto_.mutable_host_program_shape());
    WriteModuleHeader(module_, &proto_);
    if (module_.annotations().is_scheduled) WriteSchedule();
    return absl::OkStatus();
  }

 private:
  absl::Status WriteComputation(const Computation& computation) {
    HloComputationProto* proto = proto_.add_computations();
    computations_[&computation] = proto;
    proto->set_id(proto_.computations_size());
    proto->set_name(computation.name());
    proto->set_execution_thread(computation.execution_thread());
    WriteProgramShape(SignatureOf(computation), computation, proto->mutable_program_shape());
    ids_.assign(computation.id_bound(), 0);
    for (const Instruction* instruction : computation.PostOrder())
      RETURN_IF_ERROR(WriteInstruction(*instruction, proto->add_instructions()));
    proto->set_root_id(ids_[computation.root().id()]);
    return absl::OkStatus();
  }

  absl::Status WriteInstruction(const Instruction& instruction, HloInstructionProto* proto) {
    const auto* constant = instruction.attributes_if<ConstantValue>();
    if (constant != nullptr && constant->elided) {
      return instruction.Error(
          absl::StatusCode::kInvalidArgument,
          "its values were left out of the text, so no proto can hold them",
          "print the module with its large constants, as --xla_dump_large_constants does");
    }
    proto->set_id(ids_[instruction.id()] = ++last_id_);
    proto->set_name(instruction.name());
    proto->set_opcode(std::string(Name(instruction.opcode())));
    ToProto(instruction.shape(), proto->mutable_shape());
    for (const Instruction* operand : instruction.operands())
      proto->add_operand_ids(ids_[operand->id()]);
    for (const Instruction* before : instruction.control_predecessors())
      proto->add_control_predecessor_ids(ids_[before->id()]);
    for (const Computation* callee : instruction.callees()) {
      proto->add_called_computation_ids(computations_[callee]->id());
      if (instruction.opcode() == Opcode::kFusion)
        computations_[callee]->set_is_fusion_computation(true);
    }
    WriteAttributes(instruction, proto);
    WriteAnnotations(instruction.annotations(), proto);
    return absl::OkStatus();
  }

  void WriteSchedule() {
    for (const HloComputationProto& computation : proto_.computations()) {
      if (computation.is_fusion_computation()) continue;
      SequenceEntryProto* entry = proto_.mutable_schedule()->add_sequences();
      entry->set_key(computation.id());
      for (const HloInstructionProto& instruction : computation.instructions())
        entry->mutable_value()->add_instruction_ids(instruction.id());
    }
  }

  const Module& module_;
  HloModuleProto& proto_;
  absl::flat_hash_map<const Computation*, HloComputationProto*> computations_;
  std::vector<int64_t> ids_;  // By our own id, in the computation at hand.
  int64_t last_id_ = 0;
};

absl::StatusOr<std::string> Encode(const google::protobuf::Message& message, const Module& module,
                                   ProtoEncoding encoding) {
  if (message.ByteSizeLong() > std::numeric_limits<int32_t>::max()) {
    return Error(absl::StatusCode::kResourceExhausted, module.name(),
                 "it is larger than the 2 GiB that a proto can hold",
                 "write it as HLO text, or pass its large constants as arguments");
  }
  if (encoding == ProtoEncoding::kBinary) return message.SerializeAsString();
  std::string text;
  google::protobuf::TextFormat::PrintToString(message, &text);
  return text;
}

}  // namespace

absl::StatusOr<std::string> WriteHloModuleProto(const Module& module, ProtoEncoding encoding) {
  HloModuleProto proto;
  RETURN_IF_ERROR(ModuleWriter(module, proto).Write());
  return Encode(proto, module, encoding);
}

absl::StatusOr<std::string> WriteHloProto(const Module& module, ProtoEncoding encoding) {
  HloProto proto;
  RETURN_IF_ERROR(ModuleWriter(module, *proto.mutable_hlo_module()).Write());
  return Encode(proto, module, encoding);
}

absl::StatusOr<std::string> WriteHloSnapshot(const Module& module,
                                             absl::Span<const Literal> arguments,
                                             const Literal& result, ProtoEncoding encoding) {
  HloSnapshotProto proto;
  RETURN_IF_ERROR(ModuleWriter(module, *proto.mutable_hlo()->mutable_hlo_module()).Write());
  for (const Literal& argument : arguments)
    ToProto(argument, argument.shape(), proto.add_arguments());
  ToProto(result, result.shape(), proto.mutable_result());
  return Encode(proto, module, encoding);
}

std::string WriteOpSharding(const Sharding& sharding) {
  OpShardingProto proto;
  ToProto(sharding, &proto);
  return proto.SerializeAsString();
}

}  // namespace tilewright
