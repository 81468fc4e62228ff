#include <array>
#include <cstdint>

#include "jit/pjrt/slots.h"
#include "xla/status.h"

namespace tilewright::pjrt {
namespace {

// JAX writes its bytecode for this version.
constexpr std::array<int64_t, 3> kStableHloVersion = {1, 13, 0};

template <typename Arguments>
PJRT_Error* Missing(Arguments* /*unused*/) {
  return new PJRT_Error{Error(absl::StatusCode::kUnimplemented, "tensix",
                              "a simulated device has no raw memory, topology or other hosts",
                              "copy the array to the host first, as with numpy.asarray")};
}

template <typename... Functions>
void LeaveOut(Functions*&... slots) {
  ((slots = Missing), ...);
}

void FillMissingSlots(PJRT_Api& api) {
  LeaveOut(api.PJRT_Buffer_GetMemoryLayout, api.PJRT_Buffer_CopyRawToHost,
           api.PJRT_Buffer_IncreaseExternalReferenceCount,
           api.PJRT_Buffer_DecreaseExternalReferenceCount,
           api.PJRT_Buffer_OpaqueDeviceMemoryDataPointer, api.PJRT_Client_CreateViewOfDeviceBuffer,
           api.PJRT_Client_DmaMap, api.PJRT_Client_DmaUnmap);
  LeaveOut(api.PJRT_Client_TopologyDescription, api.PJRT_TopologyDescription_Create,
           api.PJRT_TopologyDescription_Destroy, api.PJRT_TopologyDescription_PlatformName,
           api.PJRT_TopologyDescription_PlatformVersion,
           api.PJRT_TopologyDescription_GetDeviceDescriptions,
           api.PJRT_TopologyDescription_Serialize, api.PJRT_TopologyDescription_Attributes,
           api.PJRT_Compile);
  LeaveOut(api.PJRT_Executable_Fingerprint, api.PJRT_LoadedExecutable_Fingerprint,
           api.PJRT_Executable_SizeOfGeneratedCodeInBytes, api.PJRT_ExecuteContext_Create,
           api.PJRT_ExecuteContext_Destroy);
  LeaveOut(api.PJRT_Client_CreateBuffersForAsyncHostToDevice,
           api.PJRT_AsyncHostToDeviceTransferManager_Destroy,
           api.PJRT_AsyncHostToDeviceTransferManager_TransferData,
           api.PJRT_AsyncHostToDeviceTransferManager_RetrieveBuffer,
           api.PJRT_AsyncHostToDeviceTransferManager_Device,
           api.PJRT_AsyncHostToDeviceTransferManager_BufferCount,
           api.PJRT_AsyncHostToDeviceTransferManager_BufferSize,
           api.PJRT_AsyncHostToDeviceTransferManager_SetBufferError,
           api.PJRT_AsyncHostToDeviceTransferManager_AddMetadata);
}

void FillErrorSlots(PJRT_Api& api) {
  api.PJRT_Error_Destroy = [](PJRT_Error_Destroy_Args* call) { delete call->error; };
  api.PJRT_Error_Message = [](PJRT_Error_Message_Args* call) {
    Lend(call->error->status.message(), call->message, call->message_size);
  };
  TILEWRIGHT_SLOT(Error_GetCode, [](auto& call) {
    call.code = static_cast<PJRT_Error_Code>(call.error->status.code());
  });
}

void FillEventSlots(PJRT_Api& api) {
  TILEWRIGHT_SLOT(Event_Destroy, [](auto& call) { delete call.event; });
  TILEWRIGHT_SLOT(Event_IsReady, [](auto& call) { call.is_ready = true; });
  TILEWRIGHT_SLOT(Event_Error, [](auto& /*call*/) {});
  TILEWRIGHT_SLOT(Event_Await, [](auto& /*call*/) {});
  TILEWRIGHT_SLOT(Event_OnReady, [](auto& call) { call.callback(nullptr, call.user_arg); });
}

void GiveAttributes(PJRT_Plugin_Attributes_Args& call) {
  static const PJRT_NamedValue version = [] {
    PJRT_NamedValue value = Named("stablehlo_current_version", PJRT_NamedValue_kInt64List);
    LendAll(kStableHloVersion, value.int64_array_value, value.value_size);
    return value;
  }();
  call.attributes = &version;
  call.num_attributes = 1;
}

PJRT_Api MakeApi() {
  PJRT_Api api = {};
  api.struct_size = PJRT_Api_STRUCT_SIZE;
  api.pjrt_api_version = {PJRT_Api_Version_STRUCT_SIZE, nullptr, PJRT_API_MAJOR, PJRT_API_MINOR};
  TILEWRIGHT_SLOT(Plugin_Initialize, [](auto& /*call*/) {});
  TILEWRIGHT_SLOT(Plugin_Attributes, GiveAttributes);
  FillErrorSlots(api);
  FillEventSlots(api);
  FillDeviceSlots(api);
  FillBufferSlots(api);
  FillExecutableSlots(api);
  FillStreamSlots(api);
  FillMissingSlots(api);
  return api;
}

}  // namespace

absl::Status TooOld(absl::string_view function) {
  return Error(absl::StatusCode::kInvalidArgument, function,
               "the caller's PJRT is older than the plugin's", "use JAX 0.9 or later");
}

}  // namespace tilewright::pjrt

extern "C" const PJRT_Api* GetPjrtApi() {
  static const PJRT_Api api = tilewright::pjrt::MakeApi();
  return &api;
}
