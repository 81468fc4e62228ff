#include <algorithm>
#include <ranges>
#include <utility>

#include "absl/strings/str_cat.h"
#include "jit/pjrt/handles.h"
#include "xla/literal_ops.h"
#include "xla/status.h"
#include "xla/strided_copy.h"

namespace tilewright::pjrt {
namespace {

using enum ElementType;

// In the order of PJRT_Buffer_Type, whose first is none.
// clang-format off
constexpr ElementType kTypes[] = {
    kOpaque, kPred, kS8, kS16, kS32, kS64, kU8, kU16, kU32, kU64, kF16, kF32, kF64, kBf16, kC64,
    kC128, kF8e5m2, kF8e4m3fn, kF8e4m3b11fnuz, kF8e5m2fnuz, kF8e4m3fnuz, kS4, kU4, kToken, kS2, kU2,
    kF8e4m3, kF8e3m4, kF8e8m0fnu, kF4e2m1fn};
// clang-format on
static_assert(kTypes[PJRT_Buffer_Type_F4E2M1FN] == kF4e2m1fn &&
              kTypes[PJRT_Buffer_Type_BF16] == kBf16);

absl::Status Refuse(absl::string_view cause, absl::string_view remedy) {
  return Error(absl::StatusCode::kInvalidArgument, "an array", cause, remedy);
}

// The strides are NumPy's, and count bytes. So each element is taken as a row of bytes.
absl::StatusOr<Literal> ReadHostArray(const PJRT_Client_BufferFromHostBuffer_Args& call) {
  if (call.type <= 0 || std::cmp_greater_equal(+call.type, std::size(kTypes)))
    return Refuse("its type is unknown", "convert it to another type");
  const Shape shape(kTypes[call.type], {call.dims, call.num_dims});
  if (const absl::Status valid = ValidateShape(shape); !valid.ok())
    return Refuse(valid.message(), "use a smaller array");
  Literal array = Literal::Uninitialized(shape);
  if (array.bytes().empty()) return array;
  const int width = ByteWidth(shape.type());
  Dims strides = RowMajorStrides(shape.dims());
  if (call.num_byte_strides > 0)
    strides.assign(call.byte_strides, call.byte_strides + call.num_dims);
  const auto* data = static_cast<const std::byte*>(call.data);
  if (call.num_byte_strides == 0 ||
      std::ranges::all_of(strides, [&](int64_t n) { return n % width == 0; })) {
    for (int64_t& stride : strides) stride /= call.num_byte_strides > 0 ? width : 1;
    StridedCopy(shape.dims(), RowMajorStrides(shape.dims()), strides, width)
        .Run(array.mutable_bytes().data(), data);
  } else {
    const Dims sizes = Join(shape.dims(), {width});
    StridedCopy(sizes, RowMajorStrides(sizes), Join(strides, {1}), 1)
        .Run(array.mutable_bytes().data(), data);
  }
  FillSpareBits(array);
  return array;
}

absl::Status FromHost(PJRT_Client_BufferFromHostBuffer_Args& call) {
  RETURN_IF_ERROR(call.client->core.status());
  ASSIGN_OR_RETURN(const Literal value, ReadHostArray(call));
  const PJRT_Device& device = call.memory != nullptr ? *call.memory->device : *call.device;
  ASSIGN_OR_RETURN(ResidentArray array, call.client->core->Put(value, device.description.id));
  call.buffer = new PJRT_Buffer{*call.client, std::move(array)};
  call.done_with_host_buffer = new PJRT_Event;
  return absl::OkStatus();
}

absl::Status ToHost(PJRT_Buffer_ToHostBuffer_Args& call) {
  const Shape& shape = ShownShape(call.src->array.shape());
  call.event = nullptr;
  if (call.dst == nullptr && shape.byte_size() > 0) {
    call.dst_size = shape.byte_size();
    return absl::OkStatus();
  }
  if (call.dst == nullptr) call.dst_size = 0;
  if (std::cmp_less(call.dst_size, shape.byte_size()))
    return Refuse(absl::StrCat("it takes ", shape.byte_size(), " bytes"), "give it that much room");
  ASSIGN_OR_RETURN(Literal value, call.src->client.core->Read(call.src->array));
  if (call.host_layout != nullptr && shape.byte_size() > 0) {
    const PJRT_Buffer_MemoryLayout_Tiled& tiled = call.host_layout->tiled;
    if (call.host_layout->type != PJRT_Buffer_MemoryLayout_Type_Tiled || tiled.num_tiles > 0)
      return Refuse("the host's layout has strides or tiles",
                    "ask for a plain order of dimensions");
    Dims order(tiled.minor_to_major, tiled.minor_to_major + tiled.minor_to_major_size);
    std::ranges::reverse(order);
    if (std::ssize(order) != shape.rank() || !IsPermutation(order))
      return Refuse("the host's layout does not suit it", "list each dimension once");
    value = Transpose(value, order, /*threads=*/0);
  }
  CopyToHost(value, call.dst);
  call.event = new PJRT_Event;
  return absl::OkStatus();
}

PJRT_Device* DeviceOf(const PJRT_Buffer& buffer) {
  return buffer.client.devices[buffer.array.chip()];
}

absl::Status Copy(const PJRT_Buffer& buffer, const PJRT_Device& to, PJRT_Buffer*& copy) {
  ASSIGN_OR_RETURN(ResidentArray array, buffer.client.core->Copy(buffer.array, to.description.id));
  copy = new PJRT_Buffer{buffer.client, std::move(array)};
  return absl::OkStatus();
}

}  // namespace

const Shape& ShownShape(const Shape& shape) {
  static const Shape& token = *new Shape(kPred, {0});
  return shape.is_array() ? shape : token;
}

PJRT_Buffer_Type BufferTypeOf(ElementType type) {
  const auto* found = std::ranges::find(kTypes, type);
  return found == std::end(kTypes) ? PJRT_Buffer_Type_INVALID
                                   : static_cast<PJRT_Buffer_Type>(found - kTypes);
}

void CopyToHost(const Literal& array, void* data) {
  const ElementType type = array.shape().type();
  const absl::Span<uint8_t> bytes(static_cast<uint8_t*>(data), array.bytes().size());
  std::ranges::copy(array.data<uint8_t>(), bytes.begin());
  if (!IsSignedInteger(type) || BitWidth(type) >= 8) return;
  for (uint8_t& byte : bytes) byte &= (1 << BitWidth(type)) - 1;
}

void FillBufferSlots(PJRT_Api& api) {
  TILEWRIGHT_SLOT(Client_BufferFromHostBuffer, FromHost);
  TILEWRIGHT_SLOT(Buffer_ToHostBuffer, ToHost);
  TILEWRIGHT_SLOT(Buffer_CopyToDevice,
                  [](auto& call) { return Copy(*call.buffer, *call.dst_device, call.dst_buffer); });
  TILEWRIGHT_SLOT(Buffer_CopyToMemory, [](auto& call) {
    return Copy(*call.buffer, *call.dst_memory->device, call.dst_buffer);
  });
  TILEWRIGHT_SLOT(Buffer_Destroy, [](auto& call) { delete call.buffer; });
  TILEWRIGHT_SLOT(Buffer_Delete, [](auto& call) { call.buffer->array.Delete(); });
  TILEWRIGHT_SLOT(Buffer_IsDeleted,
                  [](auto& call) { call.is_deleted = call.buffer->array.is_deleted(); });
  TILEWRIGHT_SLOT(Buffer_ElementType, [](auto& call) {
    call.type = BufferTypeOf(ShownShape(call.buffer->array.shape()).type());
  });
  TILEWRIGHT_SLOT(Buffer_Dimensions, [](auto& call) {
    LendAll(ShownShape(call.buffer->array.shape()).dims(), call.dims, call.num_dims);
  });
  TILEWRIGHT_SLOT(Buffer_UnpaddedDimensions, [](auto& call) {
    LendAll(ShownShape(call.buffer->array.shape()).dims(), call.unpadded_dims, call.num_dims);
  });
  TILEWRIGHT_SLOT(Buffer_DynamicDimensionIndices, [](auto& call) {
    call.dynamic_dim_indices = nullptr;
    call.num_dynamic_dims = 0;
  });
  TILEWRIGHT_SLOT(Buffer_OnDeviceSizeInBytes, [](auto& call) {
    call.on_device_size_in_bytes = call.buffer->array.device_bytes();
  });
  TILEWRIGHT_SLOT(Buffer_Device, [](auto& call) { call.device = DeviceOf(*call.buffer); });
  TILEWRIGHT_SLOT(Buffer_Memory, [](auto& call) { call.memory = DeviceOf(*call.buffer)->memory; });
  // As for any device but the CPU, it tells buffers apart, and leads to nothing on the host.
  TILEWRIGHT_SLOT(Buffer_UnsafePointer, [](auto& call) {
    call.buffer_pointer = reinterpret_cast<uintptr_t>(call.buffer);
  });
  TILEWRIGHT_SLOT(Buffer_IsOnCpu, [](auto& call) { call.is_on_cpu = false; });
  TILEWRIGHT_SLOT(Buffer_ReadyEvent, [](auto& call) { call.event = new PJRT_Event; });
}

}  // namespace tilewright::pjrt
