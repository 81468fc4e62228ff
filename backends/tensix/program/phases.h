#ifndef TILEWRIGHT_BACKENDS_TENSIX_PROGRAM_PHASES_H_
#define TILEWRIGHT_BACKENDS_TENSIX_PROGRAM_PHASES_H_

#include <vector>

#include "backends/tensix/program/device_program.h"
#include "backends/tensix/program/pinning.h"

// The parts of CompileProgram(), in order.

namespace tilewright::tensix {

// The instructions in an order that keeps few bytes alive at once.
std::vector<Instruction*> OrderForMemory(const Computation& computation);

// For each tensor, the stretches in which it holds a value that is still needed.
using Lifetimes = std::vector<std::vector<Lifetime>>;

// Lists the steps, with a tensor for each value. Whatever is overwritten in place, carried round a
// loop or returned is copied first, so that the program is right before any copy is removed.
absl::StatusOr<Lifetimes> ListSteps(DeviceProgram& program);

// Refuses tensors so far beyond any DRAM that sums of their bytes would overflow.
absl::Status CheckSizes(const DeviceProgram& program);

// Removes each copy whose two ends are never needed at once, by making them one tensor, and turns
// the others into kernels.
absl::Status CoalesceCopies(DeviceProgram& program, Lifetimes lifetimes);

// Keeps a collective's tensors through the product before it and the one after it, so that it may
// run beside either.
void MakeRoomForOverlaps(DeviceProgram& program);

// Gives each tensor its format, which is narrower than its type only where the options ask.
void ChooseFormats(DeviceProgram& program);
// By tensor of a finished program, whether options could give it a narrower format.
std::vector<bool> NarrowableTensors(const DeviceProgram& program);

// Chooses the distributions and the plans, and emits each kernel in the room that the tensors leave
// it. It calls SearchDistributions(), PlaceInL1() and TryFinalists().
absl::Status PlanKernels(DeviceProgram& program, StepPins pins, const Watch& watch);
// Gives addresses to the tensors in L1, leaving each step at least `reserved` bytes for its
// circular buffers. Only pinned tensors may leave less. One that finds no gap goes to DRAM. Returns
// the bytes that each step really has.
std::vector<int64_t> PlaceInL1(DeviceProgram& program, const std::vector<int64_t>& reserved);

absl::Status PlaceInDram(DeviceProgram& program);
// Its refusal, which says what takes the room and names only the remedies that would do.
absl::Status TooLargeForDram(const DeviceProgram& program);

// Proves that no two tensors, and no tensor and circular buffer, that are in use at once overlap.
// It works out what is in use from the steps alone.
absl::Status CheckAddresses(const DeviceProgram& program);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_PROGRAM_PHASES_H_
