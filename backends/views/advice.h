#ifndef TILEWRIGHT_BACKENDS_VIEWS_ADVICE_H_
#define TILEWRIGHT_BACKENDS_VIEWS_ADVICE_H_

#include <string>

#include "backends/report.pb.h"

namespace tilewright {

// The summary's lines on the experiments. Empty if none were asked for.
std::string SummarizeAdvice(const Report& report);

}  // namespace tilewright

#endif  // TILEWRIGHT_BACKENDS_VIEWS_ADVICE_H_
