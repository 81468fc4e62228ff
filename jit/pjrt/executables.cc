#include <algorithm>
#include <atomic>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "jit/pjrt/callbacks.h"
#include "jit/pjrt/compiled.h"
#include "jit/pjrt/messages.pb.h"
#include "xla/status.h"

struct PJRT_Executable {
  std::shared_ptr<tilewright::pjrt::Compiled> compiled;
};

struct PJRT_LoadedExecutable {
  PJRT_Client& client;
  std::shared_ptr<tilewright::pjrt::Compiled> compiled;
  std::vector<PJRT_Device*> devices = {};
  std::atomic<bool> is_deleted = false;
};

struct PJRT_SerializedExecutable {
  std::string bytes;
};

namespace tilewright::pjrt {
namespace {

constexpr absl::StatusCode kInvalid = absl::StatusCode::kInvalidArgument;
constexpr int kSavedExecutableVersion = 1;

std::string Spelt(const CompileOptions::Override& value) {
  switch (value.value_case()) {
    case CompileOptions::Override::kFlag:
      return value.flag() ? "true" : "false";
    case CompileOptions::Override::kInteger:
      return absl::StrCat(value.integer());
    case CompileOptions::Override::kReal:
      return absl::StrCat(value.real());
    default:
      return absl::StrReplaceAll(value.text(), {{"\\", "\\\\"}, {"\"", "\\\""}});
  }
}

// JAX's `compiler_options`, as in XLA_FLAGS. JAX alone decides where a program runs.
std::string FlagsOf(const CompileOptions& options) {
  const auto& overrides = options.env_option_overrides();
  std::string flags;
  for (const auto& [name, value] : std::map(overrides.begin(), overrides.end()))
    absl::StrAppend(&flags, " --", name, "=\"", Spelt(value), "\"");
  return flags + " --xla_tensix_auto_sharding=false";
}

// Replica after replica, as a program numbers its devices.
std::vector<int64_t> ChipsOf(const DeviceAssignment& assignment) {
  if (assignment.partitions().empty()) return {0};
  std::vector<int64_t> chips;
  for (int replica = 0; replica < assignment.partitions(0).replica_devices_size(); ++replica) {
    for (const DeviceAssignment::Partition& partition : assignment.partitions()) {
      if (replica < partition.replica_devices_size())
        chips.push_back(partition.replica_devices(replica));
    }
  }
  return chips;
}

absl::StatusOr<PJRT_LoadedExecutable*> Loaded(PJRT_Client& client, Program program,
                                              std::vector<int64_t> chips) {
  for (const std::string& warning : program.warnings()) client.core->Tell(warning);
  ASSIGN_OR_RETURN(Program by_shard, program.ByShard());
  if (by_shard.argument_lists() != std::ssize(chips)) {
    return Error(kInvalid, program.name(),
                 absl::StrCat("it is written for ", by_shard.argument_lists(),
                              " devices, and is given ", chips.size()),
                 "assign a device to each partition of each replica");
  }
  std::vector<PJRT_Device*> devices;
  for (const int64_t chip : chips) {
    ASSIGN_OR_RETURN(devices.emplace_back(), DeviceWithId(client, chip));
  }
  return new PJRT_LoadedExecutable{
      client, std::make_shared<Compiled>(std::move(program), std::move(by_shard), std::move(chips)),
      std::move(devices)};
}

absl::Status Compile(PJRT_Client_Compile_Args& call) {
  RETURN_IF_ERROR(call.client->core.status());
  const Client& client = *call.client->core;
  CompileOptions options;
  if (!options.ParseFromArray(call.compile_options, static_cast<int>(call.compile_options_size)))
    return Error(kInvalid, "compile_options", "they are damaged", "pass a CompileOptionsProto");
  std::vector<std::string> warnings;
  ASSIGN_OR_RETURN(
      const Compiler compiler,
      client.compiler().WithFlags(FlagsOf(options), Compiler::Sender::kOwner, &warnings));
  for (const std::string& warning : warnings) client.Tell(warning);
  ASSIGN_OR_RETURN(Program program,
                   compiler.Compile({call.program->code, call.program->code_size}, ""));
  ASSIGN_OR_RETURN(call.executable, Loaded(*call.client, std::move(program),
                                           ChipsOf(options.build().device_assignment())));
  return absl::OkStatus();
}

absl::Status Serialize(PJRT_Executable_Serialize_Args& call) {
  const Compiled& compiled = *call.executable->compiled;
  SavedExecutable message;
  message.set_format_version(kSavedExecutableVersion);
  ASSIGN_OR_RETURN(*message.mutable_program(), compiled.program.Save());
  message.mutable_chips()->Add(compiled.chips.begin(), compiled.chips.end());
  call.serialized_executable = new PJRT_SerializedExecutable{message.SerializeAsString()};
  call.serialized_executable_deleter = [](PJRT_SerializedExecutable* saved) { delete saved; };
  Lend(call.serialized_executable->bytes, call.serialized_bytes, call.serialized_bytes_size);
  return absl::OkStatus();
}

absl::Status Deserialize(PJRT_Executable_DeserializeAndLoad_Args& call) {
  RETURN_IF_ERROR(call.client->core.status());
  SavedExecutable saved;
  if (!saved.ParseFromArray(call.serialized_executable,
                            static_cast<int>(call.serialized_executable_size)) ||
      saved.format_version() != kSavedExecutableVersion) {
    return Error(kInvalid, "the executable", "it is damaged, or a later release saved it",
                 "compile the function again");
  }
  ASSIGN_OR_RETURN(Program program,
                   call.client->core->compiler().Load(saved.program(), "the executable"));
  ASSIGN_OR_RETURN(call.loaded_executable, Loaded(*call.client, std::move(program),
                                                  {saved.chips().begin(), saved.chips().end()}));
  return absl::OkStatus();
}

absl::Status CheckCall(const PJRT_LoadedExecutable_Execute_Args& call) {
  const Compiled& compiled = *call.executable->compiled;
  const std::string& name = compiled.program.name();
  if (call.executable->is_deleted)
    return Error(kInvalid, name, "the executable has been deleted", "compile it again");
  if (call.num_devices != compiled.chips.size()) {
    return Error(kInvalid, name, absl::StrCat("it runs on ", compiled.chips.size(), " devices"),
                 "pass a list of arguments for each");
  }
  if (call.num_devices > 1 && call.options->num_send_ops + call.options->num_recv_ops > 0) {
    return Error(absl::StatusCode::kUnimplemented, name,
                 "a program on several chips cannot call back to the host",
                 "return the values, and print or use them after the call");
  }
  return absl::OkStatus();
}

absl::Status Execute(PJRT_LoadedExecutable_Execute_Args& call) {
  RETURN_IF_ERROR(CheckCall(call));
  PJRT_Client& owner = call.executable->client;
  const Compiled& compiled = *call.executable->compiled;
  const std::vector<Shape>& shapes = compiled.program.argument_shapes();
  std::vector<ResidentArray> arguments;
  std::vector<int64_t> not_donated;
  for (size_t device = 0; device < call.num_devices; ++device) {
    for (size_t i = 0; i < call.options->num_non_donatable_input_indices; ++i)
      not_donated.push_back(std::ssize(arguments) + call.options->non_donatable_input_indices[i]);
    for (size_t i = 0; i < call.num_args; ++i) {
      const bool is_token = i < shapes.size() && !shapes[i].is_array();
      ASSIGN_OR_RETURN(ResidentArray argument,
                       is_token ? owner.core->Put(Literal(Shape::Token()), compiled.chips[device])
                                : call.argument_lists[device][i]->array);
      arguments.push_back(std::move(argument));
    }
  }
  Callbacks callbacks(*call.options);
  ASSIGN_OR_RETURN(const std::vector<ResidentArray> results,
                   owner.core->Launch(
                       compiled.by_shard, arguments,
                       {.not_donated = not_donated, .host = &callbacks, .chips = compiled.chips}));
  const size_t each = compiled.types.size();
  for (size_t device = 0; device < call.num_devices; ++device) {
    for (size_t i = 0; i < each; ++i)
      call.output_lists[device][i] = new PJRT_Buffer{owner, results[device * each + i]};
    if (call.device_complete_events != nullptr)
      call.device_complete_events[device] = new PJRT_Event;
  }
  return absl::OkStatus();
}

// The first call asks only for the size.
absl::Status GiveModule(PJRT_Executable_OptimizedProgram_Args& call) {
  const absl::StatusOr<std::string>& module = call.executable->compiled->Module();
  RETURN_IF_ERROR(module.status());
  PJRT_Program& program = *call.program;
  Lend("hlo_with_config", program.format, program.format_size);
  if (program.code != nullptr && program.code_size < module->size())
    return Error(kInvalid, "the optimized program", "it needs more room", "ask for its size first");
  if (program.code != nullptr) std::ranges::copy(*module, program.code);
  program.code_size = module->size();
  return absl::OkStatus();
}

absl::Status GiveCosts(PJRT_Executable_GetCostAnalysis_Args& call) {
  const auto& costs = call.executable->compiled->Costs();
  if (costs.ok()) LendAll(*costs, call.properties, call.num_properties);
  return costs.status();
}

void GiveMemory(PJRT_Executable_GetCompiledMemoryStats_Args& call) {
  const Program& program = call.executable->compiled->program;
  const MemoryUse& use = program.memory_use();
  call.argument_size_in_bytes = call.output_size_in_bytes = call.alias_size_in_bytes = 0;
  for (size_t i = 0; i < use.arguments.size(); ++i) {
    call.argument_size_in_bytes += use.arguments[i].bytes;
    if (program.donations()[i]) call.alias_size_in_bytes += use.arguments[i].bytes;
  }
  for (const StoredForm& result : use.results) call.output_size_in_bytes += result.bytes;
  call.temp_size_in_bytes = use.temporary_bytes;
  call.generated_code_size_in_bytes = call.host_generated_code_size_in_bytes =
      call.host_argument_size_in_bytes = call.host_output_size_in_bytes =
          call.host_alias_size_in_bytes = call.host_temp_size_in_bytes = 0;
}

void FillResultSlots(PJRT_Api& api) {
  TILEWRIGHT_SLOT(Executable_NumOutputs,
                  [](auto& call) { call.num_outputs = call.executable->compiled->types.size(); });
  TILEWRIGHT_SLOT(Executable_OutputElementTypes, [](auto& call) {
    call.output_types = call.executable->compiled->types.data();
    call.num_output_types = call.executable->compiled->types.size();
  });
  TILEWRIGHT_SLOT(Executable_OutputDimensions, [](auto& call) {
    call.dims = call.executable->compiled->dims.data();
    LendAll(call.executable->compiled->ranks, call.dim_sizes, call.num_outputs);
  });
  TILEWRIGHT_SLOT(Executable_OutputMemoryKinds, [](auto& call) {
    call.memory_kinds = call.executable->compiled->memory_kinds.data();
    LendAll(call.executable->compiled->memory_kind_sizes, call.memory_kind_sizes, call.num_outputs);
  });
}

}  // namespace

void FillExecutableSlots(PJRT_Api& api) {
  FillResultSlots(api);
  TILEWRIGHT_SLOT(Client_Compile, Compile);
  TILEWRIGHT_SLOT(Executable_Serialize, Serialize);
  TILEWRIGHT_SLOT(Executable_DeserializeAndLoad, Deserialize);
  TILEWRIGHT_SLOT(Executable_OptimizedProgram, GiveModule);
  TILEWRIGHT_SLOT(Executable_GetCostAnalysis, GiveCosts);
  TILEWRIGHT_SLOT(Executable_GetCompiledMemoryStats, GiveMemory);
  TILEWRIGHT_SLOT(Executable_Destroy, [](auto& call) { delete call.executable; });
  TILEWRIGHT_SLOT(Executable_NumReplicas, [](auto& call) {
    call.num_replicas = call.executable->compiled->grid().replicas;
  });
  TILEWRIGHT_SLOT(Executable_NumPartitions, [](auto& call) {
    call.num_partitions = call.executable->compiled->grid().partitions;
  });
  TILEWRIGHT_SLOT(Executable_Name, [](auto& call) {
    Lend(call.executable->compiled->program.name(), call.executable_name,
         call.executable_name_size);
  });
  TILEWRIGHT_SLOT(LoadedExecutable_Execute, Execute);
  TILEWRIGHT_SLOT(LoadedExecutable_Destroy, [](auto& call) { delete call.executable; });
  TILEWRIGHT_SLOT(LoadedExecutable_Delete, [](auto& call) { call.executable->is_deleted = true; });
  TILEWRIGHT_SLOT(LoadedExecutable_IsDeleted,
                  [](auto& call) { call.is_deleted = call.executable->is_deleted; });
  TILEWRIGHT_SLOT(LoadedExecutable_GetExecutable, [](auto& call) {
    call.executable = new PJRT_Executable{call.loaded_executable->compiled};
  });
  TILEWRIGHT_SLOT(LoadedExecutable_AddressableDevices, [](auto& call) {
    LendAll(call.executable->devices, call.addressable_devices, call.num_addressable_devices);
  });
}

}  // namespace tilewright::pjrt
