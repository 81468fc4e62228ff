#include "backends/tensix/plan/search.h"

#include <algorithm>
#include <deque>
#include <ranges>
#include <utility>

namespace tilewright::tensix {
namespace {

// The blocks that a search starts from: steps of a product's sum, steps of the carried loop, and
// tiles of a product's result.
constexpr int64_t kFirstProductBlock = 8;
constexpr int64_t kFirstCarriedBlock = 32;
constexpr int64_t kFirstResultTiles = 128;
// For each round of refinement, by what share a plan may trail the leader and still take part. A
// broader search allows more.
constexpr double kMostBehind[] = {0.3, 0.1, 0.05, 0.03};
// A plan whose cycles a round leaves above this share of what they were is not refined again.
constexpr double kSettledShare = 0.995;
// A geometry is tried while its cores, never waiting, could come within this factor of the best
// time so far. A search of breadth 1 asks for a clear gain.
constexpr double kHopefulFactor = 1.1;
constexpr double kQuickHopefulFactor = 0.8;
// Each carried block has a fixed cost, so it is cut only when this many times longer than others.
constexpr int64_t kCarriedBlockLead = 8;

// Into how many a pass is cut, in the one step that also promotes inputs.
constexpr int64_t kShortPasses = 8;
// A factor stays promoted only if L1 could hold this many steps of it.
constexpr int64_t kFewestStepsBesideAFactor = 8;

bool Precedes(const RankedPlan& a, const RankedPlan& b) {
  if (a.fits != b.fits) return a.fits;
  return a.fits ? a.estimate.cycles < b.estimate.cycles : a.l1_bytes < b.l1_bytes;
}

class BlockSearch {
 public:
  BlockSearch(const Nest& nest, Holding holding, const Resources& resources,
              const SearchOptions& options)
      : placed_(nest, resources), estimator_(placed_), holding_(holding), options_(options) {
    const Graph& graph = nest.graph;
    for (const int v :
         Members(nest.shared | placed_.product_loops | Only(graph.carried.variable))) {
      if (graph.variables[v].steps() > 1 && !graph.variables[v].serial) free_loops_ |= Only(v);
    }
    blocked_ = Members(free_loops_);
    VarSet sliding = 0;
    for (const Value& value : nest.values) {
      for (const Slide& slide : value.slides) sliding |= Only(slide.along) | Only(slide.taps);
    }
    // Windows share tiles only within a block, so their loops are the last to be cut.
    std::ranges::stable_partition(blocked_, [&](int v) { return !Has(sliding, v); });
    for (int i = 0; i < std::ssize(nest.values); ++i) {
      if (nest.values[i].source == Value::Source::kInput && !Has(placed_.must_promote, i))
        optional_.push_back(i);
      if (!nest.values[i].slides.empty() && placed_.accesses[i].mode > TileAccess::Mode::kHalfPages)
        widenable_ |= Only(placed_.accesses[i].column);
    }
    widenable_ = (placed_.product_loops == 0 ? widenable_ : ~placed_.inner) & free_loops_;
  }

  const PlacedNest& placed() const { return placed_; }

  // Blocks that fill the grid and fit, found without looking at time.
  // Those that are set already stay, if they fit.
  RankedPlan Start(Plan plan) const {
    const Nest& nest = placed_.nest;
    plan.holding = holding_;
    plan.epilogue_in_dst = placed_.has_epilogue;
    plan.blocks.resize(nest.graph.variables.size());
    const auto given = plan.blocks;
    std::ranges::replace(plan.blocks, 0, 1);
    int64_t units_wanted = plan.most_groups;
    for (const int v : blocked_) {
      if (given[v] > 0) units_wanted /= CeilDivide(OwnSteps(plan, v), given[v]);
    }
    for (const int v : blocked_) {
      if (given[v] > 0) continue;
      const int64_t steps = OwnSteps(plan, v);
      int64_t passes = 1;
      if (Has(nest.shared, v) && v != plan.split) {
        passes = std::min(steps, units_wanted);
        units_wanted = CeilDivide(units_wanted, passes);
      }
      plan.blocks[v] = CeilDivide(steps, passes);
    }
    // Saves Shrunk() its first steps.
    while (placed_.product_loops != 0) {
      const VarList shared = Members(nest.shared & free_loops_);
      const Dims blocks = Pick(plan.blocks, Dims(shared.begin(), shared.end()));
      if (Product(blocks) <= kFirstResultTiles) break;
      const int longest = shared[std::ranges::max_element(blocks) - blocks.begin()];
      plan.blocks[longest] = Halved(plan, longest);
    }
    int64_t depth_wanted = kFirstProductBlock;
    for (const int v : std::views::reverse(blocked_)) {
      if (Has(nest.shared, v)) continue;
      plan.blocks[v] =
          Balanced(plan, v, v == nest.graph.carried.variable ? kFirstCarriedBlock : depth_wanted);
      if (v != nest.graph.carried.variable)
        depth_wanted = std::max<int64_t>(depth_wanted / plan.blocks[v], 1);
    }
    plan.promoted = placed_.must_promote | (options_.greedy_promotion ? 0 : Reused(plan));
    if (plan.multicast_in_group || plan.multicast_across_groups) ShareFetching(plan);
    return Finish(Shrunk(std::move(plan)));
  }

  // A plan from elsewhere, made to fit.
  RankedPlan Adopt(const Plan& plan) const { return Finish(Shrunk(plan)); }
  RankedPlan Smallest() const { return Finish(SmallestPlan(placed_, holding_)); }

  // Tries a change to each choice in turn, and keeps those that help.
  RankedPlan Refine(RankedPlan best) const {
    auto attempt = [&](auto&& change) {
      Plan plan = best.plan;
      change(plan);
      if (plan == best.plan) return;
      RankedPlan ranked = Finish(std::move(plan));
      if (Precedes(ranked, best)) best = std::move(ranked);
    };
    for (const int v : blocked_) {
      for (const int64_t block : Neighbours(best.plan, v))
        attempt([&](Plan& p) { p.blocks[v] = block; });
    }
    // Many short passes overlap reading with writing, but only if what they all need stays.
    for (const int v :
         Members(placed_.product_loops != 0 ? free_loops_ & placed_.nest.shared : 0)) {
      attempt([&](Plan& p) {
        p.blocks[v] = Balanced(p, v, CeilDivide(p.blocks[v], kShortPasses));
        p.promoted |= Reused(p);
      });
    }
    // The same tiles in another shape: neither half of such a move helps by itself.
    for (const int wider : Members(widenable_)) {
      for (const int narrower : Members(free_loops_ & ~Only(wider))) {
        for (int64_t factor = 2; factor <= (placed_.product_loops == 0 ? 4 : 2); ++factor) {
          if (best.plan.blocks[wider] >= OwnSteps(best.plan, wider)) break;
          attempt([&](Plan& p) {
            p.blocks[wider] = Balanced(p, wider, factor * p.blocks[wider]);
            p.blocks[narrower] = Balanced(p, narrower, CeilDivide(p.blocks[narrower], factor));
          });
        }
      }
    }
    for (const int i : options_.greedy_promotion ? VarList{} : optional_) {
      attempt([&](Plan& p) {
        p.promoted ^= Only(i);
        // Room for a promoted input often has to come from smaller blocks.
        if (Has(p.promoted, i)) p = Shrunk(p, Only(i));
      });
    }
    for (const int64_t tiles : {2, 4, 8, 16}) attempt([&](Plan& p) { p.stream_tiles = tiles; });
    attempt([](Plan& p) { p.depth = p.depth == 1 ? 2 : 1; });
    if (best.plan.writer_helps) {
      attempt([](Plan& p) { p.writer_helps = false; });
    } else if (placed_.piecemeal_inputs != 0) {
      for (const int64_t rows : {1, 2}) attempt([&](Plan& p) { p = WithWritersHelp(p, rows); });
    }
    if (placed_.has_epilogue) attempt([](Plan& p) { p.epilogue_in_dst = !p.epilogue_in_dst; });
    for (const auto& [is_on, all_send, kind] :
         {std::tuple(best.plan.multicast_in_group, &Plan::all_send_in_group, Multicast::kInGroup),
          {best.plan.multicast_across_groups, &Plan::all_send_across_groups,
           Multicast::kAcrossGroups}}) {
      if (!is_on) continue;
      attempt([&](Plan& p) { p.*all_send = !(p.*all_send); });
      attempt([&](Plan& p) {
        p.writer_multicast = p.writer_multicast == kind ? Multicast::kNone : kind;
      });
    }
    return best;
  }

 private:
  int64_t OwnSteps(const Plan& plan, int v) const { return plan.OwnSteps(placed_.nest.graph, v); }

  // The smallest block that takes no more passes than `block`.
  int64_t Balanced(const Plan& plan, int v, int64_t block) const {
    const int64_t steps = OwnSteps(plan, v);
    return CeilDivide(steps, CeilDivide(steps, std::max<int64_t>(block, 1)));
  }

  int64_t Halved(const Plan& plan, int v) const {
    return Balanced(plan, v, CeilDivide(plan.blocks[v], 2));
  }

  Dims Neighbours(const Plan& plan, int v) const {
    const int64_t steps = OwnSteps(plan, v);
    const int64_t block = plan.blocks[v];
    const int64_t passes = CeilDivide(steps, block);
    Dims blocks;
    for (const int64_t count : {passes * 8, passes * 4, passes * 3, passes * 2, passes + 1,
                                passes - 1, passes / 2, passes / 4}) {
      blocks.push_back(CeilDivide(steps, std::clamp<int64_t>(count, 1, steps)));
    }
    blocks.insert(blocks.end(), {Balanced(plan, v, block - 1), Balanced(plan, v, block + 1)});
    std::ranges::sort(blocks);
    blocks.erase(std::ranges::unique(blocks).begin(), blocks.end());
    return blocks;
  }

  // All cores help to read what is slow to read, and the writer takes one multicast off the reader.
  void ShareFetching(Plan& plan) const {
    for (const int i : optional_) {
      const Value& value = placed_.nest.values[i];
      if (!value.feeds_product || placed_.accesses[i].mode <= TileAccess::Mode::kHalfPages)
        continue;
      const bool is_split = Has(value.loops, plan.split);
      plan.all_send_in_group |= plan.multicast_in_group && !is_split;
      plan.all_send_across_groups |= plan.multicast_across_groups && is_split;
    }
    const bool has_one_pass = Schedule(placed_, plan).Executions(Level::kSplitBlock) == 1;
    plan.writer_multicast = !has_one_pass                  ? Multicast::kNone
                            : plan.multicast_in_group      ? Multicast::kInGroup
                            : plan.multicast_across_groups ? Multicast::kAcrossGroups
                                                           : Multicast::kNone;
  }

  // With all else that the help needs, and with at least so many rows of tiles to share out.
  Plan WithWritersHelp(Plan plan, int64_t rows) const {
    plan.writer_helps = true;
    plan.writer_multicast = Multicast::kNone;
    plan.promoted |= placed_.piecemeal_inputs;
    if (Has(free_loops_, plan.split)) plan.blocks[plan.split] = OwnSteps(plan, plan.split);
    for (const int i : Members(placed_.piecemeal_inputs)) {
      if (const int row = placed_.accesses[i].row; Has(free_loops_, row))
        plan.blocks[row] = std::max(plan.blocks[row], std::min(rows, OwnSteps(plan, row)));
    }
    return plan;
  }

  // The inputs that would be read more than once if they were streamed, or in strips of one tile.
  uint64_t Reused(const Plan& plan) const {
    const Schedule schedule(placed_, plan);
    uint64_t seen = 0;
    uint64_t reused = 0;
    for (int s = 0; s < std::ssize(placed_.nest.stages); ++s) {
      const Stage& stage = placed_.nest.stages[s];
      for (const int i : stage.reads) {
        const Value& value = placed_.nest.values[i];
        if (value.source != Value::Source::kInput) continue;
        const auto enclosing = absl::MakeSpan(stage.order).first(schedule.DepthOf(s, value.loops));
        const bool repeats =
            (!value.slides.empty() && stage.contraction() == nullptr) ||
            schedule.Executions(schedule.LevelOf(stage)) >
                schedule.Executions(schedule.LevelOfValue(i)) ||
            std::ranges::any_of(enclosing, [&](int v) {
              return !Has(value.loops, v) && schedule.Block(s, v) < schedule.Range(v);
            });
        const TileAccess& access = placed_.accesses[i];
        const bool narrows =
            access.mode == TileAccess::Mode::kStrips && stage.contraction() == nullptr &&
            stage.order.back() != access.column && schedule.Range(access.column) > 1;
        if (repeats || narrows || Has(seen, i)) reused |= Only(i);
        seen |= Only(i);
      }
    }
    return reused;
  }

  int64_t Bytes(const Plan& plan) const { return Schedule(placed_, plan).l1_bytes(); }

  // Makes `buffer` smaller, if a choice of ours can.
  bool Shrink(const Schedule& schedule, const Buffer& buffer, uint64_t kept, Plan& plan) const {
    if ((buffer.value < 0 && buffer.stage < 0) || buffer.role == Buffer::Role::kShard) return false;
    const Nest& nest = placed_.nest;
    const bool follows_blocks =
        buffer.stage < 0 || nest.stages[buffer.stage].contraction() != nullptr;
    if (!follows_blocks && buffer.depth <= 2 && plan.stream_tiles > 1) {
      plan.stream_tiles /= 2;
      return true;
    }
    VarSet loops =
        (buffer.value >= 0 ? nest.values[buffer.value].loops : nest.stages[buffer.stage].loops()) &
        free_loops_;
    if (buffer.stage < 0 || !follows_blocks) loops &= ~placed_.inner;
    int longest = kNoVariable;
    int64_t least_bytes = buffer.bytes();
    for (const int v : Members(loops)) {
      least_bytes /= std::min(plan.blocks[v], schedule.Range(v));
      auto length = [&](int u) {
        return plan.blocks[u] * (u == nest.graph.carried.variable ? 1 : kCarriedBlockLead);
      };
      if (plan.blocks[v] > 1 && (longest < 0 || length(v) > length(longest))) longest = v;
    }
    const bool may_stream = buffer.role == Buffer::Role::kWhole &&
                            Has(plan.promoted & ~placed_.must_promote & ~kept, buffer.value);
    // A product is better off streaming a large factor than working in slivers beside it.
    const int64_t share = placed_.product_loops != 0 ? kFewestStepsBesideAFactor : 1;
    if (may_stream && (longest < 0 || least_bytes * share > placed_.resources.l1_bytes)) {
      plan.promoted &= ~Only(buffer.value);
      return true;
    }
    if (longest >= 0) plan.blocks[longest] = Halved(plan, longest);
    return longest >= 0;
  }

  // Shrinks the largest buffer that can be until the plan fits, or is the smallest that there is.
  Plan Shrunk(Plan plan, uint64_t kept = 0) const {
    for (;;) {
      Plan current = plan;
      const Schedule schedule(placed_, current);
      if (schedule.l1_bytes() <= placed_.resources.l1_bytes) return plan;
      Schedule::Buffers buffers = schedule.buffers();
      std::ranges::stable_sort(buffers, std::greater(), &Buffer::bytes);
      int64_t fixed_bytes = 0;
      for (const Buffer& buffer : buffers) {
        if (fixed_bytes > plan.depth * placed_.resources.l1_bytes ||
            Shrink(schedule, buffer, kept, plan))
          break;
        fixed_bytes += buffer.bytes();
      }
      if (plan == current && --plan.depth == 0) return current;
    }
  }

  // Ranks the plan. Greedy promotion first chooses its promoted inputs anew.
  RankedPlan Finish(Plan plan) const {
    if (!options_.greedy_promotion) return Rank(placed_, estimator_, std::move(plan));
    plan.promoted = placed_.must_promote;
    const Schedule streamed(placed_, plan);
    VarList reused = Members(Reused(plan));
    std::ranges::stable_sort(reused, {}, [&](int i) {
      int64_t bytes = TileBytes(placed_.FormatOf(placed_.nest.values[i]));
      for (const int v : placed_.nest.values[i].order) bytes *= streamed.Range(v);
      return bytes;
    });
    for (const int i : reused) {
      plan.promoted |= Only(i);
      if (Bytes(plan) <= placed_.resources.l1_bytes) continue;
      plan.promoted ^= Only(i);
      break;
    }
    return Rank(placed_, estimator_, std::move(plan));
  }

  PlacedNest placed_;
  Estimator estimator_;
  Holding holding_;
  SearchOptions options_;
  VarSet free_loops_ = 0;  // Those whose blocks are ours to choose.
  VarList blocked_;        // The same, as a list.
  VarSet widenable_ =
      0;              // Where a longer block saves work: a product's, or across a window's rows.
  VarList optional_;  // The inputs that may be promoted or streamed.
};

// The most cores that a geometry could keep busy.
int64_t UsefulCores(const Nest& nest, const Plan& plan) {
  const int64_t steps = std::max<int64_t>(nest.graph.Steps(Only(plan.split)), 1);
  return steps / CeilDivide(steps, plan.members()) *
         std::min<int64_t>(plan.most_groups, nest.graph.Steps(nest.shared & ~Only(plan.split)));
}

// A plan, and the search that can refine it.
struct Entrant {
  RankedPlan ranked;
  const BlockSearch* search = nullptr;
};

// Adds a first plan for each geometry, from the most cores down to where they are too few to win.
void AddStarts(const BlockSearch& search, const SearchOptions& options,
               std::vector<Entrant>& entrants) {
  std::vector<std::pair<int64_t, Plan>> geometries;
  for (Plan& plan : Geometries(search.placed())) {
    const int64_t cores = UsefulCores(search.placed().nest, plan);
    geometries.emplace_back(cores, std::move(plan));
  }
  std::ranges::stable_sort(geometries, std::greater(),
                           [](const auto& geometry) { return geometry.first; });
  const double hopeful = options.breadth == 1 ? kQuickHopefulFactor : kHopefulFactor;
  double least = 0;  // The cycles of the best plan so far.
  double work = 0;   // Its cycles of computing, on all cores together.
  for (auto& [cores, plan] : geometries) {
    if (work > least * static_cast<double>(cores) * hopeful) break;
    entrants.push_back({search.Start(std::move(plan)), &search});
    const RankedPlan& start = entrants.back().ranked;
    if (!start.fits || (least > 0 && start.estimate.cycles >= least)) continue;
    least = start.estimate.cycles;
    // What a split reduction adds says nothing of other geometries.
    work = (start.estimate.load.compute - start.estimate.all_reduce_overhead) *
           static_cast<double>(std::min<int64_t>(cores, start.cores));
  }
}

// Refines the best few entrants in rounds, each of which leaves out those that trail too far.
std::vector<RankedPlan> RefineBest(std::vector<Entrant> entrants, int breadth) {
  std::ranges::stable_sort(entrants, Precedes, &Entrant::ranked);
  std::vector<RankedPlan> plans;
  for (Entrant& entrant : entrants | std::views::take(breadth))
    plans.push_back(std::move(entrant.ranked));
  std::vector<bool> is_settled(plans.size());
  const double patience = static_cast<double>(breadth) / SearchOptions().breadth;
  for (const double most_behind : kMostBehind) {
    const double leader = std::ranges::min_element(plans, Precedes)->estimate.cycles;
    for (size_t i = 0; i < plans.size(); ++i) {
      const double before = plans[i].estimate.cycles;
      if (is_settled[i] || !plans[i].fits || before > leader * (1 + most_behind * patience))
        continue;
      plans[i] = entrants[i].search->Refine(std::move(plans[i]));
      is_settled[i] = plans[i].estimate.cycles > before * kSettledShare;
    }
  }
  std::ranges::stable_sort(plans, Precedes);
  return plans;
}

}  // namespace

RankedPlan Rank(const PlacedNest& placed, const Estimator& estimator, Plan plan) {
  const Schedule schedule(placed, plan);
  RankedPlan ranked{{}, {}, schedule.l1_bytes(), schedule.cores()};
  ranked.fits = !schedule.FindShortage();
  if (ranked.fits) ranked.estimate = estimator(schedule);
  ranked.plan = std::move(plan);
  return ranked;
}

std::vector<RankedPlan> SearchPlans(const Nests& nests, const Resources& resources,
                                    const SearchOptions& options) {
  std::deque<BlockSearch> searches;  // Entrants point into it.
  std::vector<Entrant> entrants;
  const auto any_fits = [&] {
    return std::ranges::any_of(entrants,
                               [](const Entrant& entrant) { return entrant.ranked.fits; });
  };
  for (const auto& [holding, nest] : nests.variants) {
    // A quick search tries a plain product only with the first holding that fits.
    if (options.breadth == 1 && any_fits() && nest.graph.carried.variable < 0 &&
        std::ranges::any_of(nest.stages, &Stage::contraction))
      break;
    const BlockSearch& search = searches.emplace_back(nest, holding, resources, options);
    if (options.seed != nullptr && options.seed->holding == holding)
      entrants.push_back({search.Adopt(*options.seed), &search});
    for (Plan& plan : GeometriesAtHome(search.placed()))
      entrants.push_back({search.Start(std::move(plan)), &search});
    if (options.only_at_home) continue;
    AddStarts(search, options, entrants);
    if (!any_fits()) entrants.push_back({search.Smallest(), &search});
  }
  if (entrants.empty()) return {};
  return RefineBest(std::move(entrants), options.breadth);
}

}  // namespace tilewright::tensix
