#ifndef TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_LOSSES_H_
#define TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_LOSSES_H_

#include "backends/tensix/runtime/executor.h"

namespace tilewright::tensix {

// Sets the roofline of a report that has its kernels, deals it out among them, and lists all that
// they lose against it, the largest loss first.
void DescribeLosses(const Runnable& runnable, const Execution& execution, Report& report);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_LOSSES_H_
