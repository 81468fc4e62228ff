#include "tuning/advice/advisor.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "backends/report.h"
#include "flags/option_table.h"
#include "jit/stopwatch.h"
#include "tuning/advice/findings.h"
#include "tuning/advice/proposal.h"
#include "xla/shell.h"
#include "xla/status.h"

namespace tilewright {
namespace {

using Arguments = std::vector<Literal>;

absl::StatusOr<Compiler> WithOptions(const Compiler& compiler,
                                     const std::vector<std::string>& options) {
  std::string quoted;
  for (const absl::string_view option : options) {
    const size_t value = option.find('=') + 1;
    absl::StrAppend(&quoted, option.substr(0, value), "\"",
                    absl::StrReplaceAll(option.substr(value), {{"\\", "\\\\"}, {"\"", "\\\""}}),
                    "\" ");
  }
  return compiler.WithFlags(quoted);
}

// Dumps and checks are there to watch the user's own compilation.
absl::StatusOr<Compiler> ForExperiments(const Compiler& compiler) {
  std::vector<std::string> quiet = {"--xla_verify_pass_results=false"};
  for (const OptionInfo* option : ChangedOptions(compiler.options())) {
    if (option->group == OptionInfo::Group::kDumps)
      quiet.push_back(absl::StrCat("--", option->name, "=", option->print(Options())));
  }
  ASSIGN_OR_RETURN(const Compiler quieted, WithOptions(compiler, quiet));
  return quieted.WithSharedPlans();
}

// The mild changes that have helped, all at once. Nothing if there are fewer than two.
std::optional<Proposal> Combination(const std::vector<Outcome>& outcomes) {
  Proposal all = {.name = "the mild changes together", .change = "", .family = "", .step = 1};
  std::vector<std::string> names;
  for (const Outcome& outcome : outcomes) {
    const Proposal& part = outcome.proposal;
    if (!part.combines || outcome.gain < kLeastGain) continue;
    names.push_back(part.name);
    all.options.insert(all.options.end(), part.options.begin(), part.options.end());
    all.price = std::max(all.price, part.price);
  }
  if (names.size() < 2) return std::nullopt;
  all.change = absl::StrCat("Combine ", absl::StrJoin(names.begin(), names.end() - 1, ", "),
                            " and ", names.back(), ".");
  if (all.price == Price::kPrecision)
    all.caveat = "This trades away precision, and the errors of its parts add up.";
  return all;
}

double MatrixFlops(const Report& report) {
  double flops = 0;
  for (const Report::Kernel& kernel : report.kernels()) flops += kernel.matrix_flops();
  return flops;
}

class Advisor {
 public:
  Advisor(const AdviceRequest& request, Compiler compiler, Report& report)
      : request_(request),
        compiler_(std::move(compiler)),
        report_(report),
        advice_(*report.mutable_advice()),
        watch_([this](const Progress&) { return CheckTheClock(); }) {}

  absl::Status Run() {
    advice_.set_budget_seconds(request_.budget_seconds);
    if (const std::string obstacle = FindBaseline(); obstacle.empty()) {
      TryAll(Propose({request_.module, compiler_.options(), baseline_}, request_.may_resize));
      ReportOutcomes(std::move(outcomes_), baseline_, report_);
      NoteIfDataSteersTheTime();
    } else {
      advice_.set_conclusion(absl::StrCat("No experiment was run, since ", obstacle, "."));
    }
    advice_.set_spent_seconds(stopwatch_.seconds());
    return interruption_;
  }

 private:
  absl::Status CheckTheClock() {
    interruption_.Update(Tell(request_.watch, progress_));
    RETURN_IF_ERROR(interruption_);
    if (stopwatch_.seconds() < deadline_) return absl::OkStatus();
    return absl::DeadlineExceededError("the budget is spent");
  }

  absl::StatusOr<Arguments> ArgumentsFor(const Module& module) const {
    return request_.arguments_for ? request_.arguments_for(module) : Arguments();
  }

  absl::StatusOr<Report> Time(const Compiler& compiler, std::unique_ptr<Module> module,
                              const Arguments& arguments) const {
    ASSIGN_OR_RETURN(const Program program,
                     compiler.Compile(std::move(module), request_.passes, watch_));
    Report report;
    RETURN_IF_ERROR(
        program.Run(arguments, {.timing_only = true, .watch = watch_}, report).status());
    return report;
  }

  // Says what is in the way, if anything is.
  std::string FindBaseline() {
    baseline_ = report_;
    if (report_.has_failure()) return "";
    if (report_.kernels().empty()) return "no kernel runs on a device";
    absl::StatusOr<Arguments> arguments = ArgumentsFor(request_.module);
    if (arguments.ok()) arguments_ = *std::move(arguments);
    // A run with values may have gone another way than time alone would.
    if (!arguments_.empty()) {
      absl::StatusOr<Report> alone = Time(compiler_, request_.module.Clone(), arguments_);
      if (alone.ok()) baseline_ = *std::move(alone);
    }
    if (baseline_.total() == kUnknown)
      return "data decides how often a loop runs, and time alone has no total to compare";
    advice_.set_baseline_seconds(baseline_.device_seconds());
    return "";
  }

  void NoteIfDataSteersTheTime() {
    if (std::abs(baseline_.device_seconds() - report_.device_seconds()) <=
        kLeastGain * report_.device_seconds())
      return;
    absl::StrAppendFormat(advice_.mutable_conclusion(),
                          "%sData steers this run, and time alone takes %.2f times as long. The "
                          "experiments' times and gains are those of time alone.",
                          advice_.conclusion().empty() ? "" : " ",
                          baseline_.device_seconds() / report_.device_seconds());
  }

  void TryAll(const std::vector<Proposal>& proposals) {
    progress_.total = std::ssize(proposals) + 1;
    double longest = 0;
    for (const Proposal& proposal : proposals) {
      // The combination is likely to gain the most, so time is kept for it.
      deadline_ = request_.budget_seconds - (Combination(outcomes_) ? longest : 0);
      const Stopwatch stopwatch;
      if (Try(proposal) && proposal.combines) longest = std::max(longest, stopwatch.seconds());
      ++progress_.done;
    }
    deadline_ = request_.budget_seconds;
    const std::optional<Proposal> all = Combination(outcomes_);
    if (!all || !Try(*all)) return;
    const double gain = outcomes_.back().gain;
    const auto does_as_well = [&](const Outcome& part) {
      return part.proposal.combines && gain < part.gain + kLeastGain;
    };
    if (std::ranges::none_of(outcomes_, does_as_well)) return;
    outcomes_.pop_back();
    advice_.add_fruitless(all->name);
  }

  // Whether it has given an outcome.
  bool Try(const Proposal& proposal) {
    absl::StatusOr<Outcome> outcome = Conduct(proposal);
    if (outcome.ok()) {
      outcomes_.push_back(*std::move(outcome));
      return true;
    }
    if (CheckTheClock().ok()) {
      advice_.add_fruitless(proposal.name);
    } else {
      advice_.add_untried(proposal.name);
    }
    return false;
  }

  absl::StatusOr<std::string> FindPins(const Proposal& proposal) const {
    ASSIGN_OR_RETURN(const Program program,
                     compiler_.Compile(request_.module.Clone(), request_.passes, watch_));
    ASSIGN_OR_RETURN(const std::string pins,
                     program.FindFasterPins(proposal.kernels_to_pin, watch_));
    if (pins.empty()) return absl::NotFoundError("no plan is faster");
    return "--xla_tensix_pins=" + pins;
  }

  absl::StatusOr<Report> TimeResized(const Compiler& compiler, const Resizing& resizing) const {
    ASSIGN_OR_RETURN(std::unique_ptr<Module> module, Resized(request_.module, resizing));
    ASSIGN_OR_RETURN(const Arguments arguments,
                     report_.has_failure() ? Arguments() : ArgumentsFor(*module));
    return Time(compiler, std::move(module), arguments);
  }

  // Work that is left out would pass for a gain. It may have moved to the host, or have stayed the
  // same under a larger batch, as where an expert's capacity was worked out in Python.
  bool IsComparable(const Proposal& proposal, const Report& tried) const {
    constexpr double kNearlyAll = 0.98;
    if (tried.total() == kUnknown) return false;
    if (baseline_.has_failure()) return true;
    return tried.host_instructions_size() <= baseline_.host_instructions_size() &&
           (proposal.work <= 1 ||
            MatrixFlops(tried) >= kNearlyAll * proposal.work * MatrixFlops(baseline_));
  }

  absl::StatusOr<Outcome> Conduct(const Proposal& proposal) {
    RETURN_IF_ERROR(CheckTheClock());
    std::vector<std::string> flags = proposal.options;
    if (!proposal.kernels_to_pin.empty()) {
      ASSIGN_OR_RETURN(flags.emplace_back(), FindPins(proposal));
    }
    ASSIGN_OR_RETURN(const Compiler compiler, WithOptions(compiler_, flags));
    ASSIGN_OR_RETURN(const Report tried, proposal.resizing
                                             ? TimeResized(compiler, *proposal.resizing)
                                             : Time(compiler, request_.module.Clone(), arguments_));
    if (!IsComparable(proposal, tried))
      return absl::FailedPreconditionError("its time leaves out work that the run's has");

    if (proposal.resizing) {
      std::vector<Resizing> resizings = request_.resizings;
      resizings.push_back(*proposal.resizing);
      flags.push_back(ResizeFlag(resizings));
    }
    Outcome outcome = Judge(proposal, baseline_, tried);
    std::vector<std::string> words = request_.command;
    words.insert(words.end(), flags.begin(), flags.end());
    outcome.command = ShellLine(words);
    outcome.flags = std::move(flags);
    return outcome;
  }

  const AdviceRequest& request_;
  const Compiler compiler_;
  Report& report_;
  Report::Advice& advice_;

  const Stopwatch stopwatch_;
  double deadline_ = request_.budget_seconds;
  Progress progress_ = {"trying changes"};
  const Watch watch_;
  absl::Status interruption_;  // What the user's watch has said.

  Arguments arguments_;
  Report baseline_;
  std::vector<Outcome> outcomes_;
};

}  // namespace

absl::Status Advise(const AdviceRequest& request, Report& report) {
  ASSIGN_OR_RETURN(Compiler compiler, ForExperiments(request.compiler));
  return Advisor(request, std::move(compiler), report).Run();
}

}  // namespace tilewright
