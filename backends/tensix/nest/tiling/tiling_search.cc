#include "backends/tensix/nest/tiling/tiling_search.h"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>
#include <vector>

#include "backends/tensix/nest/costs.h"
#include "backends/tensix/nest/storage.h"
#include "backends/tensix/nest/tiling/sliding.h"
#include "backends/tensix/nest/tiling/tile_access.h"

namespace tilewright::tensix {
namespace {

using Kind = GraphNode::Kind;

// Variables that count together as one loop, the fastest first.
struct Loop {
  VarList digits;
  VarSet set = 0;
  int64_t size = 1;
};

// A set of loops, as bits that number the candidates.
using Choice = uint64_t;

// These bound the search's time. A fusion of a real model stays far below both.
constexpr size_t kMostCandidates = 48;
constexpr size_t kMostChoices = 4000;

// The windows in a typical block.
constexpr double kWindowsTogether = 6;
// Between equals, fewer and longer loops leave the planner more ways to cut them.
constexpr double kDiscountPerTiledVariable = 1e-4;

// Turns the loops into single variables, each named as its slowest digit.
class Merger {
 public:
  Merger(Graph& graph, std::vector<const Loop*> loops) : graph_(graph), loops_(std::move(loops)) {
    for (size_t v = 0; v < graph.variables.size(); ++v) values_.push_back(graph.Expr(v));
    const std::vector<Variable> digits = graph.variables;
    for (const Loop* loop : loops_) {
      Variable& merged = graph.variables[loop->digits.back()];
      if (merged.dynamic) merged.dynamic->factor = loop->size / std::max<int64_t>(merged.size, 1);
      merged.size = loop->size;
      merged.tiled = true;
      for (int64_t stride = 1; const int v : loop->digits) {
        values_[v] = graph.Expr(loop->digits.back()).FloorDiv(stride);
        if (v != loop->digits.back()) values_[v] = values_[v].Mod(digits[v].size);
        stride *= digits[v].size;
      }
    }
  }

  template <typename T>
  T Merged(const T& indexed) {
    return graph_.Substitute(indexed, [&](int v) { return values_[v]; });
  }

  VarSet MergedSet(VarSet set) const {
    for (const Loop* loop : loops_) {
      if ((set & loop->set) != 0) set = (set & ~loop->set) | Only(loop->digits.back());
    }
    return set;
  }

 private:
  Graph& graph_;
  std::vector<const Loop*> loops_;
  std::vector<IndexExpr> values_;
};

class TilingSearch {
 public:
  explicit TilingSearch(Graph& graph) : graph_(graph) {
    const std::vector<int> uses = graph.UseCounts();
    for (NodeId id = 0; id < graph.size(); ++id) {
      if (uses[id] > 0) Note(id);
    }
    for (const Store& store : graph.stores) {
      NoteAccess(store.access, true);
      roles_.push_back(accesses_.back().variables);
    }
    for (const Use& use : accesses_) {
      const Storage::Position at =
          Storage(graph.tensors[use.access.tensor]).Locate(use.access.index, 0);
      Suggest(at.column);
      Suggest(at.row);
    }
    for (const int v : Members(in_use_)) AddCandidate({{v}, Only(v), graph.variables[v].size});
    if (std::popcount(in_use_) == 3) SuggestFillingRows();
  }

  // Accesses are slow to judge, so the choices go in the order of their arithmetic, which is a
  // lower bound on their cost.
  double Run() {
    Enumerate(0, 0, 0);
    std::ranges::stable_sort(choices_, {}, &std::pair<double, Choice>::first);
    double least = std::numeric_limits<double>::infinity();
    Choice best = 0;
    for (auto [cost, choice] : choices_) {
      if (cost >= least) break;
      for (size_t i = 0; i < accesses_.size() && cost < least; ++i)
        cost += AccessCost(accesses_[i], choice);
      if (cost < least) std::tie(least, best) = std::pair(cost, choice);
    }
    Apply(best);
    return least;
  }

 private:
  struct Use {
    Access access;
    bool is_store = false;
    VarSet variables = 0;
    Slides slides = {};  // Those that it has if their loops stay untiled.
    std::map<Choice, double> costs = {};
  };
  struct Product {
    VarSet lhs, rhs, bound;
    bool needs_vector_unit;
  };

  const Device& device() const { return *graph_.options.device; }

  double CyclesOf(const Use& use, const TileAccess& how) const {
    return AccessCycles(graph_, use.access, how,
                        use.is_store ? Direction::kWrite : Direction::kRead);
  }
  double PageCycles(const Use& use) const { return CyclesOf(use, {TileAccess::Mode::kPages}); }
  // What a tile costs the NoC, where overlapping windows could have shared it. Many cores read at
  // once, so each gets about half of a link.
  double RereadCycles() const {
    return 2 * static_cast<double>(TileBytes(DataFormat::kBf16)) /
           LinkBytesPerCycle(device(), Direction::kRead);
  }

  void Note(NodeId id) {
    const GraphNode& node = graph_[id];
    VarSet span = node.free | node.bound;
    if (node.kind == Kind::kLoad) NoteAccess(graph_.access(id), false);
    if (node.is_reduction()) roles_.insert(roles_.end(), {node.free, node.bound});
    // A mask stays linear, so that whole blocks can be judged by it.
    if (graph_.MaskOf(id) && std::popcount(node.free) == 2) roles_.push_back(node.free);
    if (node.kind == Kind::kOrderedReduce) untileable_ |= node.bound;
    in_use_ |= span;
    if (node.kind == Kind::kContract) {
      products_.push_back({graph_[node.operands[0]].free, graph_[node.operands[1]].free, node.bound,
                           NeedsVectorUnit(graph_, node)});
      roles_.insert(roles_.end(), {products_.back().lhs, products_.back().rhs});
      span = node.free;
    }
    work_[span] += NodeCycles(node);
    if (node.kind == Kind::kReduce) work_[node.free] += LaneReductionCycles(device());
  }

  void NoteAccess(const Access& access, bool is_store) {
    accesses_.push_back({access, is_store, graph_.VariablesOf(access)});
    if (!is_store) accesses_.back().slides = FindSlides(graph_, access);
    in_use_ |= accesses_.back().variables;
    work_[accesses_.back().variables] +=
        accesses_.back().slides.empty() ? PageCycles(accesses_.back()) : 0;
  }

  // Digits may share a loop only if every reduction and result treats them alike.
  bool Alike(int a, int b) const {
    return graph_.variables[a].one_core == graph_.variables[b].one_core &&
           std::ranges::all_of(roles_, [&](VarSet role) { return Has(role, a) == Has(role, b); });
  }

  void AddCandidate(Loop loop) {
    auto is_serial = [&](int v) { return graph_.variables[v].serial; };
    if ((loop.set & untileable_) != 0 || std::ranges::any_of(loop.digits, is_serial) ||
        candidates_.size() == kMostCandidates ||
        std::ranges::find(candidates_, loop.digits, &Loop::digits) != candidates_.end()) {
      return;
    }
    candidates_.push_back(std::move(loop));
  }

  // Variables that follow each other in memory are worth merging.
  void Suggest(const IndexExpr& address) {
    auto is_digit = [](const IndexExpr::Term& t) {
      return t.dividend == nullptr && t.variable < kMaxVariables;
    };
    const absl::Span<const IndexExpr::Term> terms = address.terms();
    for (const IndexExpr::Term& first : terms) {
      if (!is_digit(first) || first.coefficient <= 0) continue;
      Loop loop{{first.variable}, Only(first.variable), graph_.variables[first.variable].size};
      while (!graph_.variables[loop.digits.back()].dynamic) {
        const auto* next = std::ranges::find_if(terms, [&](const IndexExpr::Term& t) {
          // A dynamic size of at most 1 would simplify away in a merged loop, though it may be 0.
          return is_digit(t) && t.coefficient == first.coefficient * loop.size &&
                 graph_.variables[t.variable].size > 1 && Alike(t.variable, first.variable);
        });
        if (next == terms.end()) break;
        loop.digits.push_back(next->variable);
        loop.set |= Only(next->variable);
        loop.size *= graph_.variables[next->variable].size;
        AddCandidate(loop);
      }
    }
  }

  // A few rows fill a tile if they are taken several times over, as after WithFoldedLoop().
  void SuggestFillingRows() {
    for (const int few : Members(in_use_)) {
      for (const int many : Members(in_use_)) {
        const Variable& fast = graph_.variables[few];
        const Variable& slow = graph_.variables[many];
        if (fast.size <= kFaceSide && slow.size > kTileSide && !fast.dynamic && !slow.dynamic &&
            Alike(few, many))
          AddCandidate({{few, many}, Only(few) | Only(many), fast.size * slow.size});
      }
    }
  }

  Choice Touching(Choice choice, VarSet set) const {
    Choice touching = 0;
    for (; choice != 0; choice &= choice - 1) {
      if ((candidates_[std::countr_zero(choice)].set & set) != 0) touching |= choice & -choice;
    }
    return touching;
  }

  double Steps(Choice choice, VarSet set) const {
    double steps = 1;
    for (const int i : Members(Touching(choice, set))) {
      steps *= static_cast<double>(CeilDivide(candidates_[i].size, kTileSide));
      set &= ~candidates_[i].set;
    }
    return steps * static_cast<double>(graph_.Steps(set));
  }

  // Infinite if some value would need more than the two sides of a tile.
  double ArithmeticCost(Choice choice) const {
    constexpr double kImpossible = std::numeric_limits<double>::infinity();
    double cost = 0;
    for (const auto& [span, cycles] : work_) {
      if (std::popcount(Touching(choice, span)) > 2) return kImpossible;
      cost += Steps(choice, span) * cycles;
    }
    for (const Product& product : products_) {
      const VarSet span = product.lhs | product.rhs | product.bound;
      const Choice inner = Touching(choice, product.bound);
      const Choice rows = Touching(choice, product.lhs) & ~inner;
      const Choice columns = Touching(choice, product.rhs) & ~inner;
      const bool is_matrix = !product.needs_vector_unit && std::popcount(inner) == 1 &&
                             std::popcount(rows) <= 1 && std::popcount(columns) <= 1 &&
                             (rows & columns) == 0;
      if (!is_matrix && std::popcount(inner | rows | columns) > 2) return kImpossible;
      cost += Steps(choice, span) * ProductCycles(device(), is_matrix);
    }
    return cost;
  }

  void Enumerate(size_t first, Choice choice, VarSet taken) {
    const double cost = ArithmeticCost(choice);
    if (cost == std::numeric_limits<double>::infinity() || choices_.size() == kMostChoices) return;
    choices_.emplace_back(cost * (1 - kDiscountPerTiledVariable * std::popcount(taken)), choice);
    for (size_t i = first; i < candidates_.size(); ++i) {
      if ((candidates_[i].set & taken) == 0)
        Enumerate(i + 1, choice | Choice{1} << i, taken | candidates_[i].set);
    }
  }

  std::vector<const Loop*> LoopsOf(Choice choice) const {
    std::vector<const Loop*> loops;
    for (const int i : Members(choice)) loops.push_back(&candidates_[i]);
    return loops;
  }

  // Of the tiles that the windows see.
  double ShareRead(const Use& use, Choice choice) const {
    double share = 1;
    for (const Slide& slide : use.slides) {
      if (Touching(choice, Only(slide.along) | Only(slide.taps)) != 0) continue;
      const double windows = std::min<double>(graph_.variables[slide.along].size, kWindowsTogether);
      const auto taps = static_cast<double>(graph_.variables[slide.taps].size);
      share *= slide.Extent(windows, taps) / (windows * taps);
    }
    return share;
  }

  // What it costs beyond the part that ArithmeticCost() counts.
  double AccessCost(Use& use, Choice choice) {
    choice = Touching(choice, use.variables);
    const auto [it, is_new] = use.costs.try_emplace(choice);
    if (is_new) {
      const std::vector<Variable> variables = graph_.variables;
      const Access merged = Merger(graph_, LoopsOf(choice)).Merged(use.access);
      const double per_tile = CyclesOf(use, ChooseTileAccess(graph_, merged, use.is_store));
      graph_.variables = variables;
      // Where there is little else to do, a few slow tiles take as long as one for each core would.
      const double tiles = Steps(choice, use.variables);
      const double cores = device().grid_x * device().grid_y;
      double all_tiles = 1.0 / kTileElements;
      for (const int v : Members(in_use_)) all_tiles *= static_cast<double>(variables[v].size);
      const bool sets_pace = all_tiles < cores && per_tile > LaunchCycles(device(), 1);
      it->second = (sets_pace ? std::max(tiles, cores) : tiles) *
                   (use.slides.empty() ? per_tile - PageCycles(use)
                                       : (per_tile + RereadCycles()) * ShareRead(use, choice));
    }
    return std::max(it->second, 0.0);
  }

  void Apply(Choice choice) {
    Merger merger(graph_, LoopsOf(choice));
    graph_.Transform([&](NodeId id, GraphNode node) {
      if (node.kind == Kind::kLoad) return graph_.Load(merger.Merged(graph_.access(id)));
      if (node.kind == Kind::kIndex) return graph_.IndexValue(merger.Merged(graph_.expression(id)));
      node.bound = merger.MergedSet(node.bound);
      node.settles = merger.MergedSet(node.settles);
      return graph_.Add(std::move(node));
    });
    for (Store& store : graph_.stores) store.access = merger.Merged(store.access);
  }

  Graph& graph_;
  VarSet in_use_ = 0;
  VarSet untileable_ = 0;
  std::vector<VarSet> roles_;      // The sets that no loop may straddle.
  std::map<VarSet, double> work_;  // Cycles for each tile of the values that span these variables.
  std::vector<Product> products_;
  std::vector<Use> accesses_;
  std::vector<Loop> candidates_;
  std::vector<std::pair<double, Choice>> choices_;
};

}  // namespace

double ChooseTiledLoops(Graph& graph) { return TilingSearch(graph).Run(); }

bool NeedsVectorUnit(const Graph& graph, const GraphNode& contraction) {
  return contraction.factors == Factors::kF32 && !graph.options.one_pass_products;
}

bool SuitsMatrixUnit(const Graph& graph, const GraphNode& contraction) {
  if (NeedsVectorUnit(graph, contraction)) return false;
  const VarSet tiled = graph.tiled();
  const VarSet rows = graph[contraction.operands[0]].free & tiled & ~contraction.bound;
  const VarSet columns = graph[contraction.operands[1]].free & tiled & ~contraction.bound;
  return std::popcount(contraction.bound & tiled) == 1 && std::popcount(rows) <= 1 &&
         std::popcount(columns) <= 1 && (rows & columns) == 0;
}

}  // namespace tilewright::tensix
