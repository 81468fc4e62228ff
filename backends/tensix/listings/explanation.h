#ifndef TILEWRIGHT_BACKENDS_TENSIX_LISTINGS_EXPLANATION_H_
#define TILEWRIGHT_BACKENDS_TENSIX_LISTINGS_EXPLANATION_H_

#include "backends/tensix/program/device_program.h"

namespace tilewright {
class Report;
}  // namespace tilewright

namespace tilewright::tensix {

// Gives each of the report's kernels that has details its fused graph, plan, code and Python lines.
void ExplainKernels(const DeviceProgram& program, Report& report);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_LISTINGS_EXPLANATION_H_
