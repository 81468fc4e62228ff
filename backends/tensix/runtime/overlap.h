#ifndef TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_OVERLAP_H_
#define TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_OVERLAP_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "backends/tensix/ethernet/collectives.h"
#include "backends/tensix/runtime/image.h"

// A collective may run beside the product in the step before or after it, on rows of cores that
// the product gives up. The pair's time is worked out from the times of the two alone.

namespace tilewright::tensix {

// As ImageKernel::turns.
std::vector<int64_t> TurnsOf(const PlannedKernel& kernel);

struct Overlap {
  // Nothing if the two steps cannot run together.
  static std::optional<Overlap> Of(const Image& image, int collective_step, int kernel_step,
                                   const Collective& collective, const System& system,
                                   const Resources& resources);

  // 0 if the two are quicker one after the other.
  int64_t SavedCycles(int64_t collective_cycles, int64_t kernel_cycles) const;

  int collective_step = 0;
  int kernel_step = 0;
  double slowdown = 1;     // Of the kernel, on fewer cores.
  double dram_cycles = 0;  // For which the collective keeps the kernel from DRAM.
  // If one needs the other's results, it works a slice behind. These are one slice's.
  double kernel_share = 0;
  double slice_cycles = 0;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_OVERLAP_H_
