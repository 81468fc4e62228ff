#include <algorithm>
#include <bit>
#include <cstdio>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "flags/version.h"
#include "flags/xla_flags.h"
#include "jit/c/handles.h"
#include "jit/pjrt/handles.h"
#include "xla/status.h"

namespace tilewright::pjrt {
namespace {

absl::StatusOr<Client> OwnClient(absl::string_view flags) {
  Options options;
  std::vector<std::string> warnings;
  RETURN_IF_ERROR(ApplyFlags(flags, options, warnings));
  ASSIGN_OR_RETURN(const Compiler compiler, Compiler::Create("tensix", options));
  ASSIGN_OR_RETURN(const Cache cache, Cache::Open());
  Client client(compiler.WithCache(cache), [](const std::string& warning) {
    std::fprintf(stderr, "tensix: warning: %s\n", warning.c_str());
  });
  for (const std::string& warning : warnings) client.Tell(warning);
  return client;
}

// Python passes the address of a tilewright_client, or the error that kept it from making one.
// Any other caller may pass flags.
absl::StatusOr<Client> ClientFor(absl::Span<const PJRT_NamedValue> options) {
  absl::string_view flags;
  for (const PJRT_NamedValue& option : options) {
    const absl::string_view name(option.name, option.name_size);
    if (name == "client" && option.type == PJRT_NamedValue_kInt64)
      return std::bit_cast<const tilewright_client*>(option.int64_value)->client;
    if (option.type != PJRT_NamedValue_kString) continue;
    const absl::string_view text(option.string_value, option.value_size);
    if (name == "error") return absl::InvalidArgumentError(text);
    if (name == "flags") flags = text;
  }
  return OwnClient(flags);
}

void CreateClient(PJRT_Client_Create_Args& call) {
  call.client = new PJRT_Client{ClientFor({call.create_options, call.num_options})};
  PJRT_Client& client = *call.client;
  for (int id = 0; id < (client.core.ok() ? client.core->chips() : 1); ++id) {
    PJRT_DeviceDescription description = {
        id, client.core.ok() ? client.core->device_name() : "unusable", absl::StrCat("tensix:", id),
        absl::StrCat("TensixDevice(id=", id, ")")};
    PJRT_Device& chip = *client.chips.emplace_back(new PJRT_Device{client, std::move(description)});
    client.devices.push_back(&chip);
    client.memories.push_back(chip.memory);
  }
}

absl::Status Lookup(const PJRT_Client& client, int id, PJRT_Device*& device) {
  ASSIGN_OR_RETURN(device, DeviceWithId(client, id));
  return absl::OkStatus();
}

absl::Status GiveStatistics(PJRT_Device_MemoryStats_Args& call) {
  const absl::StatusOr<Client>& core = call.device->client.core;
  RETURN_IF_ERROR(core.status());
  ASSIGN_OR_RETURN(const MemoryStatistics memory, core->memory(call.device->description.id));
  call.bytes_in_use = memory.bytes_in_use;
  call.peak_bytes_in_use = memory.peak_bytes;
  call.num_allocs = memory.allocations;
  call.largest_alloc_size = memory.largest_allocation;
  call.bytes_limit = memory.capacity;
  call.peak_bytes_in_use_is_set = call.num_allocs_is_set = call.largest_alloc_size_is_set =
      call.bytes_limit_is_set = true;
  call.bytes_reserved_is_set = call.peak_bytes_reserved_is_set =
      call.bytes_reservable_limit_is_set = call.largest_free_block_bytes_is_set =
          call.pool_bytes_is_set = call.peak_pool_bytes_is_set = false;
  return absl::OkStatus();
}

void FillClientSlots(PJRT_Api& api) {
  TILEWRIGHT_SLOT(Client_Create, CreateClient);
  TILEWRIGHT_SLOT(Client_Destroy, [](auto& call) { delete call.client; });
  TILEWRIGHT_SLOT(Client_PlatformName,
                  [](auto& call) { Lend("tensix", call.platform_name, call.platform_name_size); });
  TILEWRIGHT_SLOT(Client_PlatformVersion, [](auto& call) {
    Lend(kVersion, call.platform_version, call.platform_version_size);
  });
  TILEWRIGHT_SLOT(Client_ProcessIndex, [](auto& call) { call.process_index = 0; });
  TILEWRIGHT_SLOT(Client_Devices, [](auto& call) {
    LendAll(call.client->devices, call.devices, call.num_devices);
  });
  TILEWRIGHT_SLOT(Client_AddressableDevices, [](auto& call) {
    LendAll(call.client->devices, call.addressable_devices, call.num_addressable_devices);
  });
  TILEWRIGHT_SLOT(Client_AddressableMemories, [](auto& call) {
    LendAll(call.client->memories, call.addressable_memories, call.num_addressable_memories);
  });
  TILEWRIGHT_SLOT(Client_LookupDevice,
                  [](auto& call) { return Lookup(*call.client, call.id, call.device); });
  TILEWRIGHT_SLOT(Client_LookupAddressableDevice, [](auto& call) {
    return Lookup(*call.client, call.local_hardware_id, call.addressable_device);
  });
  TILEWRIGHT_SLOT(Client_DefaultDeviceAssignment, [](auto& call) {
    std::iota(call.default_assignment, call.default_assignment + call.default_assignment_size, 0);
  });
}

void FillDescriptionSlots(PJRT_Api& api) {
  TILEWRIGHT_SLOT(DeviceDescription_Id, [](auto& call) { call.id = call.device_description->id; });
  TILEWRIGHT_SLOT(DeviceDescription_ProcessIndex, [](auto& call) { call.process_index = 0; });
  TILEWRIGHT_SLOT(DeviceDescription_Attributes, [](auto& call) {
    call.attributes = nullptr;
    call.num_attributes = 0;
  });
  TILEWRIGHT_SLOT(DeviceDescription_Kind, [](auto& call) {
    Lend(call.device_description->kind, call.device_kind, call.device_kind_size);
  });
  TILEWRIGHT_SLOT(DeviceDescription_DebugString, [](auto& call) {
    Lend(call.device_description->short_name, call.debug_string, call.debug_string_size);
  });
  TILEWRIGHT_SLOT(DeviceDescription_ToString, [](auto& call) {
    Lend(call.device_description->long_name, call.to_string, call.to_string_size);
  });
}

void FillMemorySlots(PJRT_Api& api) {
  TILEWRIGHT_SLOT(Memory_Id, [](auto& call) { call.id = call.memory->device->description.id; });
  TILEWRIGHT_SLOT(Memory_Kind_Id, [](auto& call) { call.kind_id = 0; });
  TILEWRIGHT_SLOT(Memory_Kind, [](auto& call) { Lend(kMemoryKind, call.kind, call.kind_size); });
  TILEWRIGHT_SLOT(Memory_DebugString,
                  [](auto& call) { Lend("DRAM", call.debug_string, call.debug_string_size); });
  TILEWRIGHT_SLOT(Memory_ToString,
                  [](auto& call) { Lend("DRAM", call.to_string, call.to_string_size); });
  TILEWRIGHT_SLOT(Memory_AddressableByDevices, [](auto& call) {
    call.devices = &call.memory->device;
    call.num_devices = 1;
  });
}

}  // namespace

absl::StatusOr<PJRT_Device*> DeviceWithId(const PJRT_Client& client, int64_t id) {
  if (id >= 0 && id < std::ssize(client.devices)) return client.devices[id];
  return Error(absl::StatusCode::kInvalidArgument, "tensix",
               absl::StrCat("there is no device ", id),
               "take one of jax.devices(\"tensix\"), or give --xla_tensix_device a larger system");
}

void FillDeviceSlots(PJRT_Api& api) {
  FillClientSlots(api);
  FillDescriptionSlots(api);
  FillMemorySlots(api);
  TILEWRIGHT_SLOT(Device_GetDescription,
                  [](auto& call) { call.device_description = &call.device->description; });
  TILEWRIGHT_SLOT(Device_IsAddressable, [](auto& call) { call.is_addressable = true; });
  TILEWRIGHT_SLOT(Device_LocalHardwareId,
                  [](auto& call) { call.local_hardware_id = call.device->description.id; });
  TILEWRIGHT_SLOT(Device_AddressableMemories, [](auto& call) {
    call.memories = &call.device->memory;
    call.num_memories = 1;
  });
  TILEWRIGHT_SLOT(Device_DefaultMemory, [](auto& call) { call.memory = call.device->memory; });
  TILEWRIGHT_SLOT(Device_MemoryStats, GiveStatistics);
}

}  // namespace tilewright::pjrt
