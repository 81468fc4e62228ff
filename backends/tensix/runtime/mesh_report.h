#ifndef TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_MESH_REPORT_H_
#define TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_MESH_REPORT_H_

#include "backends/tensix/runtime/executor.h"

namespace tilewright::tensix {

// Adds the collectives and the links, with their cycles, and any shardings that were chosen.
void DescribeMesh(const Runnable& runnable, const Execution& execution, Report& report);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_MESH_REPORT_H_
