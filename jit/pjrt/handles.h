#ifndef TILEWRIGHT_JIT_PJRT_HANDLES_H_
#define TILEWRIGHT_JIT_PJRT_HANDLES_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "jit/client.h"
#include "jit/pjrt/slots.h"

// What PJRT's opaque types are here.

struct PJRT_DeviceDescription {
  int id = 0;
  std::string kind;
  std::string short_name;
  std::string long_name;
};

struct PJRT_Memory {
  PJRT_Device* device;
};

// A chip.
struct PJRT_Device {
  PJRT_Client& client;
  PJRT_DeviceDescription description;
  PJRT_Memory own_memory = {this};
  PJRT_Memory* memory = &own_memory;
};

struct PJRT_Client {
  // A client that cannot be made would stop all of JAX, so the error waits for the first use.
  absl::StatusOr<tilewright::Client> core;
  std::vector<std::unique_ptr<PJRT_Device>> chips = {};
  std::vector<PJRT_Device*> devices = {};
  std::vector<PJRT_Memory*> memories = {};
};

struct PJRT_Buffer {
  PJRT_Client& client;
  tilewright::ResidentArray array;
};

namespace tilewright::pjrt {

inline constexpr absl::string_view kMemoryKind = "device";

absl::StatusOr<PJRT_Device*> DeviceWithId(const PJRT_Client& client, int64_t id);

// A token, which has no data, is shown to JAX as JAX passes it.
const Shape& ShownShape(const Shape& shape);
PJRT_Buffer_Type BufferTypeOf(ElementType type);

// In row-major order. An element that is narrower than a byte has zeros in the rest of it.
void CopyToHost(const Literal& array, void* data);

}  // namespace tilewright::pjrt

#endif  // TILEWRIGHT_JIT_PJRT_HANDLES_H_
