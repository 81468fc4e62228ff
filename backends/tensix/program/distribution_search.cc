#include "backends/tensix/program/distribution_search.h"

#include <algorithm>
#include <cmath>

#include "backends/tensix/device/costs.h"

namespace tilewright::tensix {
namespace {

// A kernel has up to a dozen distributions on offer, and its readers must get to price most.
constexpr size_t kBeamWidth = 12;
// It keeps the work for a step within a bound. Only tiny tensors could be so many.
constexpr size_t kMostResidents = 48;
// What a trip through DRAM is taken to cost a kernel that is not being priced, as a share of its
// time at DRAM's full rate. One that is past counts in full, so that the search prefers a state
// that really priced it. Of one to come, computing may hide half.
constexpr double kPastTripShare = 1;
constexpr double kFutureTripShare = 0.5;
// Of a loop whose count is known only at run time.
constexpr double kAssumedIterations = 32;

// How often each step is taken to run.
std::vector<double> RunsByStep(const DeviceProgram& program) {
  constexpr double kMostRuns = 1 << 20;  // More would drown the other steps in rounding.
  std::vector<double> runs(program.steps.size(), 1);
  for (int s = 0; s < std::ssize(program.steps); ++s) {
    const Step& step = program.steps[s];
    if (step.kind != Step::Kind::kJump || step.targets[0] > s) continue;
    const Step& first = program.steps[step.targets[0]];
    const bool is_counted =
        first.kind == Step::Kind::kBranch && first.inputs.empty() && first.targets[1] == s + 1;
    const double trips =
        is_counted ? static_cast<double>(std::max<int64_t>(first.trips, 1)) : kAssumedIterations;
    for (int inside = step.targets[0]; inside <= s; ++inside)
      runs[inside] = std::min(runs[inside] * trips, kMostRuns);
  }
  return runs;
}

// Of a kernel's tensor, at most. An update in place or a gather may touch very little of it.
double ShareTouched(const Nest& nest, int position, int64_t pages) {
  const Graph& graph = nest.graph;
  if (graph.lookups.empty()) return 1;
  double touched = 1;
  const auto add = [&](const Access& access, const TileAccess& how, VarSet loops) {
    if (access.tensor == position)
      touched += static_cast<double>(graph.Steps(loops)) * how.share_of_page;
  };
  for (const Value& value : nest.values) {
    if (value.source == Value::Source::kInput)
      add(graph.access(value.node), value.access, value.loops);
  }
  for (const Stage& stage : nest.stages) {
    if (const Output* output = stage.output())
      add(graph.stores[output->store].access, output->access, stage.loops());
  }
  return std::min(touched / static_cast<double>(pages), 1.0);
}

struct Resident {
  int tensor = 0;
  const Distribution* distribution = nullptr;
  int64_t bytes = 0;
};

// What a state did at one step.
struct Decision {
  int previous = -1;
  size_t step = 0;
  const Offer* offer = nullptr;
  absl::InlinedVector<int, 2> spilled = {};
};

struct State {
  double cycles = 0;
  std::vector<Resident> residents = {};  // In the order of their births.
  int decision = -1;
  absl::InlinedVector<int, 2> spilled = {};  // Since that decision.
};

// A state with an offer, once so many of its victims are spilled.
struct Candidate {
  int64_t excess_bytes = 0;
  double score = 0;
  size_t state = 0;
  const Offer* offer = nullptr;
  size_t victims = 0;
};

class BeamSearch {
 public:
  BeamSearch(DeviceProgram& program, absl::Span<Menu* const> menus)
      : program_(program),
        menus_(menus),
        grid_(program.target->resources()),
        runs_(RunsByStep(program)),
        trips_(program.tensors.size()),
        births_(program.steps.size()),
        is_settled_(program.tensors.size()) {
    const double rate = DramBytesPerCycle(*grid_.device, Direction::kRead, grid_.cores());
    for (size_t s = 0; s < program.steps.size(); ++s) {
      for (int position = -1; const int number : program.steps[s].AllTensors()) {
        const Tensor& tensor = program.tensors[number];
        ++position;
        if (!tensor.placement.in_l1() || menus[s] == nullptr) continue;
        if (trips_[number].future == 0) births_[s].push_back(number);
        trips_[number].cycles = static_cast<double>(tensor.bytes()) / rate;
        trips_[number].future += TripsAt(s, position, number);
      }
    }
  }

  absl::StatusOr<std::vector<const Offer*>> Run(Interruption& interruption) && {
    SettleWeightsOfLoops();
    for (step_ = 0; step_ < program_.steps.size(); ++step_) {
      if (interruption.Happened()) return interruption.status();
      if (menus_[step_] != nullptr) Advance();
    }
    return Commit();
  }

 private:
  // Of one tensor, if it were in DRAM.
  struct Trips {
    double cycles = 0;  // For each.
    double past = 0;
    double future = 0;
  };

  double TripsAt(size_t s, int position, int tensor) const {
    const int64_t pages = std::max<int64_t>(program_.tensors[tensor].pages(), 1);
    return runs_[s] * ShareTouched(menus_[s]->lowered()->nests.variants[0].second, position, pages);
  }

  // What is written once and read in every trip of a loop should lie where its reader wants it.
  // The beam has forgotten the other ways in which it could have been written by then.
  void SettleWeightsOfLoops() {
    std::vector<double> written(program_.tensors.size());
    for (size_t s = 0; s < program_.steps.size(); ++s) {
      for (const int tensor : program_.steps[s].outputs) written[tensor] += runs_[s];
    }
    for (size_t s = 0; s < program_.steps.size(); ++s) {
      if (menus_[s] == nullptr || runs_[s] == 1) continue;
      const Step& step = program_.steps[s];
      for (size_t i = 0; i < step.inputs.size(); ++i) {
        const int number = step.inputs[i];
        Tensor& tensor = program_.tensors[number];
        if (!tensor.placement.in_l1() || IsPinned(number) || is_settled_[number] ||
            written[number] >= runs_[s] || tensor.pages() < grid_.cores())
          continue;
        tensor.placement.distribution = BestForReader(s, i);
        is_settled_[number] = true;
      }
    }
  }

  Distribution BestForReader(size_t s, size_t input) const {
    std::vector<Placement> placements;
    for (const int tensor : program_.steps[s].AllTensors())
      placements.push_back(program_.tensors[tensor].placement);
    const PageGrid pages = placements[input].distribution.pages;
    std::vector<Distribution> ways = {placements[input].distribution};
    for (int64_t down = 1; down <= std::min<int64_t>(pages.rows, grid_.cores()); down *= 2) {
      const Shards shards{CeilDivide(pages.rows, down),
                          CeilDivide(pages.columns, grid_.cores() / down), 1, down};
      ways.push_back(Distribution::Sharded(pages, MemoryKind::kL1, shards, grid_.row_by_row()));
    }
    return std::ranges::min(ways, {}, [&](const Distribution& way) {
      placements[input].distribution = way;
      return std::ranges::min(menus_[s]->OffersFor(placements, {}), {}, &Offer::cycles).cycles;
    });
  }

  double CostOfSpilling(int tensor) const {
    return kPastTripShare * trips_[tensor].past * trips_[tensor].cycles;
  }
  double Promise(int tensor) const {
    return kFutureTripShare * trips_[tensor].future * trips_[tensor].cycles;
  }
  int64_t LastStepOf(int tensor) const { return program_.StepsOf(program_.tensors[tensor]).last; }
  bool IsPinned(int tensor) const { return program_.tensors[tensor].pinned != Tensor::Pinned::kNo; }
  bool IsTouched(int tensor) const { return std::ranges::count(touched_, tensor) > 0; }

  // What a byte of L1 gains by holding the tensor for a step.
  double Merit(int tensor) const {
    const auto steps = static_cast<double>(LastStepOf(tensor) - static_cast<int64_t>(step_) + 1);
    return (trips_[tensor].past + trips_[tensor].future) / steps;
  }

  void Spill(State& state, int tensor) const {
    std::erase_if(state.residents, [&](const Resident& r) { return r.tensor == tensor; });
    state.spilled.push_back(tensor);
    state.cycles += CostOfSpilling(tensor);
  }

  // What may make room for this step, the least deserving first.
  std::vector<Resident> VictimsIn(const State& state) const {
    std::vector<Resident> victims = state.residents;
    std::erase_if(victims,
                  [&](const Resident& r) { return IsPinned(r.tensor) || IsTouched(r.tensor); });
    std::ranges::stable_sort(victims, {}, [&](const Resident& r) { return Merit(r.tensor); });
    return victims;
  }

  // The tensors that are born here, the most deserving first.
  std::vector<OpenResult> OpenResults() {
    std::vector<int>& born = births_[step_];
    std::ranges::stable_sort(born, std::greater(), [&](int tensor) { return Merit(tensor); });
    std::vector<OpenResult> open;
    open.reserve(born.size());
    for (const int tensor : born) {
      using enum OpenResult::Freedom;
      const Tensor::Pinned pinned = program_.tensors[tensor].pinned;
      open.push_back({static_cast<int>(std::ranges::find(touched_, tensor) - touched_.begin()),
                      is_settled_[tensor]               ? kNone
                      : pinned == Tensor::Pinned::kNo   ? kAnywhere
                      : pinned == Tensor::Pinned::kToL1 ? kWithinL1
                                                        : kNone});
    }
    return open;
  }

  std::vector<Placement> PlacementsIn(const State& state) const {
    std::vector<Placement> placements;
    placements.reserve(touched_.size());
    for (const int tensor : touched_) {
      Placement& placement = placements.emplace_back(program_.tensors[tensor].placement);
      if (!placement.in_l1() || trips_[tensor].past == 0) continue;
      const auto resident = std::ranges::find(state.residents, tensor, &Resident::tensor);
      placement.distribution =
          resident != state.residents.end() ? *resident->distribution : InDram(tensor);
    }
    return placements;
  }

  Distribution InDram(int tensor) const {
    return Distribution::InDram(program_.tensors[tensor].placement.distribution.pages,
                                grid_.device->dram_banks);
  }

  // The promises are those that are left after this step.
  void AddCandidates(size_t number, const std::vector<Offer>& offers,
                     std::vector<Candidate>& candidates) const {
    const State& state = beam_[number];
    const std::vector<Resident> victims = VictimsIn(state);
    int64_t held = 0;
    double score = state.cycles;
    for (const Resident& resident : state.residents) {
      held += resident.bytes;
      score -= Promise(resident.tensor);
    }
    for (const Offer& offer : offers) {
      Candidate candidate{held + offer.result_bytes - grid_.l1_bytes +
                              std::max(offer.buffer_bytes, menus_[step_]->least_buffer_bytes()),
                          score + offer.cycles * runs_[step_], number, &offer};
      for (size_t i = 0; i < offer.results.size(); ++i) {
        if (offer.results[i].memory == MemoryKind::kL1)
          candidate.score -= Promise(births_[step_][i]);
      }
      for (const Resident& victim : victims) {
        if (candidate.excess_bytes <= 0 && victims.size() - candidate.victims < kMostResidents)
          break;
        candidate.excess_bytes -= victim.bytes;
        candidate.score += CostOfSpilling(victim.tensor) + Promise(victim.tensor);
        ++candidate.victims;
      }
      candidate.excess_bytes = std::max<int64_t>(candidate.excess_bytes, 0);
      candidates.push_back(candidate);
    }
  }

  State Follow(const Candidate& candidate) const {
    State state = beam_[candidate.state];
    if (candidate.victims > 0) {
      const std::vector<Resident> victims = VictimsIn(state);
      for (size_t i = 0; i < candidate.victims; ++i) Spill(state, victims[i].tensor);
    }
    state.cycles += candidate.offer->cycles * runs_[step_];
    for (size_t i = 0; const Distribution& result : candidate.offer->results) {
      const int tensor = births_[step_][i++];
      if (result.memory != MemoryKind::kL1) continue;
      state.residents.push_back(
          {tensor, &result, result.slots() * TileBytes(program_.tensors[tensor].placement.format)});
    }
    std::erase_if(state.residents, [&](const Resident& resident) {
      return LastStepOf(resident.tensor) <= static_cast<int64_t>(step_);
    });
    return state;
  }

  // States that differ only in the distributions of waiting tensors would crowd out the others.
  bool AreAlike(const State& a, const State& b) const {
    return std::ranges::equal(a.residents, b.residents, [&](const Resident& x, const Resident& y) {
      return x.tensor == y.tensor && (!IsTouched(x.tensor) || *x.distribution == *y.distribution);
    });
  }

  // The step's own operands may be what leaves it no room, so one state does without them.
  void AddStateWithoutOperands() {
    State state = beam_[0];
    for (const Resident& resident : beam_[0].residents) {
      if (IsTouched(resident.tensor) && !IsPinned(resident.tensor)) Spill(state, resident.tensor);
    }
    if (!state.spilled.empty()) beam_.push_back(std::move(state));
  }

  void Advance() {
    touched_ = program_.steps[step_].AllTensors();
    AddStateWithoutOperands();
    const std::vector<OpenResult> open = OpenResults();
    std::vector<const std::vector<Offer>*> offers;
    offers.reserve(beam_.size());
    for (const State& state : beam_)
      offers.push_back(&menus_[step_]->OffersFor(PlacementsIn(state), open));
    for (int position = 0; const int tensor : touched_) {
      const double trips = TripsAt(step_, position++, tensor);
      trips_[tensor].past += trips;
      trips_[tensor].future -= trips;
    }

    std::vector<Candidate> candidates;
    for (size_t i = 0; i < beam_.size(); ++i) AddCandidates(i, *offers[i], candidates);
    std::ranges::stable_sort(candidates, {},
                             [](const Candidate& c) { return std::pair(c.excess_bytes, c.score); });
    std::vector<State> next;
    for (const Candidate& candidate : candidates) {
      if (next.size() == kBeamWidth || candidate.excess_bytes > candidates[0].excess_bytes) break;
      State state = Follow(candidate);
      if (std::ranges::any_of(next, [&](const State& other) { return AreAlike(state, other); }))
        continue;
      decisions_.push_back(
          {state.decision, step_, candidate.offer, std::exchange(state.spilled, {})});
      state.decision = static_cast<int>(decisions_.size()) - 1;
      next.push_back(std::move(state));
    }
    beam_ = std::move(next);
  }

  std::vector<const Offer*> Commit() {
    std::vector<const Offer*> chosen(program_.steps.size());
    std::vector<int> spilled;
    for (int d = beam_[0].decision; d >= 0; d = decisions_[d].previous) {
      const Decision& decision = decisions_[d];
      chosen[decision.step] = decision.offer;
      spilled.insert(spilled.end(), decision.spilled.begin(), decision.spilled.end());
      for (size_t i = 0; const int tensor : births_[decision.step])
        program_.tensors[tensor].placement.distribution = decision.offer->results[i++];
    }
    for (const int tensor : spilled)
      program_.tensors[tensor].placement.distribution = InDram(tensor);
    return chosen;
  }

  DeviceProgram& program_;
  absl::Span<Menu* const> menus_;
  const Resources& grid_;
  std::vector<double> runs_;              // By step.
  std::vector<Trips> trips_;              // By tensor.
  std::vector<std::vector<int>> births_;  // By step, the tensors that it is the first to touch.
  std::vector<bool> is_settled_;  // By tensor: whether its distribution in L1 is already chosen.
  std::vector<Decision> decisions_;
  std::vector<State> beam_ = {State()};  // The best first.
  size_t step_ = 0;
  std::vector<int> touched_;  // That step's tensors.
};

}  // namespace

void AssumeL1(DeviceProgram& program) {
  const Resources& grid = program.target->resources();
  // Whether a kernel is the first to touch it, by writing it, and nothing else ever does.
  std::vector<std::optional<bool>> is_for_kernels(program.tensors.size());
  for (const Step& step : program.steps) {
    for (const int tensor : step.inputs)
      is_for_kernels[tensor] = is_for_kernels[tensor].value_or(false);
    for (const int tensor : step.outputs)
      is_for_kernels[tensor] = is_for_kernels[tensor].value_or(true);
    if (step.kind == Step::Kind::kKernel) continue;
    for (const int tensor : step.AllTensors()) is_for_kernels[tensor] = false;
  }
  for (size_t i = 0; Tensor & tensor : program.tensors) {
    if (!is_for_kernels[i++].value_or(false) || tensor.kind != Tensor::Kind::kScratch ||
        tensor.pinned != Tensor::Pinned::kNo || tensor.pages() == 0 ||
        tensor.bytes() / grid.cores() > grid.l1_bytes - kLeastBufferBytes)
      continue;
    tensor.placement.distribution =
        Distribution::InRuns(tensor.placement.distribution.pages, grid.cores(), grid.row_by_row());
  }
}

absl::StatusOr<std::vector<const Offer*>> SearchDistributions(DeviceProgram& program,
                                                              absl::Span<Menu* const> menus,
                                                              Interruption& interruption) {
  return BeamSearch(program, menus).Run(interruption);
}

}  // namespace tilewright::tensix
