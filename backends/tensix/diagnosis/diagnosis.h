#ifndef TILEWRIGHT_BACKENDS_TENSIX_DIAGNOSIS_DIAGNOSIS_H_
#define TILEWRIGHT_BACKENDS_TENSIX_DIAGNOSIS_DIAGNOSIS_H_

#include <cstdint>
#include <string>

#include "backends/tensix/device/device.h"
#include "backends/tensix/diagnosis/tensor_bytes.h"
#include "backends/tensix/diagnosis/traits.h"
#include "backends/tensix/sim/profile.h"
#include "flags/options.h"

namespace tilewright::tensix {

// What is known of one kernel. Cycles are those of its slowest launch.
struct Evidence {
  const Device& device;
  const Options& options;
  int grid_cores = 0;

  const KernelTraits& traits;
  const Kernel& kernel;
  bool copies_elements = false;
  TensorBytes tensors = {};

  const KernelProfile& profile;
  double matrix_cycles = 0;  // As in the report.
  bool matrix_unit_sets_roofline = false;
};

// The fields are those of Report::Kernel.
struct Diagnosis {
  std::string cause;
  std::string explanation;
};

// Names what costs the kernel the most beyond its part of the roofline.
Diagnosis Diagnose(const Evidence& evidence);

// For which the vector units are busy, on average over the cores.
double MeanVectorCycles(const KernelProfile& profile);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_DIAGNOSIS_DIAGNOSIS_H_
