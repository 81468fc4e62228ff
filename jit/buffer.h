#ifndef TILEWRIGHT_JIT_BUFFER_H_
#define TILEWRIGHT_JIT_BUFFER_H_

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "xla/literal.h"

namespace tilewright {

class DeviceArray;
struct DeviceArgument;

// One array on the device, in the device's layout. It outlives runs, programs and compilers.
// Copies are the same buffer, which is freed with the last of them. Thread-safe.
class Buffer {
 public:
  // One that stays on the host. Any program takes it, and converts it for each run.
  static Buffer OnHost(Literal value);

  const Shape& shape() const;    // Static: a dynamic dimension has its actual size.
  int64_t device_bytes() const;  // With padding. 0 once it is donated.
  bool is_donated() const;

  // Fails with kFailedPrecondition once it is donated.
  absl::StatusOr<Literal> Read() const;

 private:
  friend class Program;
  struct State;
  explicit Buffer(std::shared_ptr<DeviceArray> array);

  // The array is null once it is donated.
  DeviceArgument Share() const;
  DeviceArgument Donate() const;
  static absl::Status Donated(absl::string_view place);

  std::shared_ptr<State> state_;
};

// An array as it arrives from another language or process. `type` is as in HLO, or "token".
// Elements are in row-major order, and one that is narrower than a byte takes a whole one.
absl::StatusOr<Literal> ArrayFromBytes(absl::string_view type, DimSpan dims,
                                       absl::string_view bytes);

}  // namespace tilewright

#endif  // TILEWRIGHT_JIT_BUFFER_H_
