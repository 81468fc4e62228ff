#include <algorithm>
#include <iterator>

#include "tuning/advice/proposal.h"

namespace tilewright {
namespace {

// The cycles that a proposal is likely to save. One that names no cause may help with any.
double Promise(const Proposal& proposal, const Report& report) {
  const auto addresses = [&](absl::string_view cause) {
    return proposal.causes.empty() || std::ranges::count(proposal.causes, cause) > 0;
  };
  double cycles = 0;
  for (const Report::Kernel& kernel : report.kernels()) {
    if (addresses(kernel.cause())) cycles += kernel.cycles() - kernel.roofline_cycles();
    if (addresses(report.roofline_limit())) cycles += kernel.roofline_cycles();
  }
  return proposal.likely_saving * cycles;
}

}  // namespace

std::vector<Proposal> Propose(const Situation& situation, bool may_resize) {
  std::vector<Proposal> proposals = OptionProposals(situation);
  if (may_resize) std::ranges::move(SizeProposals(situation), std::back_inserter(proposals));
  if (situation.report.has_failure())
    std::erase_if(proposals, [](const Proposal& proposal) { return !proposal.saves_memory; });
  std::ranges::stable_sort(proposals, std::greater(), [&](const Proposal& proposal) {
    return Promise(proposal, situation.report);
  });
  return proposals;
}

}  // namespace tilewright
