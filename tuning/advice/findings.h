#ifndef TILEWRIGHT_TUNING_ADVICE_FINDINGS_H_
#define TILEWRIGHT_TUNING_ADVICE_FINDINGS_H_

#include <string>
#include <vector>

#include "backends/report.pb.h"
#include "tuning/advice/proposal.h"

// From the outcomes of experiments to what the report says.

namespace tilewright {

// A smaller gain is not worth the reader's time.
inline constexpr double kLeastGain = 0.01;

// An experiment that ran to its end.
struct Outcome {
  Proposal proposal;
  std::vector<std::string> flags;
  std::string command;
  double device_seconds = 0;
  double gain = 0;
  std::vector<double> saved_seconds;  // By kernel of the baseline, for equal work.
};

// `baseline` and `tried` are reports of time alone. The first may be that of a failure to fit.
Outcome Judge(Proposal proposal, const Report& baseline, const Report& tried);

// Lists those that help, leads the losses to them, and draws the conclusion. The report's `advice`
// already lists what was refused or not tried.
void ReportOutcomes(std::vector<Outcome> outcomes, const Report& baseline, Report& report);

}  // namespace tilewright

#endif  // TILEWRIGHT_TUNING_ADVICE_FINDINGS_H_
