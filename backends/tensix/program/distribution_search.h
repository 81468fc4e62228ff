#ifndef TILEWRIGHT_BACKENDS_TENSIX_PROGRAM_DISTRIBUTION_SEARCH_H_
#define TILEWRIGHT_BACKENDS_TENSIX_PROGRAM_DISTRIBUTION_SEARCH_H_

#include <vector>

#include "absl/types/span.h"
#include "backends/tensix/program/device_program.h"
#include "backends/tensix/program/menu.h"
#include "xla/interruption.h"

namespace tilewright::tensix {

// Puts in L1 each tensor that only kernels touch, that could fit, and that no pin has placed.
void AssumeL1(DeviceProgram& program);

// Chooses an offer for each step that has a menu, and with it the distributions of the tensors that
// are in L1, so that the estimated cycles are fewest and all fits. Some tensors go back to DRAM.
//
// It is a beam search through the steps. A state is what L1 holds, and how. Where L1 runs out, a
// state may give up a tensor after the fact, and pays for the trips through DRAM that it had saved.
absl::StatusOr<std::vector<const Offer*>> SearchDistributions(DeviceProgram& program,
                                                              absl::Span<Menu* const> menus,
                                                              Interruption& interruption);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_PROGRAM_DISTRIBUTION_SEARCH_H_
