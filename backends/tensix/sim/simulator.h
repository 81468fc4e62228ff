#ifndef TILEWRIGHT_BACKENDS_TENSIX_SIM_SIMULATOR_H_
#define TILEWRIGHT_BACKENDS_TENSIX_SIM_SIMULATOR_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "backends/tensix/device/device.h"
#include "backends/tensix/kernel/kernel.h"
#include "backends/tensix/sim/hazards.h"
#include "backends/tensix/sim/profile.h"
#include "xla/watch.h"

namespace tilewright::tensix {

// Sees each transfer to or from DRAM, on whichever host thread makes it.
using DramObserver =
    std::function<void(bool is_write, int32_t bank, int64_t address, int64_t bytes)>;

struct SimulatorOptions {
  bool values = true;  // If false, only time is kept, and no memory is allocated.
  // Free memory reads as NaNs, and each access is checked against what is unwritten, in flight or
  // raced for. It takes one host thread.
  bool poison = false;
  bool ideal_arithmetic = false;    // Products are summed as IEEE f32. The cycles stay the same.
  int host_threads = 1;             // 0 for all.
  DramObserver dram_observer = {};  // Only with values.
  // Of each bank, the part from address 0 that kernels may touch. The host reserves only that.
  std::optional<int64_t> dram_bank_bytes = {};
  Watch watch = {};  // Asked during a long kernel, on any host thread.
};

// One chip. Memory lasts from kernel to kernel; nothing else does, so a kernel's cycles depend only
// on the kernel, its arguments and the values that its kLoad statements read. Moving a buffer by a
// multiple of the alignment does not change them.
class Simulator {
 public:
  Simulator(const Device& device, const SimulatorOptions& options);
  ~Simulator();

  // The host's view of a range of memory, to write or to read. Only with values.
  absl::StatusOr<absl::Span<std::byte>> Dram(int32_t bank, int64_t address, int64_t size);
  absl::StatusOr<absl::Span<std::byte>> L1(Core core, int64_t address, int64_t size);

  // From now on, `size` bytes at `address` of the first banks are those that `banks` points to.
  // They count as written, and have to outlive the simulator. Only with values.
  absl::Status AttachDram(int64_t address, int64_t size, std::vector<std::byte*> banks);
  // Marks a range as free in every bank, or in every core. Only `poison` takes notice; the host's
  // views above mark a range as written.
  void DiscardDram(int64_t address, int64_t size);
  void DiscardL1(int64_t address, int64_t size);

  // `arguments` has a list for each of the kernel's cores. A fault in the kernel is kInternal.
  // The profile gets at most `max_intervals` intervals.
  absl::StatusOr<KernelProfile> Run(absl::string_view name, const Kernel& kernel,
                                    absl::Span<const std::vector<int64_t>> arguments,
                                    int64_t max_intervals = 0);
  // The same without keeping time, for a kernel whose cycles are known.
  absl::Status RunUntimed(absl::string_view name, const Kernel& kernel,
                          absl::Span<const std::vector<int64_t>> arguments);

  // Those that runs with values have met since the last call.
  Hazards TakeHazards();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_SIM_SIMULATOR_H_
