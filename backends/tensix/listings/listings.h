#ifndef TILEWRIGHT_BACKENDS_TENSIX_LISTINGS_LISTINGS_H_
#define TILEWRIGHT_BACKENDS_TENSIX_LISTINGS_LISTINGS_H_

#include <string>

#include "absl/status/statusor.h"
#include "backends/tensix/program/device_program.h"

// The stages of a compiled program, as text.

namespace tilewright::tensix {

// Each kernel's loops and stages.
absl::StatusOr<std::string> ListNests(const DeviceProgram& program);
// Each kernel's read and write relations, and their footprints at each depth of its loops.
absl::StatusOr<std::string> ListAccesses(const DeviceProgram& program);

// A pin file that holds every choice, with the reasons as comments.
absl::StatusOr<std::string> ListPlans(const DeviceProgram& program);

// One kernel's part of that, less the names that set it apart from those that share its plan.
std::string ListPlan(const DeviceProgram& program, const Step& step);

// Each tensor's address and lifetime, and the peak of each memory.
absl::StatusOr<std::string> ListBufferAssignment(const DeviceProgram& program);

// As JSON.
absl::StatusOr<std::string> ListLaunchConfig(const DeviceProgram& program);

// Each distinct kernel's buffers and programs.
absl::StatusOr<std::string> ListKernels(const DeviceProgram& program);
std::string ListKernel(const PlannedKernel& kernel);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_LISTINGS_LISTINGS_H_
