#include "passes/spmd/propagation.h"

#include <algorithm>
#include <deque>
#include <functional>
#include <ranges>

namespace tilewright::spmd {
namespace {

// Each round adds to what the one before allowed. The choices that are least sure come last.
enum class Round : uint8_t { kPassThrough, kAgreed, kDisputed, kPartial };

class Propagator {
 public:
  explicit Propagator(ShardingGraph& graph) : graph_(graph), links_of_(graph.values.size()) {
    for (size_t link = 0; link < graph.links.size(); ++link) {
      for (const int64_t id : graph.links[link].values) links_of_[id].push_back(link);
    }
  }

  void Run(Round round) {
    std::deque<size_t> pending;
    std::vector<bool> is_pending(graph_.links.size(), true);
    for (size_t link = 0; link < graph_.links.size(); ++link) pending.push_back(link);
    for (; !pending.empty(); pending.pop_front()) {
      is_pending[pending.front()] = false;
      for (const int64_t changed : Apply(graph_.links[pending.front()], round)) {
        for (const size_t link : links_of_[changed]) {
          if (is_pending[link]) continue;
          is_pending[link] = true;
          pending.push_back(link);
        }
      }
    }
  }

 private:
  template <typename Order>
  Assignment Assigned(const Link& link, const Order& order, Round round) const {
    Assignment assignment(link.rule, graph_.mesh);
    for (const int64_t a : order) assignment.Follow(a, graph_.values[link.values[a]].split, false);
    if (round < Round::kPartial) return assignment;
    for (const int64_t a : order) assignment.Follow(a, graph_.values[link.values[a]].split, true);
    return assignment;
  }

  // Returns the values that changed.
  ValueIds Apply(const Link& link, Round round) {
    if (round == Round::kPassThrough && !link.rule.passes_through) return {};
    if (std::ranges::all_of(link.values,
                            [&](int64_t id) { return IsWhole(graph_.values[id].split); }))
      return {};
    // In a dispute the larger array stays where it is.
    Dims order = Sequence(std::ssize(link.values));
    std::ranges::stable_sort(order, std::greater(), [&](int64_t a) {
      return graph_.values[link.values[a]].shape.element_count();
    });
    const Assignment assignment = Assigned(link, order, round);
    if (round < Round::kDisputed && assignment != Assigned(link, std::views::reverse(order), round))
      return {};
    ValueIds changed;
    for (size_t a = 0; a < link.values.size(); ++a) {
      if (Extend(graph_.values[link.values[a]], assignment.SplitOf(a)))
        changed.push_back(link.values[a]);
    }
    return changed;
  }

  static bool Extend(Value& value, const Split& wanted) {
    bool has_changed = false;
    for (const int64_t d : value.open) {
      Axes& axes = value.split[d];
      if (!IsPrefix(axes, wanted[d])) continue;
      while (axes.size() < wanted[d].size() && !Uses(value.split, wanted[d][axes.size()])) {
        axes.push_back(wanted[d][axes.size()]);
        has_changed = true;
      }
    }
    return has_changed;
  }

  ShardingGraph& graph_;
  std::vector<std::vector<size_t>> links_of_;  // By value.
};

}  // namespace

void Assignment::Follow(size_t array, const Split& split, bool with_partial_factors) {
  for (size_t d = 0; d < split.size(); ++d) {
    const int64_t number = rule_->arrays[array][d];
    if (number == kNoFactor || !IsPrefix(axes_[number], split[d])) continue;
    const Factor& factor = rule_->factors[number];
    if (!factor.is_in_result && !with_partial_factors) continue;
    Axes& axes = axes_[number];
    while (axes.size() < split[d].size()) {
      const int64_t next = split[d][axes.size()];
      if (Uses(axes_, next) || !factor.MayBeCutInto(mesh_->Count(axes) * mesh_->Count({next})))
        break;
      axes.push_back(next);
    }
  }
}

Split Assignment::SplitOf(size_t array) const {
  Split split;
  split.reserve(rule_->arrays[array].size());
  for (const int64_t factor : rule_->arrays[array])
    split.push_back(factor == kNoFactor ? Axes() : axes_[factor]);
  return split;
}

Axes Assignment::PartialAxes() const {
  Axes partial;
  for (size_t f = 0; f < axes_.size(); ++f) {
    if (!rule_->factors[f].is_in_result) partial = Join(partial, axes_[f]);
  }
  return partial;
}

int64_t Assignment::ShardCount() const {
  int64_t count = 1;
  for (const Axes& axes : axes_) count *= mesh_->Count(axes);
  return count;
}

void Propagate(ShardingGraph& graph) {
  Propagator propagator(graph);
  for (const Round round : {Round::kPassThrough, Round::kAgreed, Round::kDisputed, Round::kPartial})
    propagator.Run(round);
  for (const int64_t id : Join(graph.entry.parameters, graph.entry.results)) {
    Value& value = graph.values[id];
    for (int64_t d = 0; d < value.shape.rank(); ++d) {
      while (value.shape.dim(d) % graph.mesh.Count(value.split[d]) != 0) value.split[d].pop_back();
    }
  }
  for (const auto& [from, to] : graph.ties) graph.values[to].split = graph.values[from].split;
}

}  // namespace tilewright::spmd
