#ifndef TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_REPORTING_H_
#define TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_REPORTING_H_

#include "backends/tensix/runtime/executor.h"

namespace tilewright::tensix {

// Fills in the device's part of a report.
void Describe(const Runnable& runnable, const Execution& execution, const RunOptions& options,
              Report& report);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_REPORTING_H_
