#ifndef TILEWRIGHT_JIT_PJRT_HANDLES_H_
#define TILEWRIGHT_JIT_PJRT_HANDLES_H_

#include <array>
#include <string>

#include "absl/status/statusor.h"
#include "jit/client.h"
#include "jit/pjrt/slots.h"

// What PJRT's opaque types are here.

struct PJRT_DeviceDescription {
  std::string kind;
};

struct PJRT_Device {
  PJRT_Client& client;
};

struct PJRT_Memory {
  PJRT_Client& client;
};

struct PJRT_Client {
  // A client that cannot be made would stop all of JAX, so the error waits for the first use.
  absl::StatusOr<tilewright::Client> core;
  PJRT_DeviceDescription description = {};
  PJRT_Device device = {*this};
  PJRT_Memory memory = {*this};
  std::array<PJRT_Device*, 1> devices = {&device};
  std::array<PJRT_Memory*, 1> memories = {&memory};
};

struct PJRT_Buffer {
  PJRT_Client& client;
  tilewright::ResidentArray array;
};

namespace tilewright::pjrt {

inline constexpr absl::string_view kMemoryKind = "device";

// A token, which has no data, is shown to JAX as JAX passes it.
const Shape& ShownShape(const Shape& shape);
PJRT_Buffer_Type BufferTypeOf(ElementType type);

// In row-major order. An element that is narrower than a byte has zeros in the rest of it.
void CopyToHost(const Literal& array, void* data);

}  // namespace tilewright::pjrt

#endif  // TILEWRIGHT_JIT_PJRT_HANDLES_H_
