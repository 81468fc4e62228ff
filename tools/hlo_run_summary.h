#ifndef TILEWRIGHT_TOOLS_HLO_RUN_SUMMARY_H_
#define TILEWRIGHT_TOOLS_HLO_RUN_SUMMARY_H_

#include <string>

#include "backends/report.pb.h"

namespace tilewright {

// The few lines that hlo-run prints.
std::string Summarize(const Report& report);

}  // namespace tilewright

#endif  // TILEWRIGHT_TOOLS_HLO_RUN_SUMMARY_H_
