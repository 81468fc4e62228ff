#ifndef TILEWRIGHT_BACKENDS_TENSIX_SIM_SIMULATOR_H_
#define TILEWRIGHT_BACKENDS_TENSIX_SIM_SIMULATOR_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "backends/tensix/device/device.h"
#include "backends/tensix/kernel/kernel.h"

namespace tilewright::tensix {

struct SimulatorOptions {
  bool values = true;   // If false, only time is kept, and no memory is allocated.
  bool poison = false;  // Fills free memory with NaNs, and checks each read.
  int host_threads = 1;
};

struct KernelProfile {
  int64_t cycles = 0;  // With the gap before the launch.
  int64_t dram_bytes = 0;
  int64_t noc_bytes = 0;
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

  // `arguments` has a list for each of the kernel's cores. A fault in the kernel is kInternal.
  absl::StatusOr<KernelProfile> Run(absl::string_view name, const Kernel& kernel,
                                    absl::Span<const std::vector<int64_t>> arguments);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_SIM_SIMULATOR_H_
