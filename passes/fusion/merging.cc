#include "passes/fusion/merging.h"

#include <algorithm>
#include <map>
#include <queue>
#include <set>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "hlo/products.h"
#include "passes/control_flow/loop.h"

namespace tilewright::fusion {
namespace {

constexpr size_t kMostMembers = 96;
// Pairs grow with the square of the readers, and a value with many is cheap beside them.
constexpr size_t kMostSiblings = 6;
// Estimates are not exact, and a value that is read once is a sure gain.
constexpr double kFavourForOneRead = 1.2;
// A source is small if its reader gives this many times its bytes.
constexpr int64_t kSmallShare = 64;
// A kernel that gives no more than this is mostly its launch.
constexpr int64_t kLaunchBoundBytes = 16 << 10;
// Each takes some of a kernel's few buffers, and the next merge takes longer to estimate.
constexpr int kMostInALaunch = 8;

bool IsReduce(const Instruction& instruction) { return instruction.opcode() == Opcode::kReduce; }

bool HasOverlappingWindows(const Instruction& reader) {
  const auto* convolution = reader.attributes_if<ConvolutionConfig>();
  const Window* window =
      convolution != nullptr ? &convolution->window : reader.attributes_if<Window>();
  return window != nullptr && std::ranges::any_of(window->dims, [](const WindowDimension& w) {
           return w.size > w.stride * w.base_dilation;
         });
}

bool IsReadInSlices(const Instruction& value) {
  return std::ranges::count(value.users(), Opcode::kSlice, &Instruction::opcode) > 1;
}

class Merger {
 public:
  Merger(ValueGraph& graph, std::vector<Members> groups, Rewriter& rewriter)
      : graph_(graph), rewriter_(rewriter) {
    // A group reads only what precedes its last member, and all else is a unit by itself.
    const std::vector<Instruction*>& order = graph.order();
    unit_of_.assign(order.size(), -1);
    units_.resize(order.size());
    for (Members& members : groups) {
      const int unit = graph.PositionOf(*members.back());
      for (const Instruction* member : members) unit_of_[graph.PositionOf(*member)] = unit;
      units_[unit].cycles = *graph.Cycles(members);
      units_[unit].members = std::move(members);
    }
    for (int i = 0; i < std::ssize(order); ++i) {
      units_[i].rank = i;
      if (unit_of_[i] < 0) unit_of_[i] = i;
    }
    for (const Instruction* value : order) {
      if (graph.IsView(*value) && !graph.IsComputed(*value)) continue;
      auto connect = [&](const Instruction& reader, std::optional<bool> = {}) {
        if (UnitOf(*value) == UnitOf(reader)) return;
        units_[UnitOf(*value)].readers.insert(UnitOf(reader));
        units_[UnitOf(reader)].sources.insert(UnitOf(*value));
      };
      graph.ForEachReader(*value, connect);
      for (const Instruction* successor : value->control_successors()) connect(*successor);
    }
  }

  std::vector<Members> Run() && {
    for (const Round round : {Round::kWithoutProducts, Round::kSmallSources, Round::kAll}) {
      round_ = round;
      Pairs pairs;
      for (int unit = 0; unit < std::ssize(units_); ++unit)
        AddPairs(unit, /*only_later=*/true, pairs);
      while (!pairs.empty()) {
        Propose(std::exchange(pairs, {}));
        while (!candidates_.empty()) TakeBestCandidate();
        for (const int unit : std::exchange(grown_, {}))
          AddPairs(unit, /*only_later=*/false, pairs);
      }
    }
    MergeChainsOfThree();
    MergeLaunchBoundUnits();
    std::ranges::sort(units_, {}, &Unit::rank);
    std::vector<Members> groups;
    for (Unit& unit : units_) {
      if (!unit.members.empty()) groups.push_back(std::move(unit.members));
    }
    return groups;
  }

 private:
  enum class Round : uint8_t {
    // Norms and softmaxes come together first, so that no product takes a part of one.
    kWithoutProducts,
    // Such as a scale for each channel. Each would else double the pairs to estimate.
    kSmallSources,
    kAll,
  };

  struct Unit {
    Members members;  // Empty for what is not fused.
    std::set<int> sources;
    std::set<int> readers;
    double cycles = 0;
    int rank = 0;     // Sources have lower ones.
    int version = 0;  // Grows with each merge, which outdates the candidates that name it.
  };
  using Pairs = std::vector<std::pair<int, int>>;
  struct Candidate {
    double saving = 0;
    int a = 0, b = 0;
    int version_a = 0, version_b = 0;
    bool operator<(const Candidate& other) const {
      return std::tie(saving, other.a, other.b) < std::tie(other.saving, a, b);
    }
  };

  int UnitOf(const Instruction& instruction) const {
    return unit_of_[graph_.PositionOf(instruction)];
  }

  bool Contains(int unit, bool (*test)(const Instruction&)) const {
    return std::ranges::any_of(units_[unit].members,
                               [&](const Instruction* member) { return test(*member); });
  }

  // Such weights can stay in the cores that use them, if each uses one piece.
  bool HasWeightsOfALoop(int unit) const {
    return Contains(unit, [](const Instruction& member) {
      return IsProduct(member) && Loop::ElementRead(member.operand(1)).has_value();
    });
  }

  // As one layer of a stack is. Products can read it where it lies, unless a sibling has taken it.
  bool IsSliceForProducts(int unit) const {
    return units_[unit].members.back()->opcode() == Opcode::kDynamicSlice &&
           std::ranges::all_of(units_[unit].readers,
                               [&](int reader) { return Contains(reader, IsProduct); });
  }

  bool MayMerge(int unit) const {
    const Members& members = units_[unit].members;
    return !members.empty() &&
           (!graph_.IsSolitary(*members.back()) || members.back()->shape().is_tuple()) &&
           (round_ != Round::kWithoutProducts ||
            !(Contains(unit, IsProduct) || IsSliceForProducts(unit)));
  }

  bool IsWorthEstimating(int a, int b) const {
    if (units_[a].rank > units_[b].rank) std::swap(a, b);
    const Instruction& last = *units_[a].members.back();
    // A kernel that gives a tuple can give nothing else.
    if (last.shape().is_tuple() ||
        (units_[b].members.back()->shape().is_tuple() && units_[a].readers != std::set{b}))
      return false;
    if (round_ == Round::kSmallSources) {
      return units_[a].readers == std::set{b} && !Contains(a, IsProduct) &&
             last.shape().byte_size() <=
                 units_[b].members.back()->shape().byte_size() / kSmallShare;
    }
    if (!Contains(a, IsProduct) || !units_[a].readers.contains(b)) return true;
    // Two products in one kernel must share their rows, which one saved read does not pay for.
    if (Contains(b, IsProduct) && units_[a].readers.size() > 1 && !Contains(a, IsReduce) &&
        !Contains(b, IsReduce))
      return false;
    if (HasWeightsOfALoop(a) && IsReadInSlices(last)) return false;
    // Overlapping windows would compute the product again for each of their taps.
    bool repeats = false;
    graph_.ForEachReader(last, [&](const Instruction& reader, std::optional<bool>) {
      repeats |= UnitOf(reader) == b && HasOverlappingWindows(reader);
    });
    return !repeats;
  }

  Members Union(const Members& a, const Members& b) const {
    const auto position = [this](const Instruction* member) { return graph_.PositionOf(*member); };
    Members members;
    std::ranges::merge(a, b, std::back_inserter(members), {}, position, position);
    return members;
  }

  bool ShareASource(int a, int b) const {
    return std::ranges::any_of(units_[a].sources,
                               [&](int source) { return units_[b].sources.contains(source); });
  }

  // Whether one of the two reduces, for the other alone, a value that both read.
  bool IsNormalization(int a, int b) const {
    if (units_[a].rank > units_[b].rank) std::swap(a, b);
    return round_ == Round::kWithoutProducts && units_[a].readers == std::set{b} &&
           Contains(a, IsReduce) && ShareASource(a, b);
  }

  bool IsOpen(int a, int b) const {
    return a != b && MayMerge(a) && MayMerge(b) &&
           units_[a].members.size() + units_[b].members.size() <= kMostMembers &&
           IsWorthEstimating(a, b) && Between(a, b);
  }

  void AddPairs(int unit, bool only_later, Pairs& pairs) const {
    if (!MayMerge(unit)) return;
    std::set<int> partners = units_[unit].readers;
    for (const int source : units_[unit].sources) {
      partners.insert(source);
      const std::set<int>& siblings = units_[source].readers;
      if (siblings.size() <= kMostSiblings) partners.insert(siblings.begin(), siblings.end());
    }
    for (const int other : partners) {
      if ((!only_later || other > unit) && IsOpen(unit, other)) pairs.emplace_back(unit, other);
    }
  }

  void Propose(const Pairs& pairs) {
    std::vector<Members> unions;
    for (const auto& [a, b] : pairs) unions.push_back(Union(units_[a].members, units_[b].members));
    for (size_t i = 0; const absl::StatusOr<double>* merged : graph_.CyclesOfEach(unions)) {
      const auto [a, b] = pairs[i++];
      if (!merged->ok()) continue;
      const double apart = units_[a].cycles + units_[b].cycles;
      const double saving = apart * (IsNormalization(a, b) ? kFavourForOneRead : 1) - **merged;
      if (saving > 0) candidates_.push({saving, a, b, units_[a].version, units_[b].version});
    }
  }

  // Whether all that the first gives goes to the other two, and all that the middle one gives to
  // the last, in a chain that can gain as a whole though no pair of it does: a softmax between two
  // products, or a norm whose statistics take a step of their own.
  bool IsChainOfThree(int first, int middle, int last) const {
    if (!MayMerge(first) || units_[first].members.back()->shape().is_tuple() ||
        units_[middle].members.back()->shape().is_tuple() || Contains(middle, IsProduct) ||
        units_[last].members.back()->shape().is_tuple() ||
        units_[first].members.size() + units_[middle].members.size() + units_[last].members.size() >
            kMostMembers)
      return false;
    const std::set<int>& readers = units_[first].readers;
    if (Contains(first, IsProduct))
      return readers.size() == 1 && Contains(middle, IsReduce) && Contains(last, IsProduct);
    return Contains(first, IsReduce) && !Contains(last, IsProduct) &&
           (readers.size() == 1 || readers == std::set{middle, last}) && ShareASource(first, last);
  }

  void MergeChainsOfThree() {
    for (int middle = 0; middle < std::ssize(units_); ++middle) {
      if (!MayMerge(middle) || units_[middle].readers.size() != 1) continue;
      const int last = *units_[middle].readers.begin();
      if (!MayMerge(last)) continue;
      for (const int first : std::set(units_[middle].sources)) {
        if (!IsChainOfThree(first, middle, last)) continue;
        const absl::StatusOr<double> merged = graph_.Cycles(
            Union(units_[first].members, Union(units_[middle].members, units_[last].members)));
        const double apart = units_[first].cycles + units_[middle].cycles + units_[last].cycles;
        if (!merged.ok() ||
            *merged >= apart * (Contains(first, IsProduct) ? 1 : kFavourForOneRead) ||
            !rewriter_.Permit("fusion", *units_[last].members.back()))
          continue;
        for (const int earlier : {middle, first}) Merge(earlier, last, {});
        units_[last].cycles = *merged;
        break;
      }
    }
  }

  bool IsLaunchBound(int unit) const {
    const Members& members = units_[unit].members;
    return MayMerge(unit) && members.back()->shape().rank() > 0 &&
           members.back()->shape().byte_size() <= kLaunchBoundBytes &&
           std::ranges::all_of(members, [](const Instruction* member) {
             return Has(member->opcode(), kElementwise);
           });
  }

  // Small maps of one size share a launch, though they have nothing else in common. Such are each
  // layer's scales for its channels, and the updates of its biases.
  void MergeLaunchBoundUnits() {
    struct Launch {
      int unit = 0;
      int count = 0;
    };
    std::map<Dims, Launch> open;
    for (int unit = 0; unit < std::ssize(units_); ++unit) {
      if (!IsLaunchBound(unit)) continue;
      Launch& launch = open[units_[unit].members.back()->shape().dims()];
      if (launch.count > 0 && launch.count < kMostInALaunch && IsOpen(launch.unit, unit)) {
        Propose({{launch.unit, unit}});
        while (!candidates_.empty()) TakeBestCandidate();
      }
      const bool has_joined = launch.count > 0 && unit_of_[launch.unit] == unit_of_[unit];
      launch = {unit_of_[unit], has_joined ? launch.count + 1 : 1};
    }
  }

  // What must follow the earlier unit and is ranked before the later one; or nothing if the later
  // needs one of those, since merging would then close a cycle.
  std::optional<std::vector<int>> Between(int a, int b) const {
    if (units_[a].rank > units_[b].rank) std::swap(a, b);
    std::vector<int> found = {a};
    absl::flat_hash_set<int> seen;
    for (size_t i = 0; i < found.size(); ++i) {
      for (const int reader : units_[found[i]].readers) {
        if (reader == b && i > 0) return std::nullopt;
        if (units_[reader].rank < units_[b].rank && seen.insert(reader).second)
          found.push_back(reader);
      }
    }
    found.erase(found.begin());
    return found;
  }

  // Deals the ranks out again so that the sources of `later` come before the pair, and the readers
  // of `earlier` after it.
  void Rerank(int earlier, int later, std::vector<int> after) {
    std::vector<int> before = {later};
    absl::flat_hash_set<int> seen;
    for (size_t i = 0; !after.empty() && i < before.size(); ++i) {
      for (const int source : units_[before[i]].sources) {
        if (units_[source].rank > units_[earlier].rank && seen.insert(source).second)
          before.push_back(source);
      }
    }
    auto by_rank = [&](int unit) { return units_[unit].rank; };
    std::ranges::sort(before, {}, by_rank);
    std::ranges::sort(after, {}, by_rank);
    before.insert(before.end() - 1, earlier);
    before.insert(before.end(), after.begin(), after.end());
    std::vector<int> ranks;
    std::ranges::transform(before, std::back_inserter(ranks), by_rank);
    std::ranges::sort(ranks);
    for (size_t i = 0; i < before.size(); ++i) units_[before[i]].rank = ranks[i];
  }

  // A pair of which one has grown since is estimated again only when its turn comes, so the work
  // does not grow with the square of a unit's neighbours.
  void TakeBestCandidate() {
    const Candidate best = candidates_.top();
    candidates_.pop();
    if (units_[best.a].version == best.version_a && units_[best.b].version == best.version_b)
      return TryMerge(best);
    const int a = unit_of_[best.a];
    const int b = unit_of_[best.b];
    if (IsOpen(a, b)) Propose({{a, b}});
  }

  void TryMerge(const Candidate& candidate) {
    auto [earlier, later] = std::pair(candidate.a, candidate.b);
    if (units_[earlier].rank > units_[later].rank) std::swap(earlier, later);
    std::optional<std::vector<int>> after = Between(earlier, later);
    if (!after || !rewriter_.Permit("fusion", *units_[later].members.back())) return;
    Merge(earlier, later, *std::move(after));
    units_[later].cycles = *graph_.Cycles(units_[later].members);
    grown_.insert(later);
  }

  // `after` is what Between() gives.
  void Merge(int earlier, int later, std::vector<int> after) {
    Rerank(earlier, later, std::move(after));
    Unit& kept = units_[later];
    Unit& gone = units_[earlier];
    kept.members = Union(gone.members, kept.members);
    for (const Instruction* member : std::exchange(gone.members, {}))
      unit_of_[graph_.PositionOf(*member)] = later;
    for (const auto& [forward, backward] :
         {std::pair(&Unit::readers, &Unit::sources), {&Unit::sources, &Unit::readers}}) {
      for (const int neighbour : std::exchange(gone.*forward, {})) {
        (units_[neighbour].*backward).erase(earlier);
        if (neighbour == later) continue;
        (units_[neighbour].*backward).insert(later);
        (kept.*forward).insert(neighbour);
      }
    }
    ++kept.version;
    ++gone.version;
  }

  ValueGraph& graph_;
  Rewriter& rewriter_;
  std::vector<Unit> units_;
  std::vector<int> unit_of_;  // By position.
  std::priority_queue<Candidate> candidates_;
  std::set<int> grown_;  // Since their pairs were last proposed.
  Round round_ = Round::kWithoutProducts;
};

}  // namespace

std::vector<Members> MergeByBenefit(ValueGraph& graph, std::vector<Members> groups,
                                    Rewriter& rewriter) {
  return Merger(graph, std::move(groups), rewriter).Run();
}

}  // namespace tilewright::fusion
