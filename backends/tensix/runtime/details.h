#ifndef TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_DETAILS_H_
#define TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_DETAILS_H_

#include "backends/tensix/runtime/executor.h"

namespace tilewright::tensix {

// Adds the loads and the tensors to a report that has its kernels and all its losses.
void DescribeDetails(const Runnable& runnable, const Execution& execution, Report& report);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_DETAILS_H_
