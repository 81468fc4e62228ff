#include "tuning/advice/findings.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "backends/views/pairing.h"
#include "xla/shell.h"

namespace tilewright {
namespace {

const char* Name(Price price) {
  constexpr const char* kNames[] = {"nothing", "precision", "edit", "hardware"};
  return kNames[static_cast<int>(price)];
}

// Whether a lower step of its family does as well. After a failure, any that fits does.
bool IsOutdone(const Outcome& outcome, const std::vector<Outcome>& all, bool has_failed) {
  const Proposal& own = outcome.proposal;
  return !own.family.empty() && std::ranges::any_of(all, [&](const Outcome& other) {
    return other.proposal.family == own.family && other.proposal.step < own.step &&
           (has_failed || outcome.gain < other.gain + kLeastGain);
  });
}

// Other hardware helps with nearly every loss, and so says nothing about any.
void LeadLossesToExperiments(const std::vector<Outcome>& shown, const Report& baseline,
                             Report& report) {
  absl::flat_hash_map<std::string, int> places;
  for (int k = 0; k < baseline.kernels_size(); ++k) places[baseline.kernels(k).name()] = k;
  for (Report::Loss& loss : *report.mutable_losses()) {
    std::map<std::tuple<Price, int, size_t, double>, int> cheapest_first;
    for (int e = 0; e < std::ssize(shown); ++e) {
      const Proposal& proposal = shown[e].proposal;
      double saved = 0;
      for (const int k : loss.kernels()) {
        if (const auto place = places.find(report.kernels(k).name()); place != places.end())
          saved += shown[e].saved_seconds[place->second];
      }
      if (proposal.price != Price::kHardware && saved >= kLeastGain * baseline.device_seconds())
        cheapest_first[{proposal.price, proposal.step, shown[e].flags.size(), -saved}] = e;
    }
    if (cheapest_first.empty()) continue;
    const auto& [rank, e] = *cheapest_first.begin();
    loss.set_experiment(e);
    loss.set_saved_seconds(-std::get<double>(rank));
    loss.set_advice(shown[e].proposal.change);
    loss.set_flag(ShellLine(shown[e].flags));
  }
}

std::string WhatSetsTheLimit(const Report& baseline) {
  const std::string roofline =
      absl::StrFormat("The roofline, which %s sets, is %.0f%% of the time.",
                      baseline.roofline_limit() == "DRAM" ? "DRAM" : "the matrix unit",
                      100 * baseline.roofline_seconds() / baseline.device_seconds());
  std::map<std::string, double> lost;
  for (const Report::Kernel& kernel : baseline.kernels())
    lost[kernel.cause()] += kernel.cycles() - kernel.roofline_cycles();
  for (const Report::Collective& collective : baseline.collectives())
    lost["collectives"] += collective.cycles();
  const auto& [cause, cycles] =
      *std::ranges::max_element(lost, {}, [](const auto& entry) { return entry.second; });
  return absl::StrFormat("%s The largest cause of the rest is \"%s\", with %.0f%%.", roofline,
                         cause, 100 * cycles / baseline.cycles());
}

std::string Conclusion(const std::vector<Outcome>& shown, const Report& baseline,
                       const Report::Advice& advice) {
  if (shown.empty() && advice.fruitless().empty()) return "No experiment was run.";
  if (baseline.has_failure()) return shown.empty() ? "Nothing that was tried makes it fit." : "";
  if (!shown.empty() && shown[0].proposal.price == Price::kNothing) return "";
  return absl::StrCat("Nothing that was tried gains 1%", shown.empty() ? "" : " for free", ". ",
                      WhatSetsTheLimit(baseline));
}

}  // namespace

Outcome Judge(Proposal proposal, const Report& baseline, const Report& tried) {
  const double work = proposal.work;
  Outcome outcome = {std::move(proposal), {}, {}, tried.device_seconds(), 0, {}};
  if (baseline.has_failure()) return outcome;
  outcome.gain = 1 - tried.device_seconds() / work / baseline.device_seconds();
  outcome.saved_seconds.resize(baseline.kernels_size());
  for (const KernelPair& pair : PairKernels(baseline, tried)) {
    const double before = SecondsOf(baseline, pair.before);
    for (const int k : pair.before) {
      outcome.saved_seconds[k] =
          SecondsOf(baseline, {k}) * (1 - SecondsOf(tried, pair.after) / work / before);
    }
  }
  return outcome;
}

void ReportOutcomes(std::vector<Outcome> outcomes, const Report& baseline, Report& report) {
  Report::Advice& advice = *report.mutable_advice();
  std::ranges::stable_sort(outcomes, {}, [](const Outcome& outcome) {
    return std::pair(outcome.proposal.price, -outcome.gain);
  });
  std::vector<Outcome> shown;
  for (const Outcome& outcome : outcomes) {
    const bool helps = baseline.has_failure() || outcome.gain >= kLeastGain;
    if (helps && !IsOutdone(outcome, outcomes, baseline.has_failure())) {
      shown.push_back(outcome);
    } else {
      advice.add_fruitless(outcome.proposal.name);
    }
  }
  for (const Outcome& outcome : shown) {
    Report::Experiment& experiment = *report.add_experiments();
    experiment.set_change(outcome.proposal.change);
    experiment.mutable_flags()->Add(outcome.flags.begin(), outcome.flags.end());
    experiment.set_device_seconds(outcome.device_seconds);
    experiment.set_gain(outcome.gain);
    experiment.set_work(outcome.proposal.work);
    experiment.set_price(Name(outcome.proposal.price));
    experiment.set_caveat(outcome.proposal.caveat);
    experiment.set_command(outcome.command);
  }
  LeadLossesToExperiments(shown, baseline, report);
  advice.set_conclusion(Conclusion(shown, baseline, advice));
}

}  // namespace tilewright
