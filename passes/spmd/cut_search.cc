#include "passes/spmd/cut_search.h"

#include <algorithm>
#include <array>
#include <utility>

#include "passes/spmd/axes.h"

namespace tilewright::spmd {
namespace {

using Member = WorkGraph::Member;
using Strand = WorkGraph::Strand;

// How an array lies along an axis, if none of its dimensions is cut.
constexpr int64_t kWhole = -1;
constexpr int64_t kPartial = -2;

constexpr int kMostSweeps = 4;

// A factor for each task and axis, with the seconds that follow.
class Cuts {
 public:
  Cuts(const WorkGraph& work, const Dims& mesh, double seconds_per_argument_byte, RoughCosts& costs)
      : work_(work),
        mesh_(mesh),
        seconds_per_argument_byte_(seconds_per_argument_byte),
        costs_(costs),
        factors_(work.tasks.size(), {kNoFactor, kNoFactor}),
        array_seconds_(work.arrays.size()),
        visits_(work.arrays.size()) {
    for (size_t axis = 0; axis < mesh.size(); ++axis)
      exchanges_.push_back(costs.ExchangeAmong(GroupsAlong(mesh, {static_cast<int64_t>(axis)})));
    for (int64_t t = 0; t < std::ssize(work.tasks); ++t) task_seconds_.push_back(TaskSeconds(t));
  }

  double SecondsOf(const Strand& strand) const {
    double seconds = 0;
    for (const Member& member : strand) seconds += task_seconds_[member.task];
    return seconds;
  }

  void Force(const Strand& strand, size_t axis) { Try(ToCut(strand, axis), axis, true); }

  // Returns whether anything changed.
  bool Sweep(absl::Span<const Strand* const> strands) {
    bool has_changed = false;
    for (size_t axis = 0; axis < mesh_.size(); ++axis) {
      for (const Strand* strand : strands)
        has_changed |= Try(ToCut(*strand, axis), axis) || Try(ToLeaveWhole(*strand, axis), axis);
      for (int64_t t = 0; t < std::ssize(work_.tasks); ++t) has_changed |= TryEachFactor(t, axis);
    }
    return has_changed;
  }

  ArgumentSplits OfArguments() const {
    ArgumentSplits splits;
    for (size_t t = 0; t < work_.argument_count; ++t) {
      Split& split = splits.emplace_back(work_.tasks[t].link.rule.factors.size());
      for (int64_t axis = 0; axis < std::ssize(mesh_); ++axis) {
        if (factors_[t][axis] != kNoFactor) split[factors_[t][axis]].push_back(axis);
      }
    }
    return splits;
  }

 private:
  int64_t ShardsOf(int64_t task, int64_t factor) const {
    int64_t count = 1;
    for (size_t axis = 0; axis < mesh_.size(); ++axis)
      count *= factor != kNoFactor && factors_[task][axis] == factor ? mesh_[axis] : 1;
    return count;
  }

  Dims SizesAt(WorkGraph::End end) const {
    const Link& link = work_.tasks[end.task].link;
    Dims sizes = work_.arrays[link.values[end.array]].shape->dims();
    for (size_t d = 0; d < sizes.size(); ++d)
      sizes[d] /= ShardsOf(end.task, link.rule.arrays[end.array][d]);
    return sizes;
  }

  // Only evenly, and not where shards would need halos.
  bool MayCut(Member member, size_t axis) const {
    if (factors_[member.task][axis] == member.factor) return false;
    const Link& link = work_.tasks[member.task].link;
    const Factor& factor = link.rule.factors[member.factor];
    const int64_t count = ShardsOf(member.task, member.factor) * mesh_[axis];
    for (size_t a = 0; a < link.values.size(); ++a) {
      const Dims& sizes = work_.arrays[link.values[a]].shape->dims();
      for (size_t d = 0; d < sizes.size(); ++d) {
        if (link.rule.arrays[a][d] == member.factor && (sizes[d] == 0 || sizes[d] % count != 0))
          return false;
      }
    }
    return factor.kind != Factor::Kind::kWindowed && factor.MayBeCutInto(count);
  }

  std::vector<Member> ToCut(const Strand& strand, size_t axis) const {
    std::vector<Member> changes;
    std::ranges::copy_if(strand, std::back_inserter(changes),
                         [&](Member member) { return MayCut(member, axis); });
    return changes;
  }

  std::vector<Member> ToLeaveWhole(const Strand& strand, size_t axis) const {
    std::vector<Member> changes;
    for (const auto [task, factor] : strand) {
      if (factors_[task][axis] == factor) changes.push_back({task, kNoFactor});
    }
    return changes;
  }

  // A task that agrees with all its neighbours is left to the steps that take whole strands.
  bool TryEachFactor(int64_t task, size_t axis) {
    const Link& link = work_.tasks[task].link;
    if (std::cmp_greater_equal(task, work_.argument_count) &&
        std::ranges::all_of(link.values, [&](int64_t id) { return array_seconds_[id] == 0; }))
      return false;
    bool has_changed = factors_[task][axis] != kNoFactor && Try({{task, kNoFactor}}, axis);
    for (int64_t factor = 0; factor < std::ssize(link.rule.factors); ++factor)
      has_changed |= MayCut({task, factor}, axis) && Try({{task, factor}}, axis);
    return has_changed;
  }

  double TaskSeconds(int64_t t) const {
    const WorkGraph::Task& task = work_.tasks[t];
    const Shape& first = *work_.arrays[task.link.values[0]].shape;
    if (task.instruction == nullptr || !first.is_array()) return 0;
    absl::InlinedVector<Dims, 4> sizes;
    for (size_t a = 0; a <= task.first_result; ++a) sizes.push_back(SizesAt({t, a}));
    if (task.instruction->opcode() != Opcode::kParameter)
      return task.repeats * costs_.WorkSeconds(*task.instruction, sizes);
    return seconds_per_argument_byte_ * static_cast<double>(Product(sizes[0])) *
           costs_.BytesPerElement(*task.instruction, first.type());
  }

  // The dimension that is cut, or one of the two constants.
  int64_t LieAt(WorkGraph::End end, size_t axis) const {
    const int64_t factor = end.task == WorkGraph::kNone ? kNoFactor : factors_[end.task][axis];
    if (factor == kNoFactor) return kWhole;
    const WorkGraph::Task& task = work_.tasks[end.task];
    if (end.array >= task.first_result && !task.link.rule.factors[factor].is_in_result)
      return kPartial;
    const Dims& dimensions = task.link.rule.arrays[end.array];
    const auto* found = std::ranges::find(dimensions, factor);
    return found == dimensions.end() ? kWhole : found - dimensions.begin();
  }

  // To bring an array from where it is made to all that need it.
  double ArraySeconds(const WorkGraph::Array& array) const {
    double seconds = 0;
    for (size_t axis = 0; axis < mesh_.size(); ++axis) {
      const int64_t made = LieAt(array.maker, axis);
      if (made == kWhole) continue;
      bool is_gathered = array.is_needed_whole;
      bool is_moved = false;
      const auto serve = [&](WorkGraph::End end) {
        const int64_t wanted = LieAt(end, axis);
        is_gathered |= wanted == kWhole;
        is_moved |= wanted != made;
      };
      std::ranges::for_each(array.readers, serve);
      if (array.leader != WorkGraph::kNone) serve(work_.arrays[array.leader].maker);
      if (!is_gathered && !is_moved) continue;
      const double own =
          static_cast<double>(Product(SizesAt(array.maker))) * ByteWidth(array.shape->type());
      const double whole = made == kPartial ? own : own * static_cast<double>(mesh_[axis]);
      seconds += (made == kPartial && is_gathered ? 2 : 1) *
                 exchanges_[axis].Seconds(is_gathered ? whole : own);
    }
    return array.repeats * seconds;
  }

  // Keeps the changes, which name each task once at most, if they save time.
  bool Try(std::vector<Member> changes, size_t axis, bool is_forced = false) {
    constexpr double kLeastGain = 1e-12;
    const auto exchange = [&] {
      for (auto& [task, factor] : changes) std::swap(factors_[task][axis], factor);
    };
    exchange();
    double gain = 0;
    std::vector<std::pair<double*, double>> updates;
    const auto update = [&](double& seconds, double now) {
      gain += seconds - now;
      updates.emplace_back(&seconds, now);
    };
    ++visit_;
    const auto revisit = [&](int64_t id) {
      if (std::exchange(visits_[id], visit_) != visit_)
        update(array_seconds_[id], ArraySeconds(work_.arrays[id]));
    };
    for (const Member& change : changes) {
      update(task_seconds_[change.task], TaskSeconds(change.task));
      for (const int64_t id : work_.tasks[change.task].link.values) {
        revisit(id);
        std::ranges::for_each(work_.arrays[id].followers, revisit);
      }
    }
    if (gain < kLeastGain && !is_forced) {
      exchange();
      return false;
    }
    for (const auto& [seconds, now] : updates) *seconds = now;
    return true;
  }

  const WorkGraph& work_;
  const Dims& mesh_;
  double seconds_per_argument_byte_;
  const RoughCosts& costs_;
  std::vector<RoughCosts::Exchange> exchanges_;  // By axis.
  std::vector<std::array<int64_t, 2>> factors_;  // By task and axis.
  std::vector<double> task_seconds_;
  std::vector<double> array_seconds_;
  std::vector<int64_t> visits_;  // By array, the last try that priced it.
  int64_t visit_ = 0;
};

}  // namespace

std::vector<ArgumentSplits> SearchCuts(const WorkGraph& work, const Dims& mesh,
                                       double seconds_per_argument_byte, RoughCosts& costs) {
  const Cuts uncut(work, mesh, seconds_per_argument_byte, costs);
  std::vector<std::pair<double, size_t>> by_seconds;
  by_seconds.reserve(work.strands.size());
  for (const Strand& strand : work.strands)
    by_seconds.emplace_back(uncut.SecondsOf(strand), by_seconds.size());
  // A light strand serves one layer, and a heavy one would take the axis from many such.
  std::ranges::sort(by_seconds);
  std::vector<const Strand*> strands;
  for (const auto& [seconds, s] : by_seconds) {
    if (seconds > 0) strands.push_back(&work.strands[s]);
  }

  // The batch is among the heaviest, and gains little until all of it is cut.
  std::vector<Cuts> starts = {uncut};
  const size_t heaviest = std::min<size_t>(mesh.size() == 1 ? 2 : 1, strands.size());
  for (size_t axis = 0; axis < mesh.size(); ++axis) {
    for (size_t i = 1; i <= heaviest; ++i)
      starts.emplace_back(uncut).Force(*strands[strands.size() - i], axis);
  }
  std::vector<ArgumentSplits> ends;
  for (Cuts& cuts : starts) {
    int sweeps = 0;
    while (sweeps < kMostSweeps && cuts.Sweep(strands)) ++sweeps;
    ArgumentSplits splits = cuts.OfArguments();
    if (std::ranges::count(ends, splits) == 0 && !std::ranges::all_of(splits, IsWhole))
      ends.push_back(std::move(splits));
  }
  return ends;
}

}  // namespace tilewright::spmd
