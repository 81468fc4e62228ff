#ifndef TILEWRIGHT_BACKENDS_VIEWS_SUMMARY_H_
#define TILEWRIGHT_BACKENDS_VIEWS_SUMMARY_H_

#include <string>

#include "backends/report.pb.h"

namespace tilewright {

// The few lines that hlo-run prints.
std::string Summarize(const Report& report);

}  // namespace tilewright

#endif  // TILEWRIGHT_BACKENDS_VIEWS_SUMMARY_H_
