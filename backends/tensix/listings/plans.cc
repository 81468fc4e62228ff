#include <set>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "backends/tensix/listings/listings.h"
#include "backends/tensix/listings/wording.h"
#include "backends/tensix/nest/printer.h"
#include "backends/tensix/pins/pins.h"

namespace tilewright::tensix {
namespace {

using enum Choice::Kind;

// How a loser's estimate differs from the winner's: the resource whose work grew by the most
// cycles.
std::string WhatGrew(const RankedPlan& loser, const RankedPlan& winner) {
  const Load growth = Load(loser.estimate.load) += winner.estimate.load * -1;
  if (2 * growth.Longest() < loser.estimate.cycles - winner.estimate.cycles) {
    return loser.cores > winner.cores ? "more cores take longer to start"
                                      : "less of its transfers hides behind computing";
  }
  return absl::StrFormat("%.0f more cycles of %s", growth.Longest(), growth.Limit());
}

std::string WhyItLost(const RankedPlan& loser, const RankedPlan& winner, const PlacedNest& placed) {
  if (!loser.fits) return Schedule(placed, loser.plan).FindShortage()->ToString();
  if (loser.trial_cycles && winner.trial_cycles) {
    return absl::StrCat(*loser.trial_cycles, " simulated cycles in a trial, against ",
                        *winner.trial_cycles);
  }
  const double change = 100 * (loser.estimate.cycles / winner.estimate.cycles - 1);
  if (change < 0 && winner.trial_cycles)
    return absl::StrFormat("not timed, and %.1f%% faster by the estimate alone", -change);
  if (change < 0) return absl::StrFormat("%.1f%% faster, but the pin rules it out", -change);
  if (change < 0.05) return "no faster";
  return absl::StrFormat("%.1f%% slower: %s", change, WhatGrew(loser, winner));
}

class PlanLister {
 public:
  PlanLister(const DeviceProgram& program, const NamedKernel& named)
      : program_(program),
        named_(named),
        kernel_(*named.step->kernel),
        placed_(kernel_.nest(), kernel_.resources),
        plan_(Tightened(placed_, kernel_.plan())),
        schedule_(placed_, plan_) {}

  std::string List() && {
    Line(absl::StrCat("name: \"", absl::CEscape(named_.name), "\""),
         absl::CEscape(named_.step->instruction->location()));
    if (named_.same_as.empty()) {
      ListNest();
      ListEstimate();
    } else {
      Comment(absl::StrCat("As ", named_.same_as, "."));
    }
    ListChoices();
    ListTensors("operand", named_.step->inputs);
    ListTensors("result", named_.step->outputs);
    if (named_.same_as.empty()) ListRunnersUp();
    return absl::StrCat("\nkernel {\n", text_, "}\n");
  }

  std::string ListWhatIsShared() && {
    ListNest();
    ListEstimate();
    ListChoices();
    ListRunnersUp();
    return std::move(text_);
  }

 private:
  void Comment(absl::string_view comment) { absl::StrAppend(&text_, "  # ", comment, "\n"); }

  void Line(absl::string_view field, absl::string_view comment = "") {
    absl::StrAppend(
        &text_, "  ",
        comment.empty() ? std::string(field) : absl::StrFormat("%-38s  # %s", field, comment),
        "\n");
  }

  std::string ValueNames(const std::vector<int>& values) const {
    return absl::StrJoin(values, " ", [&](std::string* out, int value) {
      out->append(ValueName(placed_.nest, value));
    });
  }

  void ListNest() {
    for (const std::string& loop : DescribeLoops(placed_.nest)) Comment("Loop " + loop);
    for (int s = 0; const Stage& stage : placed_.nest.stages) {
      Comment(absl::StrCat("Stage ", s++, ": ", Describe(stage), ": ", ValueNames(stage.reads),
                           " -> ",
                           stage.output() == nullptr ? ValueNames(stage.results)
                                                     : absl::StrCat("out", stage.output()->store)));
    }
  }

  void ListEstimate() {
    const RankedPlan& chosen = kernel_.plans[0];
    const double cycles = chosen.estimate.cycles;
    const Load& load = chosen.estimate.load;
    Comment(
        absl::StrFormat("Estimate: %.0f cycles on %d core%s, limited by %s; %d of %d bytes of L1",
                        cycles, chosen.cores, chosen.cores == 1 ? "" : "s",
                        2 * load.Longest() < cycles ? "launch and latency" : load.Limit(),
                        chosen.l1_bytes, kernel_.resources.l1_bytes));
    Comment(
        absl::StrFormat("Busy cycles: compute %.0f, reader %.0f, writer %.0f, DRAM %.0f, NoC %.0f",
                        load.compute, load.reader, load.writer, load.dram, load.noc));
  }

  void ListChoices() {
    Line(absl::StrCat("grid_x: ", kernel_.resources.grid_x, " grid_y: ", kernel_.resources.grid_y));
    if (kernel_.lowered->nests.variants.size() > 1) Line(ToString(plan_.holding));
    for (const Choice choice : ChoicesOf(placed_))
      Line(ToString(placed_.nest, choice, ValueOf(plan_, choice)), Explain(choice));
  }

  std::string ExplainInput(int value) const {
    const Value& input = placed_.nest.values[value];
    const size_t tensor = placed_.nest.graph.access(input.node).tensor;
    const size_t inputs = named_.step->inputs.size();
    constexpr absl::string_view kLevels[] = {"the kernel", "a unit", "a pass", "a carried block"};
    const std::string source = tensor < inputs ? absl::StrCat("operand ", tensor)
                                               : absl::StrCat("result ", tensor - inputs);
    if (schedule_.Find(Buffer::Role::kShard, value) >= 0)
      return absl::StrCat(source, ", used in its shard");
    const bool is_promoted = ValueOf(plan_, {kPromoted, value}) != 0;
    return absl::StrCat(
        source, ", by ", Name(placed_.accesses[value].mode), ", ",
        is_promoted
            ? absl::StrCat("held for ", kLevels[static_cast<int>(schedule_.LevelOfValue(value))])
            : "streamed");
  }

  std::string Explain(Choice choice) const {
    switch (choice.kind) {
      case kSplit:
        if (plan_.members() == 1) return "";
        return absl::StrCat("each member takes up to ", schedule_.split_share(), " of ",
                            schedule_.Steps(plan_.split), " steps",
                            schedule_.splits_reduction() ? ", and they combine their results" : "");
      case kGroups:
        if (schedule_.units() == 1) return "";
        return absl::StrCat("each takes up to ", schedule_.units_per_group(), " of ",
                            schedule_.units(), " units");
      case kBlock:
        return absl::StrCat("of ", schedule_.Steps(choice.index));
      case kPromoted:
        return ExplainInput(choice.index);
      default:
        return "";
    }
  }

  void ListTensors(absl::string_view field, const std::vector<int>& tensors) {
    for (int i = 0; const int number : tensors) {
      const Tensor& tensor = program_.tensors[number];
      const Distribution& distribution = tensor.placement.distribution;
      Line(absl::StrCat(field, " { number: ", i++, " ",
                        ToPin(distribution, program_.target->resources()), " }"),
           tensor.placement.in_l1() || distribution.shards
               ? absl::StrCat(Describe(tensor), ", ", distribution.ToString())
               : Describe(tensor));
    }
  }

  void ListRunnersUp() {
    std::set<std::string> listed = {""};
    for (const RankedPlan& other : kernel_.plans) {
      const PlacedNest placed(kernel_.lowered->nests.For(other.plan.holding), kernel_.resources);
      const std::string differences = Differences(placed, Tightened(placed, other.plan), plan_);
      if (!listed.insert(differences).second) continue;
      Comment(absl::StrCat("Runner-up on ", other.cores, other.cores == 1 ? " core, " : " cores, ",
                           WhyItLost(other, kernel_.plans[0], placed)));
      Comment("  " + differences);
    }
  }

  const DeviceProgram& program_;
  const NamedKernel& named_;
  const PlannedKernel& kernel_;
  PlacedNest placed_;
  Plan plan_;
  Schedule schedule_;
  std::string text_;
};

}  // namespace

std::string ListPlan(const DeviceProgram& program, const Step& step) {
  return PlanLister(program, {"", &step, ""}).ListWhatIsShared();
}

absl::StatusOr<std::string> ListPlans(const DeviceProgram& program) {
  std::string text = absl::StrCat(
      "# The plan for ", absl::CEscape(program.module->name()), " on ",
      absl::CEscape(program.target->device().name),
      ". --xla_tensix_pin_file takes any part of it.\nformat_version: ", kPinFormatVersion, "\n");
  for (const NamedKernel& kernel : KernelsOf(program)) text += PlanLister(program, kernel).List();
  return text;
}

}  // namespace tilewright::tensix
