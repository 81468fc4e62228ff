#ifndef TILEWRIGHT_BACKENDS_FAILURE_H_
#define TILEWRIGHT_BACKENDS_FAILURE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

// How an error gets into a report, with the figures that its message only puts into words.

namespace tilewright {

class Report;

// A memory of the chip is too small for a module.
struct Shortage {
  std::string memory;
  int64_t needed_bytes = 0;
  int64_t available_bytes = 0;
  std::vector<std::string> remedies;  // Any one will do.
};

// A kResourceExhausted error that carries `shortage` along.
absl::Status ShortageError(absl::string_view place, absl::string_view cause,
                           const Shortage& shortage);

// `stage` is as in Report::Failure.
void ReportFailure(absl::string_view stage, const absl::Status& error, Report& report);

}  // namespace tilewright

#endif  // TILEWRIGHT_BACKENDS_FAILURE_H_
