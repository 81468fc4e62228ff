#ifndef TILEWRIGHT_TUNING_ADVICE_PROPOSAL_H_
#define TILEWRIGHT_TUNING_ADVICE_PROPOSAL_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "backends/report.pb.h"
#include "flags/options.h"
#include "hlo/module.h"
#include "tuning/advice/resize.h"

namespace tilewright {

// What a change asks of the user, the least first.
enum class Price : uint8_t { kNothing, kPrecision, kEdit, kHardware };

// A change that may help, and that an experiment will judge.
struct Proposal {
  std::string name;    // In a few words, for the lists of those that were fruitless or untried.
  std::string change;  // As in Report::Experiment, as are the next three.
  Price price = Price::kNothing;
  std::string caveat = {};
  double work = 1;

  std::vector<std::string> options = {};  // "--xla_...=...".
  std::optional<Resizing> resizing = {};
  std::vector<std::string> kernels_to_pin = {};  // Their pins are still to be found.

  // The causes of lost time that it may lessen, and the part of that which it is likely to save.
  // They decide only the order of the experiments.
  std::vector<absl::string_view> causes = {};
  double likely_saving = 0;
  bool saves_memory = false;

  // Changes of one kind, such as two fidelities, have a family and a step in it. A higher step asks
  // more, and is shown only if it gains more.
  std::string family = {};
  int step = 0;
  bool combines = false;  // It is mild, and holds whatever the other options are.
};

// What proposals are made from. The report is that of the run, or of its failure to fit.
struct Situation {
  const Module& module;
  const Options& options;
  const Report& report;
};

std::vector<Proposal> OptionProposals(const Situation& situation);
std::vector<Proposal> SizeProposals(const Situation& situation);

// Both kinds, the likeliest first. After a failure, only those that save memory.
std::vector<Proposal> Propose(const Situation& situation, bool may_resize);

}  // namespace tilewright

#endif  // TILEWRIGHT_TUNING_ADVICE_PROPOSAL_H_
