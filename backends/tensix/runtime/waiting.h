#ifndef TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_WAITING_H_
#define TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_WAITING_H_

#include "backends/report.h"
#include "backends/tensix/runtime/execution.h"
#include "backends/tensix/runtime/image.h"

namespace tilewright::tensix {

// Adds all that a card would make its user wait for to a report that has `device_seconds`.
void DescribeWaiting(const Image& image, const Device& device, const Execution& execution,
                     int64_t chips_on_a_host_link, Report& report);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_WAITING_H_
